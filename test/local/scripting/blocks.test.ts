// Paths in comments are under https://docs.snowflake.com/en/.
import { sqlStatementsOf } from "../../../syntax/scripting/walk";
import { useSandbox } from "../../support/tasks";

const db = useSandbox();

// developer-guide/snowflake-scripting/variables, branch, loops, cursors, resultsets
describe("a block", () => {
  test.each([
    ["BEGIN NULL; END", null],
    ["DECLARE a NUMBER(5,2) DEFAULT 1; b DEFAULT 2; BEGIN a := a + b; RETURN a; END", "3.00"],
    ["DECLARE a VARCHAR; BEGIN RETURN a IS NULL; END", "true"],
    ["DECLARE n INTEGER; BEGIN n := '41'; RETURN n + 1; END", "42"],
    ["BEGIN LET x := 1; x := 1.6; RETURN x; END", "2"],
    ["BEGIN LET s := 'it''s'; RETURN UPPER(s) || :s || 1; END", "IT'Sit's1"],
    ["BEGIN LET d DATE := '2026-01-31'; RETURN DATEADD(day, 1, d); END", "2026-02-01"],
    [`BEGIN LET v := PARSE_JSON('{"a": [7]}'); RETURN v:a[0]::NUMBER; END`, "7"],
    ["BEGIN LET x := 1; BEGIN LET x := 2; END; RETURN x; END", "1"],
    ["BEGIN LET x := 2; IF (x = 1) THEN RETURN 'a'; ELSEIF (x = 2) THEN RETURN 'b'; ELSE RETURN 'c'; END IF; END", "b"],
    ["DECLARE x INT; BEGIN IF (x = 1 OR NOT x = 1) THEN RETURN 'known'; END IF; RETURN 'unknown'; END", "unknown"],
    ["BEGIN IF (EXISTS (SELECT 1 FROM LOG)) THEN RETURN 1; END IF; RETURN 0; END", "0"],
    ["BEGIN LET x := 'b'; CASE (x) WHEN 'a' THEN RETURN 1; WHEN 'b' THEN RETURN 2; END CASE; END", "2"],
    ["BEGIN CASE WHEN 1 > 2 THEN RETURN 1; ELSE RETURN CASE WHEN TRUE THEN 5 END; END; END", "5"],
    ["BEGIN LET s := ''; FOR i IN REVERSE 1 TO 3 DO s := s || i; END FOR; RETURN s; END", "321"],
    ["BEGIN LET n := 0; WHILE (n < 5) DO n := n + 2; END WHILE; RETURN n; END", "6"],
    ["BEGIN LET n := 9; REPEAT n := n + 1; UNTIL (n > 0) END REPEAT; RETURN n; END", "10"],
    [
      `BEGIN LET n := 0; LOOP LOOP n := n + 1; IF (n < 3) THEN CONTINUE top; END IF; BREAK top; END LOOP; n := 99;
       END LOOP top; RETURN n; END`,
      "3",
    ],
    ["DECLARE a INT; b VARCHAR; BEGIN SELECT 1, 'x' INTO :a, :b; RETURN b || a; END", "x1"],
    ["DECLARE a INT DEFAULT 1; BEGIN WITH t AS (SELECT 2 n) SELECT n INTO :a FROM t WHERE n > 5; RETURN a; END", null],
    [
      `DECLARE c CURSOR FOR SELECT column1 AS n FROM VALUES (1), (2), (3); total INT DEFAULT 0;
       BEGIN FOR r IN c DO total := total + ABS(r.n); END FOR; RETURN total; END`,
      "6",
    ],
    [
      `DECLARE c CURSOR FOR SELECT ? + 1; a INT; b INT;
       BEGIN LET x := 4; OPEN c USING (x); FETCH c INTO a; FETCH c INTO b; CLOSE c; RETURN a || '/' || NVL(b, 0); END`,
      "5/0",
    ],
    ["BEGIN LET x := 3; LET r RESULTSET := (SELECT :x * 2 AS n); RETURN TABLE(r); END", "6"],
    [
      "DECLARE r RESULTSET; BEGIN LET q := 'SELECT ?'; r := (EXECUTE IMMEDIATE :q USING (q)); RETURN TABLE(r); END",
      "SELECT ?",
    ],
    ["BEGIN LET t := 'LOG'; INSERT INTO IDENTIFIER(:t) VALUES (:t); RETURN (SELECT MAX(ENTRY) FROM LOG); END", "LOG"],
    [`DECLARE n VARCHAR; BEGIN SHOW TABLES ->> SELECT "name" INTO :n FROM $1; RETURN n; END`, "LOG"],
    [`BEGIN SHOW TABLES; RETURN (SELECT "name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))); END`, "LOG"],
    ["EXECUTE IMMEDIATE $$BEGIN CALL SYSTEM$WAIT(1, 'MILLISECONDS'); RETURN 1; END;$$", "1"],
  ])("%s", async (block, expected) => expect(await db().value(block)).toBe(expected));

  test.each([
    ["BEGIN LET x := 'a'; INSERT INTO LOG VALUES (x); END", "invalid identifier 'X'"],
    ["BEGIN IF (FALSE) THEN INSERT INTO LOG VALUES (:nothing); END IF; END", "invalid identifier 'NOTHING'"],
    ["BEGIN IF (FALSE) THEN SELECT FROM; END IF; END", "syntax error"],
    ["BEGIN IF (TRUE) THEN LET x := 1; END IF; RETURN x; END", "invalid identifier 'X'"],
    ["BEGIN LET x := 1; LET x := 2; END", "declared twice"],
    ["BEGIN LET x := NULL; END", "cannot have its type inferred"],
    ["BEGIN IF TRUE THEN NULL; END IF; END", "syntax error"],
    ["BEGIN BREAK; END", "belongs in a loop"],
    ["DECLARE s VARCHAR(2); BEGIN s := 'abc'; END", "EXPRESSION_ERROR"],
    ["DECLARE a INT; BEGIN SELECT column1 INTO :a FROM VALUES (1), (2); END", "exactly 1 returned row, but got 2"],
    // Reported from real accounts. sql-reference/constructs/into does not say.
    ["DECLARE a INT; BEGIN SELECT 1 + (SELECT 1) INTO :a FROM LOG; END", "INTO clause is not allowed"],
    ["DECLARE c CURSOR FOR SELECT 1; a INT; BEGIN FETCH c INTO a; END", "not open"],
    ["CALL NO_SUCH()", "Unknown function NO_SUCH"],
  ])("refuses %s", (block, message) => expect(db().run(block)).rejects.toThrow(message));

  test("ends a text that executes itself", async () => {
    await expect(db().run("SET q = 'EXECUTE IMMEDIATE $q'", "EXECUTE IMMEDIATE $q")).rejects.toThrow(
      "nested more than",
    );
  });

  test("reads the account's clock", async () => {
    db().account.advanceClock(86_400_000);
    const block = "DECLARE at DEFAULT SYSDATE(); BEGIN RETURN DATEDIFF(second, at, SYSDATE()) BETWEEN 0 AND 600; END";
    expect(await db().value(block)).toBe("true");
  });

  test("answers simple conditions and assignments without a query", async () => {
    const translated = jest.fn();
    db().account.observe({ translated });
    const block =
      "BEGIN LET n := 0; FOR i IN 1 TO 5000 DO IF (i > 10 AND n IS NOT NULL) THEN n := n + 1; END IF; END FOR; RETURN n; END";
    expect(await db().value(block)).toBe("4990");
    expect(translated).not.toHaveBeenCalled();
  });

  test("works out by itself what a query would", async () => {
    const operands = ["TRUE", "FALSE", "NULL::BOOLEAN"].flatMap((a, _index, all) => all.map((b) => [a, b]));
    for (const [a, b] of operands) {
      for (const operator of ["AND", "OR", "=", "<>"]) {
        const block = `BEGIN LET a := ${a}; LET b := ${b}; RETURN NOT (a ${operator} b); END`;
        expect([block, await db().value(block)]).toEqual([
          block,
          await db().value(`SELECT NOT (${a} ${operator} ${b})`),
        ]);
      }
    }
  });

  // developer-guide/snowflake-scripting/dml-status
  test("has SQLROWCOUNT after DML, and null after any other statement", async () => {
    const insert = "INSERT INTO LOG VALUES ('a'), ('b')";
    expect(await db().value(`BEGIN ${insert}; LET x := ABS(1); RETURN SQLROWCOUNT; END`)).toBe("2");
    expect(await db().value(`BEGIN ${insert}; SELECT 1; RETURN SQLROWCOUNT; END`)).toBeNull();
    expect(await db().value("BEGIN DELETE FROM LOG WHERE FALSE; RETURN SQLNOTFOUND; END")).toBe("true");
  });

  test("ends an endless loop at the statement's timeout, past any handler", async () => {
    await db().run("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1");
    const block = "BEGIN LOOP NULL; END LOOP; EXCEPTION WHEN OTHER THEN RETURN 'caught'; END";
    await expect(db().run(block)).rejects.toMatchObject({ code: "000630" });
  });
});

