import { encode } from "iconv-lite";
import { Sandbox } from "./landing";

const sandbox = new Sandbox();
const LAYOUT = { ID: "varchar", FULL_NAME: "varchar" };
const CLEAN = 'id,full_name\n007," Zoë ""€"", Jr "\n8,\n';
const ROWS = [
  ["007", ' Zoë "€", Jr '],
  ["8", null],
];

describe("a file as people save it gives the rows of a clean one", () => {
  const separated = (delimiter: string): string => CLEAN.replace(/,(?! )/g, delimiter);
  test.each<[string, string | Buffer, RegExp?]>([
    ["clean", CLEAN],
    ["semicolons", separated(";")],
    ["tabs", separated("\t")],
    ["bars", separated("|")],
    ["Excel's separator line", `sep=;\r\n${separated(";")}`, /Skipped 1 line above/],
    ["a byte order mark", `\uFEFF${CLEAN}`],
    ["UTF-16", encode(CLEAN, "utf-16le", { addBOM: true })],
    ["UTF-16, big-endian and unmarked", encode(CLEAN, "utf-16be"), /read as utf-16be.*--encoding/],
    ["Windows-1252", encode(CLEAN, "windows-1252"), /read as windows-1252.*--encoding/],
    ["Windows line ends", CLEAN.replaceAll("\n", "\r\n")],
    ["carriage returns", CLEAN.replaceAll("\n", "\r")],
    ["mixed line ends", CLEAN.replace("\n", "\r\n")],
    ["no last line end", CLEAN.trimEnd()],
    ["other headers and order", ' Full Name ,Id\n" Zoë ""€"", Jr ",007\n"",8\n'],
    ["a title", `Customers, by id\nExported 2026,\n\n${CLEAN}`, /Skipped 3 lines above/],
    ["empty rows", `${CLEAN.replace("\n", "\n\n,\n \n")},\n\n`],
    ["empty columns", CLEAN.replaceAll("\n", ",,\n")],
    ["a separator after each row", CLEAN.replace(/(?<!name)\n/g, ",\n")],
  ])("%s", async (...[, content, warning]) => {
    expect(await sandbox.land(LAYOUT, content)).toEqual(ROWS);
    expect(sandbox.warnings).toEqual(warning ? [expect.stringMatching(warning)] : []);
  });
});

test("text stays text", async () => {
  const value = "a'b\\c $$; -- =1+1\r\nNULL";
  expect(await sandbox.land(LAYOUT, `id,full_name\n5" disk,"${value}"\n`)).toEqual([['5" disk', value]]);
});

test("a last row that is longer than DuckDB's buffer lands whole", async () => {
  const rows = await sandbox.land(LAYOUT, `${CLEAN}9,${"x".repeat(9_000_000)}\n`);
  expect(rows.map(([, name]) => name?.length)).toEqual([13, undefined, 9_000_000]);
});

test("a wildcard in the name means that one file", async () => {
  sandbox.write("id,full_name\nother,x\n", "a1.csv");
  expect(await sandbox.landFile(LAYOUT, sandbox.write(CLEAN, "a[1]*'.csv"))).toEqual(ROWS);
});

test("a column that the table lacks is named in a warning", async () => {
  expect(await sandbox.land({ ID: "varchar" }, CLEAN)).toEqual([["007"], ["8"]]);
  expect(sandbox.warnings).toEqual([expect.stringContaining('"full_name"')]);
});

test("columns that differ only in case go by their exact names", async () => {
  expect(await sandbox.land({ id: "varchar", ID: "varchar" }, "ID,id\nupper,lower\n")).toEqual([["lower", "upper"]]);
});

test("--set fills a column, and is checked like a file's value", async () => {
  const layout = { ...LAYOUT, AT: "timestamp_ntz", NOTE: "varchar" };
  const [first] = await sandbox.land(layout, CLEAN, { set: { at: "14.03.2022", note: "" } });
  expect(first?.slice(2)).toEqual(["2022-03-14T00:00:00", null]);
  await expect(sandbox.land(layout, CLEAN, { set: { at: "soon", note: "" } })).rejects.toThrow(
    /--set, column AT: "soon"/,
  );
  await expect(sandbox.land(layout, CLEAN, { set: { when: "" } })).rejects.toThrow(/no column when/);
  await expect(sandbox.land(LAYOUT, CLEAN, { set: { id: "1" } })).rejects.toThrow(/has its own column ID/);
});

test("a space after every separator belongs to the separator", async () => {
  const layout = { A: "varchar", B: "varchar", C: "varchar" };
  expect(await sandbox.land(layout, 'a, b, c\n1, "x, y", \n')).toEqual([["1", "x, y", null]]);
  expect(sandbox.warnings).toEqual([]);
});

test.each([
  ["a, b, c\n1, x,y\n", 1],
  ["a, b\n1, x\n", 1],
  ["a,b\n1, x\n", 0],
])("in %j the space stays in the value, with %d warning(s) of it", async (content, warnings) => {
  expect(await sandbox.land({ A: "varchar", B: "varchar" }, content)).toEqual([["1", " x"]]);
  expect(sandbox.warnings.filter((warning) => warning.includes("space"))).toHaveLength(warnings);
});

