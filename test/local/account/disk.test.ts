import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { LocalAccount } from "../../../local";
import { sessionOn } from "../../support/account";
import { scratchFolders } from "../../support/dv";

const folder = scratchFolders();
let directory: string;
const accounts: LocalAccount[] = [];
const children: ChildProcess[] = [];

beforeEach(() => {
  directory = folder().directory;
});

afterEach(async () => {
  for (const child of children.splice(0)) child.kill("SIGKILL");
  for (const account of accounts.splice(0)) await account.close();
});

async function open(patience?: Parameters<typeof LocalAccount.open>[1]) {
  const account = await LocalAccount.open(directory, patience);
  accounts.push(account);
  return Object.assign(sessionOn(account), { account });
}

// sql-reference/functions/system_last_change_commit_time
test("a table's last change rises with each commit that writes it, needs no warehouse, and is kept", async () => {
  let sql = await open();
  const token = async (name = "t") =>
    BigInt(
      (
        await sessionOn(sql.account, { warehouse: undefined })(`SELECT SYSTEM$LAST_CHANGE_COMMIT_TIME('${name}')`)
      )[0]![0]!,
    );
  await sql("CREATE DATABASE db; CREATE TABLE t (a INT); CREATE TABLE other (a INT); CREATE VIEW v AS SELECT a FROM t");
  let last = await token();
  const rises = async (script: string) => {
    await sql(script);
    const before = last;
    last = await token();
    return Math.sign(Number(last - before));
  };
  expect(await rises("INSERT INTO other VALUES (1); BEGIN; INSERT INTO t VALUES (1); ROLLBACK")).toBe(0);
  expect(await rises("BEGIN; INSERT INTO t VALUES (1)")).toBe(0);
  for (const script of ["COMMIT", "DELETE FROM t WHERE FALSE", "CREATE OR REPLACE TABLE t (a INT)", "TRUNCATE t"])
    expect(await rises(script)).toBe(1);
  await sql.account.close();
  sql = await open();
  expect([await token(), await token("v")]).toEqual([last, last]);
});

/** Another process, which runs the statements and then stays alive with its account open. */
async function otherProcess(...statements: string[]): Promise<ChildProcess> {
  const program = `
    const [library, directory, ...statements] = process.argv.slice(1);
    require(library).LocalAccount.open(directory).then(async (account) => {
      const session = account.connect({ database: "DB", schema: "PUBLIC", warehouse: "LOCAL_WH" });
      for (const statement of statements) await session.execute(statement);
      console.log("done");
      process.stdin.resume();
    });`;
  const args = ["-e", program, join(__dirname, "../../../dist/local"), directory, ...statements];
  const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
  children.push(child);
  await Promise.race([
    once(child.stdout, "data"),
    once(child, "exit").then(() => Promise.reject(new Error("It ended."))),
  ]);
  return child;
}

const SETUP = ["CREATE DATABASE IF NOT EXISTS db", "CREATE TABLE IF NOT EXISTS t (a INT)"];

test("objects, rows and offsets are there when the account is opened again", async () => {
  const first = await open();
  await first(`${SETUP.join(";")}; CREATE STREAM s ON TABLE t; INSERT INTO t VALUES (1); CREATE TABLE u AS SELECT a FROM s;
    INSERT INTO t VALUES (2); CREATE TABLE gone (a INT); DROP TABLE gone`);
  await first.account.close();
  const second = await open();
  expect(await second("INSERT INTO t VALUES (3); SELECT a FROM s ORDER BY a")).toEqual([["2"], ["3"]]);
  expect(await second.records("SHOW TABLES")).toMatchObject([{ name: "T" }, { name: "U" }]);
});

test("an idle process lets another in, keeps its temporary tables, and sees what changed", async () => {
  const sql = await open();
  await sql(`${SETUP.join(";")}; CREATE TEMPORARY TABLE mine AS SELECT 5 b`);
  await otherProcess("ALTER TABLE t ADD c INT", "INSERT INTO t VALUES (1, 2)");
  expect(await sql("SELECT * FROM t, mine")).toEqual([["1", "2", "5"]]);
});

test("processes that start at once on an empty directory lose nothing", async () => {
  await Promise.all([1, 2, 3].map((n) => otherProcess(...SETUP, ...Array(5).fill(`INSERT INTO t VALUES (${n})`))));
  expect(await (await open())("SELECT count(*), sum(a) FROM t")).toEqual([["15", "30"]]);
});

test("a wait is announced and ends clearly, and a killed process leaves what it had committed", async () => {
  const setup = [
    "INSERT INTO t VALUES (1)",
    "CREATE STREAM s ON TABLE t",
    "ALTER TABLE t ADD b INT DEFAULT 7",
    "UPDATE t SET a = 2",
  ];
  const busy = await otherProcess(...SETUP, ...setup, "BEGIN", "INSERT INTO t SELECT a, b FROM s");
  const notices: string[] = [];
  const sql = await open({ timeoutSeconds: 3, onWait: (message) => notices.push(message) });
  await expect(sql("SELECT 1")).rejects.toThrow(`still in use by process ${busy.pid}`);
  expect(notices).toEqual([expect.stringContaining("Waiting for")]);
  busy.kill("SIGKILL");
  await once(busy, "exit");
  expect(await sql("SELECT a, b FROM t")).toEqual([["2", "7"]]);
  expect(await sql("SELECT a FROM s ORDER BY a")).toEqual([["1"], ["2"]]);
});

test("one process may open an account twice", async () => {
  const [first, second] = await Promise.all([open(), open()]);
  await first(SETUP.join(";"));
  await first.account.close();
  expect(await second("SELECT count(*) FROM t")).toEqual([["0"]]);
});

test("a file of a newer format is refused", async () => {
  const engine = await DuckDBInstance.create(join(directory, "account.duckdb"));
  const connection = await engine.connect();
  await connection.run("CREATE TABLE format AS SELECT 99 AS version");
  connection.closeSync();
  engine.closeSync();
  await expect((await open())("SELECT 1")).rejects.toThrow("format version 99");
});

test("a file that is no account is refused", async () => {
  writeFileSync(join(directory, "account.duckdb"), "not a database");
  await expect((await open())("SELECT 1")).rejects.toThrow("is damaged, or is not a local account");
});
