import { join } from "node:path";
import { gzipSync } from "node:zlib";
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

describe("a JSON array", () => {
  const layout = { ID: "varchar", DOC: "variant" };

  test("keeps every digit, character and nested value", async () => {
    const content =
      '\uFEFF[\n {"id": "a\\u00e9],😀", "doc": [12345678901234567890.125, {"k": null}]},\n {"ID": 1.50}\n]\n';
    expect(await sandbox.land(layout, content)).toEqual([
      ["aé],😀", '[12345678901234567890.125,{"k":null}]'],
      ["1.50", null],
    ]);
    expect(await sandbox.land(layout, "[]")).toEqual([]);
  });

  test("may have any line break in its first value", async () => {
    expect(await sandbox.land({ ID: "varchar" }, JSON.stringify([{ id: "a\r\nb" }, { id: "c" }]))).toEqual([
      ["a\r\nb"],
      ["c"],
    ]);
  });

  test.each<[string, RegExp]>([
    ['[{"id": 1}, 2]', /element 2 is not a JSON object/],
    ['[{"id": 1 2}]', /not valid JSON at element 1/],
    ['[{"id": 1, "doc": 1},', /ends in element 2/],
    ['[{"id": 1, "doc": 1}]\n[{"id": 2}]', /not valid JSON/],
  ])("refuses %j", async (content, message) => {
    await expect(sandbox.land(layout, content)).rejects.toThrow(message);
  });
});

describe("gzip", () => {
  const layout = { ID: "varchar" };

  test.each(["id\n007\n", '[{"id": "007"}]'])("is unpacked around %j", async (content) => {
    expect(await sandbox.land(layout, gzipSync(content))).toEqual([["007"]]);
  });

  test("is refused when it is cut short, or grows past the limit", async () => {
    await expect(sandbox.land(layout, gzipSync("id\n1\n").subarray(0, -4))).rejects.toThrow(/not a whole gzip/);
    const bomb = Buffer.concat(Array<Buffer>(4000).fill(gzipSync(Buffer.alloc(2 ** 20, "1\n"))));
    await expect(sandbox.land(layout, bomb)).rejects.toThrow(/more than 200 times its size/);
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

  test("warns of a flag that is for text", async () => {
    await sandbox.landFile({ N: "number" }, await parquet("SELECT 1 AS n"), { delimiter: ";" });
    expect(sandbox.warnings).toEqual(["--delimiter does nothing for Parquet."]);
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
