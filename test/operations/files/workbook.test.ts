import { Sandbox } from "./landing";
import { formatted, type SheetCell, workbook } from "./workbooks";

const sandbox = new Sandbox();

async function land(type: string, cells: SheetCell[], extras = {}): Promise<unknown[]> {
  const content = workbook({ Data: [["k", "v"], ...cells.map((cell) => ["x", cell])] }, extras);
  return (await sandbox.land({ K: "varchar", V: type }, content)).map(([, value]) => value);
}

test("a cell lands as the value that Excel holds", async () => {
  const cases: [SheetCell, string | null][] = [
    ["007", "007"],
    [" a &amp; b_x000D_", " a & b\r"],
    [{ xml: 't="inlineStr"><is><r><t>a</t></r><r><t>b</t></r><rPh><t>hint</t></rPh></is>' }, "ab"],
    [null, null],
    [0.1 + 0.2, "0.3"],
    [123456789012345, "123456789012345"],
    [formatted(1067, "zip"), "01067"],
    [formatted(3, "days"), "3"],
    [formatted(46023, "date"), "2026-01-01"],
    [formatted(59, "date"), "1900-02-28"],
    [formatted(46023.333333333328, "stamp"), "2026-01-01 08:00:00"],
    [formatted(0.75, "time"), "18:00:00"],
    [formatted(1.5, "hours"), "36:00:00"],
    [{ xml: 't="b"><v>0</v>' }, "false"],
    [{ xml: "><f>1+1</f><v>2</v>" }, "2"],
    [{ xml: 't="str"><f>""</f><v></v>' }, null],
  ];
  expect(
    await land(
      "varchar",
      cases.map(([cell]) => cell),
    ),
  ).toEqual(cases.map(([, value]) => value));
});

test("a number needs no word on its decimal mark, and a text does", async () => {
  expect(await land("number(9,3)", [1.234, formatted(7, "zip")])).toEqual(["1.234", "7.000"]);
  await expect(land("number(9,3)", ["1.234"])).rejects.toThrow(/sheet "Data", row 2, column V: "1.234" is ambiguous/);
});

test("days may count from 1904", async () => {
  expect(await land("date", [formatted(44561, "date")], { settings: '<workbookPr date1904="1"/>' })).toEqual([
    "2026-01-01",
  ]);
});

test.each<[string, SheetCell, RegExp, object?]>([
  ["an error", { xml: 't="e"><f>1/0</f><v>#DIV/0!</v>' }, /sheet "Data", cell B2: "#DIV\/0!" is an error/],
  ["a formula without a result", { xml: "><f>1+1</f><v/>" }, /B2.*never calculated/],
  [
    "a formula with a mock result",
    { xml: "><f>1+1</f><v>0</v>" },
    /B2.*never calculated/,
    { settings: '<calcPr fullCalcOnLoad="1"/>' },
  ],
  ["a rounded card number", 4111111111111110, /B2.*15 digits/],
  ["29 February 1900", formatted(60, "date"), /B2.*formatted as a date/],
  ["merged cells", "a", /merges the cells B2:B3/, { ending: '<mergeCells><mergeCell ref="B2:B3"/></mergeCells>' }],
])("%s is refused by its place", async (...[, cell, message, extras]) => {
  await expect(land("varchar", [cell, null], extras)).rejects.toThrow(message);
});

test("the only filled sheet is read, and any other must be named", async () => {
  const layout = { ID: "number", NAME: "varchar" };
  const people = [["Staff"], [], ["id", "name"], [1, "Ann"]];
  expect(await sandbox.land(layout, workbook({ Blank: [], People: people }))).toEqual([["1", "Ann"]]);
  expect(sandbox.warnings).toEqual(["Skipped 2 rows above the header."]);

  const two = workbook({
    Blank: [],
    People: people,
    Pets: [
      ["name", "id"],
      ["Rex", 2],
    ],
  });
  expect(await sandbox.land(layout, two, { sheet: "pets" })).toEqual([["2", "Rex"]]);
  await expect(sandbox.land(layout, two)).rejects.toThrow(/"Blank", "People", "Pets". Pick one with --sheet/);
  await expect(sandbox.land(layout, two, { sheet: "Blank" })).rejects.toThrow(/sheet "Blank" is empty/);
  await expect(sandbox.land(layout, two, { sheet: "Cars" })).rejects.toThrow(/no sheet "Cars"/);
  await expect(sandbox.land(layout, workbook({ A: [...people, [2, "Bo", "x"]] }))).rejects.toThrow(/C5.*in no column/);
});

test("a workbook is refused by the size that it states, before anything is unpacked", async () => {
  const content = workbook({ Data: [["id"]] });
  // The unpacked size in the first entry of the archive's directory.
  content.writeUInt32LE(2 ** 31, content.indexOf("PK\x01\x02") + 24);
  await expect(sandbox.land({ ID: "varchar" }, content)).rejects.toThrow(/more than 200 times its size/);
});
