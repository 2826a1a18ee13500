import fc from "fast-check";
import { Cursor } from "../../syntax/cursor";
import { parseExpression, parseName, parseQuery } from "../../syntax/parse";
import { quoteBlock, quoteName, quoteText } from "../../syntax/quoting";
import { columnsUsed, tablesRead } from "../../syntax/references";
import { splitStatements } from "../../syntax/statements";
import { SqlSyntaxError, tokenize } from "../../syntax/tokens";

const awkwardText = fc.string({ unit: fc.constantFrom(..."a'\"\\$;-/*\n\0é😀x41") });

// https://docs.snowflake.com/en/sql-reference/data-types-text#string-constants
describe("strings and names", () => {
  test.each([
    [String.raw`'a''b\'c'`, "a'b'c"],
    [String.raw`'\t\101\x41\u0041\0'`, "\tAAA\0"],
    [String.raw`'\d\\d'`, "d\\d"],
    [String.raw`$$'\n$$`, "'\\n"],
  ])("%s", (written, value) => expect(tokenize(written)[0]).toMatchObject({ kind: "string", value }));

  test("whatever is quoted reads back the same", () => {
    const readsBack = (text: string): void => {
      const values = tokenize(`${quoteText(text)} ${quoteBlock(text)} ${quoteName(text)}`).map(({ value }) => value);
      expect(values).toEqual([text, text, text, ""]);
    };
    fc.assert(fc.property(awkwardText, readsBack), { seed: 1 });
  });

  test("only unquoted names fold", () => expect(parseName('db.."a.b"')).toEqual(["DB", "PUBLIC", "a.b"]));

  test("a type's size may stand before its zone", () => {
    expect(new Cursor("timestamp(3) with time zone").dataType()).toEqual({ kind: "TIMESTAMP_TZ", precision: 3 });
  });
});

// https://docs.snowflake.com/en/sql-reference/reserved-keywords
describe("syntax errors", () => {
  test.each([
    ["SELECT a,\n  group FROM t", "line 2 at position 2 unexpected 'group'"],
    ["SELECT 1 AS rows", "unexpected 'rows'"],
    ["SELECT 1 FROM t AS left", "unexpected 'left'"],
    ["SELECT a IS TRUE", "unexpected 'TRUE'"],
    ["SELECT COUNT(*) FILTER (WHERE a) FROM t", "unexpected '('"],
    ["SELECT 1 EXCEPT ALL SELECT 1", "unexpected 'ALL'"],
    ["SELECT 1; SELECT 2", "unexpected 'SELECT'"],
    ["SELECT 1::HUGEINT", "unsupported data type 'HUGEINT'"],
    ["SELECT 'open", "unterminated string"],
    ["SELECT 1 /* open", "unterminated comment"],
    [`SELECT ${"a".repeat(256)}`, "at most 255 characters"],
  ])("%s", (sql, error) => expect(() => parseQuery(sql)).toThrow(error));

  test("absurd nesting is one too", () => {
    expect(() => parseExpression(`${"f(".repeat(5000)}1${")".repeat(5000)}`)).toThrow("nested more than");
    expect(() => parseExpression(`1${" - 1".repeat(50_000)}`)).toThrow("at most 1000 operators");
  });

  test("no text causes any other error", () => {
    const piece = fc.constantFrom(
      ..."SELECT FROM ( ) , . * a 1 'x' : :: [ ] JOIN ON CASE WHEN END IN NOT OVER WITH AS $1 {".split(" "),
    );
    const parsesOrRefuses = (pieces: string[]): boolean => {
      try {
        return parseQuery(`SELECT ${pieces.join(" ")}`).kind === "query";
      } catch (error) {
        return error instanceof SqlSyntaxError;
      }
    };
    fc.assert(fc.property(fc.array(piece), parsesOrRefuses), { seed: 2, numRuns: 1000 });
  });
});

test.each([
  [["SELECT ';' /* ; */, \";\"", "SELECT $$;$$"]],
  [["BEGIN", "SELECT 1 AS begin, CASE WHEN a THEN 1 END", "BEGIN TRANSACTION", "COMMIT"]],
  [["DECLARE a INT; b INT; BEGIN BEGIN TRANSACTION; IF (a) THEN BEGIN RETURN 1; END; END IF; END", "SELECT 1"]],
  [["CREATE TASK t AS BEGIN CASE (a) WHEN 1 THEN SELECT v:end; END CASE; LOOP BREAK; END LOOP; END", "SELECT 1"]],
  [
    [
      "BEGIN SELECT 1 AS begin; EXCEPTION WHEN OTHER THEN RAISE; END",
      "CREATE VIEW v AS SELECT 1 AS begin FROM t",
      "END",
    ],
  ],
])("a script splits into %j", (statements) => {
  expect(splitStatements(`-- first;\n${statements.join(";\n")};;`)).toEqual(statements);
});

test.each([
  ["SELECT 'FROM x' FROM a -- JOIN y\n JOIN s.b USING (k) WHERE k IN (SELECT k FROM c, a)", ["A", "S.B", "C"]],
  ["WITH a AS (SELECT * FROM a), b AS (SELECT * FROM a) SELECT * FROM b, s.b", ["A", "S.B"]],
  ["WITH r AS (SELECT 1 FROM a UNION ALL SELECT 1 FROM r) SELECT * FROM r, IDENTIFIER('s.c')", ["A", "S.C"]],
  ["SELECT * FROM (WITH a AS (SELECT 1) SELECT * FROM a), a", ["A"]],
])("%s reads %j", (sql, tables) => {
  expect(tablesRead(parseQuery(sql)).map((name) => name.join("."))).toEqual(tables);
});

test("date parts, types and path keys are not columns", () => {
  const used = columnsUsed(parseExpression(`DATEADD(day, n, "at") > payload:sent.at::DATE`));
  expect(used.map(({ name }) => name)).toEqual(["N", "at", "PAYLOAD"]);
});