// developer-guide/snowflake-scripting/exceptions, sql-reference/snowflake-scripting/declare and exception
describe("an exception", () => {
  const declared = "DECLARE e EXCEPTION (-20002, 'Boom.');";

  test.each([
    [`${declared} BEGIN RAISE e; EXCEPTION WHEN e THEN RETURN SQLCODE || SQLSTATE || SQLERRM; END`, "-20002P0001Boom."],
    [
      "BEGIN SELECT * FROM nothing; EXCEPTION WHEN EXPRESSION_ERROR THEN RETURN 0; WHEN STATEMENT_ERROR THEN RETURN SQLCODE; END",
      "2003",
    ],
    [
      "BEGIN LET x := 1 / 0; EXCEPTION WHEN STATEMENT_ERROR THEN RETURN 0; WHEN EXPRESSION_ERROR THEN RETURN 1; END",
      "1",
    ],
    [
      `${declared} BEGIN BEGIN RAISE e; EXCEPTION WHEN STATEMENT_ERROR THEN RETURN 0; END; EXCEPTION WHEN OTHER THEN RETURN 1; END`,
      "1",
    ],
    [
      `${declared} BEGIN BEGIN RAISE e; EXCEPTION WHEN e THEN RAISE; END; EXCEPTION WHEN e THEN RETURN SQLERRM; END`,
      "Boom.",
    ],
    [`${declared} BEGIN BEGIN RAISE e; EXCEPTION WHEN e THEN NULL; END; RETURN 'on'; END`, "on"],
    [
      "DECLARE n INT DEFAULT 0; BEGIN FOR i IN 1 TO 3 DO SELECT 1 / 0; END FOR; RETURN n; EXCEPTION WHEN OTHER CONTINUE THEN n := n + 1; END",
      "3",
    ],
    [
      "BEGIN DECLARE x INT DEFAULT 1 / 0; BEGIN NULL; EXCEPTION WHEN OTHER THEN RETURN 'inner'; END; EXCEPTION WHEN OTHER THEN RETURN 'outer'; END",
      "outer",
    ],
  ])("%s", async (block, expected) => expect(await db().value(block)).toBe(expected));

  test("that nothing handles says where it was raised", async () => {
    await expect(db().run(`${declared}\nBEGIN\n  RAISE e;\nEND`)).rejects.toMatchObject({
      message: "Uncaught exception of type 'E' on line 3 at position 2 : Boom.",
      code: "-20002",
      sqlState: "P0001",
    });
  });

  test("gains a prefix for each block that EXECUTE IMMEDIATE ran", async () => {
    await expect(db().run(`BEGIN EXECUTE IMMEDIATE $$${declared} BEGIN RAISE e; END$$; END`)).rejects.toThrow(
      /^Uncaught exception of type 'STATEMENT_ERROR' on line 1 at position 6 : Uncaught exception of type 'E' .* : Boom\.$/,
    );
  });

  test.each([
    ["DECLARE e EXCEPTION (-1, 'x'); BEGIN NULL; END", "Invalid error code"],
    [`DECLARE e EXCEPTION (-20001, 'a "b"'); BEGIN NULL; END`, "double quote"],
    ["DECLARE e EXCEPTION (-20001, 'a' || 'b'); BEGIN NULL; END", "syntax error"],
    ["BEGIN LET x := 1; SELECT 1 / 0; EXCEPTION WHEN OTHER THEN RETURN x; END", "invalid identifier 'X'"],
    ["BEGIN LET x := 1; EXECUTE IMMEDIATE 'BEGIN RETURN x; END'; END", "invalid identifier 'X'"],
    ["BEGIN LET x := 1; EXECUTE IMMEDIATE 'SELECT :x'; END", "not set"],
  ])("refuses %s", (block, message) => expect(db().run(block)).rejects.toThrow(message));
});

