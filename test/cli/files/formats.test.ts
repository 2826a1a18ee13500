import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { Sandbox } from "./landing";

const sandbox = new Sandbox();

describe("JSON lines", () => {
  const layout = { ID: "varchar", AMOUNT: "number(38,3)", DOC: "variant" };

  test("keep every digit and nested value, and a key that a row lacks is null", async () => {
    const lines = [
      '\uFEFF{"Id": "a,\\"}", "amount": 12345678901234567890.125, "doc": {"k": [1, {"id": 2}]}}',
      "",
      '{"doc": "x", "id": ""}',
    ];
    expect(await sandbox.land(layout, lines.join("\r\n"))).toEqual([
      ['a,"}', "12345678901234567890.125", '{"k":[1,{"id":2}]}'],
      ["", null, '"x"'],
    ]);
  });

  test.each<[string, RegExp]>([
    ['{"id": 1, "doc": 1, "amount": 1}\n\n{"amount": "much"}', /line 3, column AMOUNT: "much"/],
    ['{"id": 1, "doc": 1}', /lacks the column AMOUNT/],
    ['{"id": 1}\n{"id": ', /line 2 is not valid JSON/],
    ['{"id": 1, "ID": 2}', /key "ID" twice/],
  ])("refuse %j", async (content, message) => {
    await expect(sandbox.land(layout, content)).rejects.toThrow(message);
  });
});

describe("Parquet", () => {
  async function parquet(select: string): Promise<string> {
    const path = join(sandbox.folder, "data.parquet");
    const instance = await DuckDBInstance.create();
    await (await instance.connect()).run(`COPY (${select}) TO '${path}'`);
    instance.closeSync();
    return path;
  }

  test("lands by column name", async () => {
    const file = await parquet(`SELECT 1.234 AS n, 0.1::DOUBLE AS f, '\\xFF'::BLOB AS b, {z: 1, a: [true]} AS o,
      TIMESTAMPTZ '2026-01-31 10:00:00+01' AS at, DATE '2026-01-31' AS d`);
    const layout = { D: "date", AT: "timestamp_ntz", O: "object", B: "binary", F: "float", N: "number(9,3)" };
    expect(await sandbox.landFile(layout, file)).toEqual([
      ["2026-01-31", "2026-01-31T09:00:00", '{"a":[true],"z":1}', "FF", "0.1", "1.234"],
    ]);
  });

  test("names the row of a value that does not fit", async () => {
    const file = await parquet("SELECT range AS n FROM range(200)");
    await expect(sandbox.landFile({ N: "number(2)" }, file)).rejects.toThrow(/row 101, column N: "100"/);
  });

  test("refuses a file that is cut short", async () => {
    await expect(sandbox.landFile({ N: "number" }, sandbox.write("PAR1", "cut.parquet"))).rejects.toThrow(
      /not a whole Parquet/,
    );
  });
});
