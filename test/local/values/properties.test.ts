import fc from "fast-check";
import { callFunction, type Typed } from "../../../local/values";
import { VARCHAR } from "../../../syntax/data-types";
import { quoteText } from "../../../syntax/quoting";
import { freshAccount } from "../../support/account";

const { sql } = freshAccount();

/** The expression's value for each row of texts, which it sees as `a` and `b`. */
async function evaluate(expression: string, rows: readonly (readonly string[])[]): Promise<unknown[]> {
  const values = rows.map(([a = "", b = ""], index) => `(${index}, ${quoteText(a)}, ${quoteText(b)})`);
  return (await sql(`SELECT ${expression} FROM VALUES ${values.join(", ")} AS v (i, a, b) ORDER BY i`)).flat();
}

const sample = <T>(arbitrary: fc.Arbitrary<T>): T[] => fc.sample(arbitrary, { seed: 11, numRuns: 300 });

test("UPPER follows Unicode for every letter of the basic plane that has long had a case", async () => {
  const ranges = [
    [0x20, 0x17f],
    [0x1f0, 0x1f0],
    [0x386, 0x3ce],
    [0x400, 0x45f],
    [0x531, 0x587],
    [0x1e00, 0x1ffc],
    [0xfb00, 0xfb17],
  ];
  const letters = ranges.flatMap(([from = 0, to = 0]) =>
    Array.from({ length: to - from + 1 }, (_, step) => String.fromCodePoint(from + step)),
  );
  expect(
    await evaluate(
      "UPPER(a)",
      letters.map((letter) => [letter]),
    ),
  ).toEqual(letters.map((letter) => letter.toUpperCase()));
});

test("nested TRIM and REPLACE give what each gives in turn", async () => {
  const texts = sample(fc.string({ unit: fc.constantFrom(" ", "a", "0", ".", "|", "\\"), maxLength: 5 }));
  const rows = texts.map((text) => [text]);
  expect(await evaluate(String.raw`REPLACE(REPLACE(TRIM(a), '\\', '\\\\'), '|', '\\|')`, rows)).toEqual(
    texts.map((text) => text.trim().replace(/[\\|]/g, "\\$&")),
  );
  expect(await evaluate("RTRIM(RTRIM(REPLACE(a || '', 'a', '0'), '0'), '.')", rows)).toEqual(
    texts.map((text) => text.replaceAll("a", "0").replace(/\.*0*$/, "")),
  );
});

test("division is exact to its last digit", async () => {
  const pairs = sample(fc.tuple(fc.bigInt(-(10n ** 30n), 10n ** 30n), fc.bigInt(1n, 10n ** 12n)));
  const expected = pairs.map(([a, b]) => (a * 2_000_000n + (a < 0n ? -b : b)) / (2n * b));
  const quotients = await evaluate(
    "a::NUMBER / b::NUMBER",
    pairs.map((pair) => pair.map(String)),
  );
  expect(quotients.map((quotient) => BigInt(String(quotient).replace(".", "")))).toEqual(expected);
});

test.each(["S9.0000000000000000EEEEE", "FM9.0000000000000000EE"])(
  "the format %s loses no digit of a float",
  async (format) => {
    const floats = sample(fc.double({ noNaN: true, noDefaultInfinity: true })).map((float) => float || 0);
    const texts = await evaluate(
      `TO_VARCHAR(a::FLOAT, '${format}')`,
      floats.map((float) => [String(float)]),
    );
    expect(texts.map(Number)).toEqual(floats);
  },
);

test("JSON comes back from a VARIANT as it went in", async () => {
  const scalar = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.string(),
    fc.maxSafeInteger(),
    fc.boolean(),
    fc.constant(null),
  );
  const documents = sample(fc.dictionary(fc.string(), fc.array(scalar))).map((document) => JSON.stringify(document));
  const texts = await evaluate(
    "TO_JSON(ARRAY_CONSTRUCT(PARSE_JSON(a))[0])",
    documents.map((document) => [document]),
  );
  expect(texts.map((text) => JSON.parse(String(text)))).toEqual(documents.map((document) => JSON.parse(document)));
});

test("nested calls grow the SQL by a constant each", () => {
  const context = { parameters: new Map(), now: new Date() };
  const nested = (depth: number): Typed => {
    if (depth === 0) return { sql: "t.c", type: VARCHAR };
    return callFunction(["UPPER", "TRIM", "LOWER", "GREATEST"][depth % 4]!, [nested(depth - 1)], context);
  };
  expect(nested(40).sql.length).toBeLessThan(2.2 * nested(20).sql.length);
});