test("a last row of sums lands with a warning", async () => {
  expect(await sandbox.land(LAYOUT, `${CLEAN}Total,\n`)).toHaveLength(3);
  expect(sandbox.warnings).toEqual([expect.stringContaining('"Total"')]);
});

test("--skip passes over what looks like data, and says how much", async () => {
  expect(await sandbox.land(LAYOUT, `1,Ann\n${CLEAN}`, { skip: 1 })).toEqual(ROWS);
  expect(sandbox.warnings).toEqual(["Skipped 1 line above the header."]);
});

test("without a header, the columns are the table's in order, and the first row lands", async () => {
  const options = { header: false };
  expect(await sandbox.land(LAYOUT, CLEAN.replace(/.*\n/, ""), options)).toEqual(ROWS);
  expect(await sandbox.land(LAYOUT, "1|Ann, Jr|\n2||\n", options)).toEqual([
    ["1", "Ann, Jr"],
    ["2", null],
  ]);
  await expect(sandbox.land(LAYOUT, "1,Ann,x\n", options)).rejects.toThrow(/line 1 has 3 field.*there are 2 columns/);
  await expect(sandbox.land(LAYOUT, CLEAN, options)).rejects.toThrow(/line 1 looks like a header/);
});

test("a text that may stand for null lands with a warning, until a setting settles it", async () => {
  const content = "id,full_name\nNULL,\\N\n2,NULL\n";
  expect(await sandbox.land(LAYOUT, content, { null: ["\\N"] })).toEqual([
    ["NULL", null],
    ["2", "NULL"],
  ]);
  expect(sandbox.warnings).toEqual([
    expect.stringMatching(/NULL lands as data in ID \(1 row\), FULL_NAME.*file.nulls/),
  ]);
  await sandbox.land(LAYOUT, content, { null: [] });
  expect(sandbox.warnings).toEqual([]);
});

test("an encoding that shows only late in the file is named, unless it was given", async () => {
  const content = encode(`id,full_name\n1,${"x".repeat(300_000)}\n2,é\n`, "latin1");
  expect((await sandbox.land(LAYOUT, content))[1]).toEqual(["2", "é"]);
  expect(sandbox.warnings).toEqual([expect.stringContaining("windows-1252")]);
  await sandbox.land(LAYOUT, content, { encoding: "latin1" });
  expect(sandbox.warnings).toEqual([]);
});

test("a header alone lands no row", async () => {
  expect(await sandbox.land(LAYOUT, "id,full_name")).toEqual([]);
});

test.each<[string, string | Buffer, RegExp]>([
  [
    "a missing column",
    "id,ful_name\n1,a\n",
    /line 1 lacks the column FULL_NAME \(is it "FUL_NAME"\?\).*--set full_name=/s,
  ],
  ["a column given twice", "id,ID,full_name\n1,2,a\n", /column ID twice/],
  ["a short row", 'id,full_name\n1,"a\r\nb"\n\n2\n', /line 5 has 1 field/],
  ["a long row", "id,full_name\n1,a,b\n", /line 2 has 3 field/],
  ["a long row, where each line ends in a separator", "id,full_name,\n1,a,\n2,Bo, Jr\n", /line 3 has 3 field/],
  ["a second header", "id,full_name\n1,a\nid,full_name\n2,b\n", /line 3 repeats the header/],
  ["a second, marked header", "\uFEFFid,full_name,x\n1,a,b\n".repeat(2), /line 3 repeats the header/],
  ["an open quote", 'id,full_name\n1,a\n2,"b\n3,c\n', /line 3 opens a quote/],
  ["a row past the limit", `id,full_name\n1,${"x".repeat(17 * 2 ** 20)}\n`, /line 2 .* 16 MB/],
  ["two encodings", Buffer.concat([Buffer.from(CLEAN), encode("9,é\n", "latin1")]), /mixes UTF-8.*--encoding/],
  ["an empty file", "", /it is empty/],
  ["a workbook that is cut short", "PK\x03\x04", /not a whole workbook/],
  ["no header", "1,Ann\n2,Bo\n", /lacks the columns ID, FULL_NAME: line 1 has "1", "Ann".*--no-header/],
  [
    "a header sorted to the end",
    "1,Ann\n2,Bo\nid,full_name\n",
    /line 1 looks like data, but is above the header on line 3/,
  ],
  ["a header sorted into the middle", "a1,\nid,full_name\nk2,Bo\n", /line 1 looks like data/],
])("%s is refused, and the table keeps its rows", async (_, content, message) => {
  await sandbox.land(LAYOUT, CLEAN);
  await expect(sandbox.replace(LAYOUT, sandbox.write(content))).rejects.toThrow(message);
  expect(await sandbox.rows()).toEqual(ROWS);
});

test("a failure in the database undoes the delete, and leaves nothing on the stage", async () => {
  await sandbox.land({ ID: "varchar(3)", FULL_NAME: "varchar" }, CLEAN);
  await expect(sandbox.replace(LAYOUT, sandbox.write("id,full_name\n1234,a\n"))).rejects.toThrow(/too long/);
  expect(await sandbox.rows()).toEqual(ROWS);
  expect((await sandbox.connection.execute("LIST @~")).rows).toEqual([]);
});
