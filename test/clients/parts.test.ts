import { landFile } from "../../operations/files";
import type { Connection } from "../../syntax/connection";
import { INTEGER, VARCHAR } from "../../syntax/data-types";
import { Sandbox } from "../operations/files/landing";

const ROWS = 12_000;
const sandbox = new Sandbox();
const run = async (statement: string) => (await sandbox.connection.execute(statement)).rows;

/** Lands wide rows, which make several groups, in parts of one group each. */
async function landInParts(beforeUpload: () => void): Promise<number> {
  const lines = Array.from({ length: ROWS }, (_, index) => `${index + 1},${"x".repeat(4000)}`);
  const connection: Connection = {
    async execute(statement) {
      if (statement.startsWith("PUT")) beforeUpload();
      return sandbox.connection.execute(statement);
    },
    close: () => sandbox.connection.close(),
  };
  await run("CREATE OR REPLACE TABLE t AS SELECT 0::INT AS n, 'old'::VARCHAR AS s");
  const columns = [
    { name: "N", type: INTEGER },
    { name: "S", type: VARCHAR },
  ];
  const file = sandbox.write(["n,s", ...lines].join("\n"));
  const landing = { file, table: "t", columns, options: {}, replace: true, isLocal: true, warn: () => undefined };
  return landFile(connection, { ...landing, partBytes: 1000 });
}

test("a large file is uploaded in parts, and each of its rows lands once", async () => {
  let uploads = 0;
  expect(await landInParts(() => uploads++)).toBe(ROWS);
  expect(uploads).toBeGreaterThan(1);
  expect(await run("SELECT COUNT(*), COUNT(DISTINCT n), MIN(n), MAX(n), MIN(LENGTH(s)) FROM t")).toEqual([
    ["12000", "12000", "1", "12000", "4000"],
  ]);
  expect(await run("LIST @~")).toEqual([]);
});

test("when a later part cannot be uploaded, the table is as it was and the stage is empty", async () => {
  let uploads = 0;
  const failTheSecond = (): void => {
    if (++uploads === 2) throw new Error("The line is down.");
  };
  await expect(landInParts(failTheSecond)).rejects.toThrow("The line is down.");
  expect(await run("SELECT * FROM t")).toEqual([["0", "old"]]);
  expect(await run("LIST @~")).toEqual([]);
});
