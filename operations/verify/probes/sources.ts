/** What loaders assume of tables that are updated in place, of JSON and of staged files. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { quoteText } from "../../../syntax/quoting";
import { withScratch } from "../../files/workspace";
import { block, type Probe, type Step } from "./probe";

const ROWS = "CREATE TABLE T AS SELECT column1::INT AS K, column2::INT AS V FROM VALUES (1, 10), (2, 20)";
const CHANGES = "SELECT K, V, METADATA$ACTION FROM S ORDER BY K, METADATA$ACTION";
const COUNT = "SELECT COUNT(*) FROM T";
const FILES = ["CREATE STAGE S", "CREATE TABLE T (A VARCHAR, B INT, F VARCHAR)"];
const SELECTING = "COPY INTO T FROM (SELECT $1, $2, METADATA$FILENAME FROM '@S/in/') FILE_FORMAT = (FORMAT_NAME = 'F')";

function put(name: string, content: string): Step {
  return ({ connection }) =>
    withScratch(async (folder) => {
      await writeFile(join(folder, name), content);
      const url = `file://${join(folder, name).replaceAll("\\", "/")}`;
      await connection.execute(`PUT ${quoteText(url)} @S/in AUTO_COMPRESS = FALSE`);
    });
}

export const SOURCE_PROBES: readonly Probe[] = [
  {
    rule: "A row that leaves a view's filter is a delete, and a reload is a delete and an insert",
    steps: [
      ROWS,
      "CREATE VIEW W AS SELECT K, V FROM T WHERE V > 0",
      "CREATE STREAM S ON VIEW W",
      "UPDATE T SET V = 0 WHERE K = 1",
      [CHANGES, "1|10|DELETE"],
      "TRUNCATE TABLE T",
      "INSERT INTO T VALUES (2, 21)",
      [CHANGES, "1|10|DELETE;2|20|DELETE;2|21|INSERT"],
    ],
  },
  {
    rule: "A stream can be flattened, and the load that does so consumes it",
    steps: [
      "CREATE TABLE T (J VARIANT)",
      "CREATE TABLE U (I INT, A VARCHAR)",
      "CREATE STREAM S ON TABLE T",
      `INSERT INTO T SELECT PARSE_JSON(column1) FROM VALUES ('{"a": [7]}'), ('{"a": []}'), ('{"a": {"b": 1}}'), ('{}')`,
      `INSERT INTO U SELECT f.INDEX, r.METADATA$ACTION
       FROM S r, LATERAL FLATTEN(INPUT => GET_PATH(J, 'a'), OUTER => TRUE, MODE => 'ARRAY') f`,
      ["SELECT COUNT(A), COUNT(I), (SELECT COUNT(*) FROM S) FROM U", "4|1|0"],
    ],
  },
  {
    rule: "No stream can be on a view that flattens",
    steps: [
      "CREATE TABLE T (J VARIANT)",
      "CREATE VIEW W AS SELECT f.VALUE AS E FROM T, LATERAL FLATTEN(INPUT => J) f",
      ["CREATE STREAM S ON VIEW W", /not supported/i],
    ],
  },
  {
    rule: "A COPY loads a file once, names it, and forgets it on a rollback but not on a DELETE",
    steps: [
      ...FILES,
      "CREATE FILE FORMAT F",
      put("a.csv", "x,1\n"),
      "BEGIN",
      SELECTING,
      "ROLLBACK",
      SELECTING,
      ["SELECT A, B, F FROM T", "x|1|in/a.csv"],
      "DELETE FROM T",
      SELECTING,
      [COUNT, "0"],
    ],
  },
  {
    rule: "A block can read a file format and what a COPY has loaded, and only a plain COPY counts fields",
    steps: [
      ...FILES,
      "CREATE FILE FORMAT F",
      put("short.csv", "x\n"),
      [
        block(`
          DECLARE kind VARCHAR; loaded VARCHAR;
          BEGIN
            DESCRIBE FILE FORMAT F;
            SELECT MAX(IFF("property" = 'TYPE', "property_value", NULL)) INTO :kind FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()));
            IF (kind = 'CSV') THEN ${SELECTING}; END IF;
            SELECT MAX(r['file']::VARCHAR) INTO :loaded FROM (SELECT OBJECT_CONSTRUCT(*) AS r FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())));
            RETURN loaded;
          END;`),
        "s/in/short.csv",
      ],
      "CREATE TABLE U (A VARCHAR, B VARCHAR)",
      ["COPY INTO U FROM '@S/in/' PATTERN = '(.*/)?(in/short.csv)'", /\n +File 'in\/short.csv'/],
    ],
  },
  {
    rule: "A COPY by names refuses a row that is shorter than its header",
    steps: [
      ...FILES,
      "CREATE FILE FORMAT F PARSE_HEADER = TRUE ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE",
      put("short.csv", "a,b\nx,1\ny\n"),
      [
        `COPY INTO T FROM '@S/in/' MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE INCLUDE_METADATA = (F = METADATA$FILENAME)
         FILE_FORMAT = (FORMAT_NAME = 'F')`,
        /short.csv/,
      ],
      [COUNT, "0"],
    ],
  },
];
