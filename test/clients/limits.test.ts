import { gzipSync } from "node:zlib";
import { LocalAccount, serve, type Server } from "../../local";

const HUGE = JSON.stringify({ sqlText: "x".repeat(100_000_000) });
const DEEP = 40_000;

let account: LocalAccount;
let server: Server;
let token = "";

async function post(path: string, body: RequestInit["body"]) {
  const headers = { authorization: `Snowflake Token="${token}"` };
  const request = { method: "POST", headers, body, duplex: "half" };
  const response = await fetch(`http://127.0.0.1:${server.port}${path}`, request);
  const reply = (await response.json()) as { message?: string; data: { token: string; rowset?: unknown } };
  return { status: response.status, ...reply };
}

const send = (body: RequestInit["body"]) => post("/queries/v1/query-request", body);
const query = (sqlText: unknown, others = {}) => send(JSON.stringify({ sqlText, ...others }));
const nest = (before: string, inner: string, after: string, depth = DEEP): string =>
  before.repeat(depth) + inner + after.repeat(depth);

beforeAll(async () => {
  account = await LocalAccount.inMemory();
  server = await serve(account, { port: 0 });
  token = (await post("/session/v1/login-request", "{}")).data.token;
});
afterEach(async () => expect((await query("SELECT 1")).data.rowset).toEqual([["1"]]));
afterAll(() => server.close().then(() => account.close()));

test.each([
  ["with its length", () => HUGE],
  ["as a stream", () => new Blob([HUGE]).stream()],
  ["packed", () => gzipSync(HUGE, { level: 1 })],
])("a request of 100 MB is refused %s", async (_way, body) => {
  expect(await send(body())).toMatchObject({ status: 413, message: expect.stringContaining("at most 64 MB") });
});

test.each([
  ["parentheses", `SELECT ${nest("(", "1", ")")}`],
  ["calls", `SELECT ${nest("ABS(", "1", ")")}`],
  ["subqueries", nest("SELECT * FROM (", "SELECT 1", ")")],
  ["blocks", nest("BEGIN ", "RETURN 1;", " END;")],
  ["casts", `SELECT ${nest("", "1", "::INT")}`],
  ["comparisons", `SELECT ${nest("", "TRUE", " = TRUE")}`],
  ["unions", nest("", "SELECT 1", " UNION SELECT 1")],
  ["joins", nest("", "SELECT 1 FROM t", ", t")],
  ["arrays", `SELECT ${nest("[", "1", "]", 150)}`],
  ["conversions", `SELECT ${nest("", "SEQ4()", "::VARCHAR::INT", 100)} FROM TABLE(GENERATOR(ROWCOUNT => 1))`],
  [
    "CASE",
    `SELECT ${nest("CASE ", "SEQ4()", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 150)} FROM TABLE(GENERATOR(ROWCOUNT => 1))`,
  ],
])("deeply nested %s are refused", async (_what, statement) => {
  expect((await query(statement)).message).toMatch(/nested|in a row/);
});

test.each([
  ["a long PUT", `PUT ${"a ".repeat(1_000_000)}`, {}, /at most 1048576/],
  ["a number for a statement", 7, {}, /sqlText/],
  [
    "uneven array binds",
    "INSERT INTO t VALUES (?, ?)",
    { 1: { type: "TEXT", value: ["a"] }, 2: { type: "TEXT", value: [] } },
    /same number/,
  ],
  ["array binds in a query", "SELECT ?", { 1: { type: "TEXT", value: ["a"] } }, /outside INSERT/],
  ["a time that is no number", "SELECT ?", { 1: { type: "TIME", value: "noon" } }, /Invalid bind value/],
])("%s is refused", async (_what, statement, bindings, message) => {
  expect((await query(statement, { bindings })).message).toMatch(message);
});
