import fc from "fast-check";
import type { FileOptions } from "../../../operations/files";
import { Sandbox } from "./landing";

const sandbox = new Sandbox();

async function land(
  type: string,
  values: readonly string[],
  options?: FileOptions,
  delimiter = ";",
): Promise<unknown[]> {
  const lines = values.map((value) => `x${delimiter}"${value.replaceAll('"', '""')}"\n`);
  const rows = await sandbox.land({ K: "varchar", V: type }, `k${delimiter}v\n${lines.join("")}`, options);
  return rows.map(([, value]) => value);
}

test.each<[string, string[], (string | null)[]]>([
  [
    "number(9,3)",
    ["0,5", "1.234", "-1.234,5", "1 000", "(2)", " ", "7,"],
    ["0.500", "1234.000", "-1234.500", "1000.000", "-2.000", null, "7.000"],
  ],
  ["number(9,3)", ["1,234", ".5", "1e-3", "+007", "2.50000"], ["1234.000", "0.500", "0.001", "7.000", "2.500"]],
  ["number", ["9".repeat(38), "1.000.000", "3,0"], ["9".repeat(38), "1000000", "3"]],
  ["float", ["0,1", "1,5e300", "NaN"], ["0.1", "1.5e+300", "NaN"]],
  ["boolean", ["TRUE", " no", "1"], ["true", "false", "true"]],
  [
    "date",
    ["01.02.2026", "2026/1/2", "3-Feb-2026", "March 4, 2026", "20260105"],
    ["2026-02-01", "2026-01-02", "2026-02-03", "2026-03-04", "2026-01-05"],
  ],
  ["date", ["01/02/2026", "13/02/2026 00:00", "9999-12-31"], ["2026-02-01", "2026-02-13", "9999-12-31"]],
  ["date", ["01-02-2026", "2/13/2026"], ["2026-01-02", "2026-02-13"]],
  ["date", ["26-01-15", "99-12-31"], ["2026-01-15", "1999-12-31"]],
  ["date", ["01/15/26"], ["2026-01-15"]],
  ["date", ["02/02/2026"], ["2026-02-02"]],
  ["time", ["9:05", "12:00:01 AM", "23:59:59,25"], ["09:05:00", "00:00:01", "23:59:59.25"]],
  [
    "timestamp_ntz",
    ["1/31/2026 1:05 PM", "2026-01-31T01:00:00.5+02:00", "2026-01-31T01:00:00Z"],
    ["2026-01-31T13:05:00", "2026-01-30T23:00:00.5", "2026-01-31T01:00:00"],
  ],
  [
    "timestamp_tz",
    ["2026-01-31 10:00:00 -0330", "31.01.2026", "2026-01-31T10:00:00+01:00"],
    ["2026-01-31T10:00:00-03:30", "2026-01-31T00:00:00+00:00", "2026-01-31T10:00:00+01:00"],
  ],
  ["binary(2)", ["0aFf", "0x01"], ["0AFF", "01"]],
  ["variant", ['{"b": 12345678901234567890.5, "a": 1}', '"x"'], ['{"a":1,"b":12345678901234567890.5}', '"x"']],
])("%s reads %j", async (type, values, expected) => {
  expect(await land(type, values)).toEqual(expected);
});

test.each<[string, string[], RegExp]>([
  [
    "date",
    ["2026-01-01", "01/02/2026"],
    /line 3, column V: "01\/02\/2026" is ambiguous.*--dates day-first or --dates month-first/,
  ],
  ["number(9,3)", ["5", "1.234"], /line 3, column V: "1.234" is ambiguous.*--decimal point or --decimal comma/],
  ["date", ["26-01-15"], /could be 2015-01-26 or 2026-01-15.*--dates day-first or --dates year-first/],
  ["timestamp", ["26/01/15 10:00"], /is ambiguous/],
  ["number", ["1,234"], /is ambiguous/],
  [
    "date",
    ["13/01/2026", "01/13/2026"],
    /line 3, column V: "01\/13\/2026" is written month-first, but the column is day-first/,
  ],
  ["number(9,2)", ["1.5", "2.5", "2,5"], /line 4.*is written comma/],
  ["date", ["30.02.2026"], /line 2, column V: "30.02.2026" does not fit DATE/],
  ["date", ["01.13.2026"], /does not fit/],
  ["date", ["2026-01-01 10:00"], /does not fit/],
  ["timestamp", ["2026-01-01 24:00:00"], /does not fit/],
  ["timestamp", ["2026-02-30 10:00:00"], /does not fit/],
  ["timestamp(0)", ["2026-01-01 10:00:00.5"], /does not fit/],
  ["number(9,2)", ["0.125"], /does not fit NUMBER\(9,2\)/],
  ["number(3)", ["1000"], /does not fit/],
  ["number", ["1_0"], /does not fit/],
  ["float", ["1e999"], /does not fit/],
  ["varchar(2)", ["éé", "ab "], /line 3.*does not fit VARCHAR\(2\)/],
  ["object", ["[]"], /does not fit/],
])("%s refuses %j", async (type, values, message) => {
  await expect(land(type, values)).rejects.toThrow(message);
});

test("flags settle what the values leave open", async () => {
  expect(await land("date", ["01/02/2026"], { dates: ["month-first"] })).toEqual(["2026-01-02"]);
  expect(await land("date", ["26-01-15"], { dates: ["year-first"] })).toEqual(["2026-01-15"]);
  expect(await land("date", ["26-01-15"], { dates: ["day-first"] })).toEqual(["2015-01-26"]);
  await expect(land("date", ["30-02-26"], { dates: ["day-first"] })).rejects.toThrow(/line 2/);
  expect(await land("number(9,3)", ["1.234"], { decimal: ["v=comma"] })).toEqual(["1234.000"]);
  expect(await land("number", ["N/A"], { null: ["N/A"] })).toEqual([null]);
  await expect(land("date", [], { dates: ["european"] })).rejects.toThrow(/--dates takes day-first or month-first/);
});

test("a comma-separated file has decimal points", async () => {
  expect(await land("number(9,3)", ["1.234"], {}, ",")).toEqual(["1.234"]);
});

test("the last row of a long file can decide a column, even against a flag for open ones", async () => {
  const values = [...Array<string>(5000).fill("01/02/2026"), "01/13/2026"];
  expect((await land("date", values))[0]).toBe("2026-01-02");
  expect((await land("date", values, { dates: ["day-first"] }))[0]).toBe("2026-01-02");
});

test("what is assumed or lost is said", async () => {
  expect(await land("date", ["01.02.69", "01.02.70"])).toEqual(["2069-02-01", "1970-02-01"]);
  expect(sandbox.warnings).toEqual([expect.stringContaining("two-digit years")]);
  expect(await land("timestamp", ["2026-01-01 10:00:00.123456789"])).toEqual(["2026-01-01T10:00:00.123456"]);
  expect(sandbox.warnings).toEqual([expect.stringContaining("nanoseconds")]);
});

test.each(["en-US", "de-DE", "fr-FR", "de-CH", "en-IN"])("numbers as %s writes them land exactly", async (locale) => {
  const format = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 });
  const amounts = fc.sample(fc.integer(), { seed: 7, numRuns: 200 }).map((cents) => cents / 100);
  expect(await land("number(12,2)", amounts.map(format.format))).toEqual(amounts.map((amount) => amount.toFixed(2)));
});