// sql-reference/transactions
describe("a transaction in a block", () => {
  const write = "BEGIN TRANSACTION; INSERT INTO LOG VALUES ('in');";

  test("is rolled back by an error that nothing handles, and what came before it stays", async () => {
    await expect(
      db().run(`BEGIN INSERT INTO LOG VALUES ('before'); ${write} SELECT 1 / 0; COMMIT; END`),
    ).rejects.toThrow("Division");
    expect(await db().log()).toEqual(["before"]);
  });

  test("leaves variables as they are when it is rolled back", async () => {
    await db().run(`DECLARE n INT; BEGIN ${write} n := SQLROWCOUNT; SELECT 1 / 0;
      EXCEPTION WHEN OTHER THEN ROLLBACK; INSERT INTO LOG VALUES (:n || ' ' || :SQLERRM); END`);
    expect(await db().log()).toEqual(["1 Division by zero"]);
  });

  test("must end in it", async () => {
    await expect(db().run(`BEGIN ${write} END`)).rejects.toThrow("incomplete and it was rolled back");
    expect(await db().log()).toEqual([]);
  });
});

test("the statements of a body can be listed, wherever they stand", () => {
  const body = `EXECUTE IMMEDIATE $$DECLARE n INT; c CURSOR FOR SELECT 1; BEGIN
    IF (n > 0) THEN DELETE FROM a; ELSE LOOP SELECT 2 INTO :n FROM b; END LOOP; END IF;
    EXCEPTION WHEN OTHER THEN ROLLBACK; END$$`;
  expect(sqlStatementsOf(body).map(({ text, tree }) => [text, tree?.kind])).toEqual([
    ["SELECT 1", "query"],
    ["DELETE FROM a", "delete"],
    ["SELECT 2 FROM b", "query"],
    ["ROLLBACK", undefined],
  ]);
});
