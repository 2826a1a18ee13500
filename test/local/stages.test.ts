// https://docs.snowflake.com/en/sql-reference/sql/copy-into-table and .../sql/create-file-format
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { sharedAccount } from "../support/account";

const { sql, account, session } = sharedAccount();
let folder: string;
let stages = 0;
let stage: string;

beforeEach(async () => {
  stage = `s${++stages}`;
  await sql(`CREATE STAGE ${stage}; CREATE OR REPLACE TABLE t (a VARCHAR(5), n NUMBER)`);
  folder = (await sql.records(`SHOW STAGES LIKE '${stage}'`))[0]?.url ?? "";
});

const put = (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content);
const copy = (format = "", more = "") => sql.records(`COPY INTO t FROM @${stage} FILE_FORMAT = (${format}) ${more}`);
const rows = () => sql("SELECT * FROM t ORDER BY n");

test("by default a CSV file has no header and no quotes, and \\N and nothing are null", async () => {
  put("a.csv", '"x",1\r\n\\N,2\n,3');
  put("b.csv.gz", gzipSync("z,4\n"));
  expect(await copy()).toMatchObject([{ file: `${stage}/a.csv`, rows_loaded: "3" }, { rows_loaded: "1" }]);
  expect(await rows()).toEqual([
    ['"x"', "1"],
    [null, "2"],
    [null, "3"],
    ["z", "4"],
  ]);
});

test.each([
  ["x,1\n\ny,2\n", /End of record[^]*File 'b.csv', line 2/],
  ["x,1\ny", /Number of columns in file \(1\)[^]*File 'b.csv', line 2/],
  ["x,one\n", /'one' is not recognized[^]*File 'b.csv'/],
  ["too long,1\n", /too long[^]*File 'b.csv'/],
  ['"x,1\n', /quotes[^]*File 'b.csv'/],
  [Buffer.from("\xe9,1\n", "latin1"), /UTF8[^]*File 'b.csv'/],
  ["x\\,y,1\n", /does not support an escape/],
])("the file %j is named, and neither it nor another is loaded or remembered", async (content, message) => {
  put("a.csv", "x,1\n");
  put("b.csv", content);
  await expect(copy(`FIELD_OPTIONALLY_ENCLOSED_BY = '"'`)).rejects.toThrow(message);
  expect(await rows()).toEqual([]);
  expect(await copy("", "PATTERN = 'a[.]csv'")).toMatchObject([{ rows_loaded: "1" }]);
});

test("a transformation counts no fields, and has the file's name", async () => {
  put("a.csv", "head\nx\ny,2,more\n");
  await sql(`COPY INTO t FROM (SELECT METADATA$FILENAME, $2 FROM @${stage}) FILE_FORMAT = (SKIP_HEADER = 1)`);
  expect(await rows()).toEqual([
    ["a.csv", "2"],
    ["a.csv", null],
  ]);
});

test("JSON loads whole into a variant, or by name, without losing a digit", async () => {
  put("a.js", '{"N": 12345678901234567890}\n{"n": 2, "other": 1}');
  await copy("TYPE = JSON", "MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE INCLUDE_METADATA = (a = METADATA$FILENAME)");
  expect(await rows()).toEqual([
    ["a.js", "2"],
    ["a.js", "12345678901234567890"],
  ]);
  await expect(copy("TYPE = JSON")).rejects.toThrow("one and only one column");
  await sql("CREATE OR REPLACE TABLE t (v VARIANT)");
  await copy("TYPE = JSON");
  expect(await sql("SELECT SUM(v:other::INT), COUNT(*) FROM t")).toEqual([["1", "2"]]);
});

test.each([
  ["PARSE_HEADER = TRUE SKIP_HEADER = 1", "", "cannot be used together"],
  ["FORMAT_NAME = f TYPE = CSV", "", "mutually exclusive"],
  ["PARSE_HEADER = TRUE", "", "go only together"],
  ["TYPE = JSON SKIP_HEADER = 1", "", "not valid for file format type JSON"],
  [
    "PARSE_HEADER = TRUE",
    "MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE INCLUDE_METADATA = (a = METADATA$FILENAME)",
    "ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE",
  ],
])("the format (%s) %s is refused", async (format, more, message) => {
  await expect(copy(format, more)).rejects.toThrow(message);
});

// https://docs.snowflake.com/en/user-guide/security-access-control-privileges#stage-privileges
test("a stage is read with READ, and no path leaves it", async () => {
  put("a.csv", "x,1\n");
  await sql(`CREATE ROLE r; GRANT USAGE ON DATABASE db TO ROLE r; GRANT USAGE ON SCHEMA public TO ROLE r;
    GRANT READ ON STAGE ${stage} TO ROLE r`);
  expect(await session({ role: "R" })(`LIST @${stage}`)).toEqual([[`${stage}/a.csv`, "4"]]);
  await expect(session({ role: "R" })(`REMOVE @${stage}`)).rejects.toThrow("needs WRITE");
  const upload = `PUT 'file://${join(folder, "a.csv")}' '@${stage}/../other' AUTO_COMPRESS = FALSE`;
  await expect(sql(upload)).rejects.toThrow("leaves its stage");
});

// https://docs.snowflake.com/en/user-guide/data-load-considerations-load#load-metadata
test("a table knows a file by name and content, until it is truncated or 64 days have passed", async () => {
  const count = async () => (await copy(), (await rows()).length);
  put("a.csv", "x,1\n");
  await sql("BEGIN");
  await copy();
  await sql("ROLLBACK");
  expect(await count()).toBe(1);
  put("a.csv", "x,1\n");
  expect(await count()).toBe(1);
  put("a.csv", "x,2\n");
  expect(await count()).toBe(2);
  await sql("DELETE FROM t");
  expect(await count()).toBe(0);
  await sql("TRUNCATE t");
  expect(await count()).toBe(1);
  put("old.csv", "x,3\n");
  account().advanceClock(65 * 24 * 60 * 60 * 1000);
  expect(await count()).toBe(1);
});
