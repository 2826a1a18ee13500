import { generateKeyPairSync } from "node:crypto";
import { get } from "node:http";
import { signIn } from "../../../operations/snowflake";
import { loadDriver } from "../../../operations/snowflake/driver";
import { type Server, serve } from "../../../local";
import type { Connection } from "../../../syntax/connection";
import { allowOnlyLoopback, credentialsFor, Relay } from "../../support/served";
import { useSandbox } from "../../support/tasks";

allowOnlyLoopback();

describe("Snowflake's driver against the served account", () => {
  const db = useSandbox();
  const INSERT = "INSERT INTO DB.S.LOG VALUES ('once')";
  let server: Server;
  let relay: Relay;
  let port: number;
  let connection: Connection;

  beforeEach(async () => {
    server = await serve(db().account, { port: 0, password: "secret", patience: 100 });
    relay = new Relay(server.port);
    port = await relay.listen();
    connection = await signIn(credentialsFor(port));
  });

  afterEach(async () => {
    relay.cut = () => undefined;
    await connection.close();
    relay.close();
    await server.close();
  });

  test("sends no telemetry, and detects no platform", async () => {
    await connection.execute("SELECT 99999999999999999999999999999999999999");
    expect(relay.requests.map(({ path }) => path).filter((path) => !path.startsWith("/queries/"))).toEqual([
      "/session/v1/login-request",
    ]);
    expect(JSON.parse(relay.requests[0]!.body).data.CLIENT_ENVIRONMENT.PLATFORM).toEqual(["disabled"]);
  });

  test.each([
    ["-99999999999999999999999999999999999999", "-99999999999999999999999999999999999999"],
    ["1234567890123456789.50::NUMBER(30,2)", "1234567890123456789.50"],
    ["0.1::FLOAT + 0.2::FLOAT", "0.30000000000000004"],
    ["'-inf'::FLOAT", "-inf"],
    ["'NULL é\\n smkId'", "NULL é\n smkId"],
    ["NULL::VARCHAR", null],
    ["FALSE", "false"],
    ["X'00ff'", "00FF"],
    ["'0001-01-01'::DATE", "0001-01-01"],
    ["'23:59:59.000001'::TIME", "23:59:59.000001"],
    ["'9999-12-31 23:59:59.999999'::TIMESTAMP_NTZ", "9999-12-31T23:59:59.999999"],
    ["'1969-12-31 23:59:59.75'::TIMESTAMP_NTZ", "1969-12-31T23:59:59.75"],
    ["'1900-01-01 00:00:00.5 -03:30'::TIMESTAMP_TZ", "1900-01-01T00:00:00.5-03:30"],
    ["'2026-07-01 00:00:00 +00:00'::TIMESTAMP_LTZ", "2026-06-30T17:00:00-07:00"],
    [`PARSE_JSON('{"a b": [12345678901234567890123, null]}')`, '{"a b":[12345678901234567890123,null]}'],
    ["ARRAY_CONSTRUCT(12345678901234567890123)", "[12345678901234567890123]"],
  ])("brings %s back whole", async (expression, cell) => {
    const [served, direct] = await Promise.all(
      [connection, db().session].map((each) => each.execute(`SELECT ${expression} AS A, 1 AS A`)),
    );
    expect(served!.rows).toEqual([[cell, "1"]]);
    expect(served!.columns.map(({ name, type }) => [name, type.kind])).toEqual(
      direct!.columns.map(({ name, type }) => [name, type.kind]),
    );
  });

  test("fetches a long result in chunks, and one chunk again after the line is cut", async () => {
    relay.cut = ({ path }) => (path.startsWith("/chunks") && relay.count("/chunks") === 1 ? "reply" : undefined);
    const { rows } = await connection.execute("SELECT SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => 12001)) ORDER BY 1");
    expect(rows.map(([cell]) => Number(cell)).join()).toBe([...Array(12_001).keys()].join());
    expect(relay.count("/chunks")).toBe(3);
    expect((await connection.execute("SELECT 1 WHERE FALSE")).rows).toEqual([]);
  });

  test("follows a long query", async () => {
    expect((await connection.execute("CALL SYSTEM$WAIT(350, 'MILLISECONDS')")).rows).toEqual([
      ["waited 350 milliseconds"],
    ]);
    expect(relay.count("/result")).toBeGreaterThan(1);
  });

  test("renews an expired token, and keeps its transaction", async () => {
    await connection.execute("BEGIN");
    db().account.advanceClock(3_600_000);
    await connection.execute(INSERT);
    expect(await db().log()).toEqual([]);
    await connection.execute("COMMIT");
    expect([relay.count("/token-request"), await db().log()]).toEqual([1, ["once"]]);
  });

  test("gives an error its code and state, and a missing privilege some advice", async () => {
    await expect(connection.execute("SELECT * FROM DB.S.NOTHING")).rejects.toMatchObject({
      code: "002003",
      sqlState: "42S02",
    });
    await expect(connection.execute("DECLARE e EXCEPTION (-20001, 'x'); BEGIN RAISE e; END")).rejects.toMatchObject({
      code: "-20001",
    });
    const visitor = await signIn(credentialsFor(port, { role: "public" }));
    await expect(visitor.execute("CREATE DATABASE X")).rejects.toThrow(/Insufficient privileges[^]*dv doctor/);
  });

  test("learns the result of a write whose reply was lost, without sending it again", async () => {
    relay.cut = ({ body }) => (body.includes(INSERT) ? "reply" : undefined);
    expect((await connection.execute(INSERT)).rows).toEqual([["1"]]);
    expect([relay.count(INSERT), await db().log()]).toEqual([1, ["once"]]);
  });

  test("says so when a write never arrived", async () => {
    relay.cut = ({ body }) => (body.includes(INSERT) ? "request" : undefined);
    await expect(connection.execute(INSERT)).rejects.toThrow(
      /connection to Snowflake was lost.*no record of the statement/,
    );
    expect([relay.count(INSERT), await db().log()]).toEqual([1, []]);
  });

  test("says so when the line stays dead", async () => {
    relay.cut = () => "request";
    await expect(connection.execute(INSERT)).rejects.toThrow("may or may not have run");
    expect(relay.count(INSERT)).toBe(1);
  });

  test("says so when the session is gone", async () => {
    await server.close();
    server = await serve(db().account, { port: server.port });
    await expect(connection.execute("SELECT 1")).rejects.toThrow("session has ended");
  });

  test("rolls back what a closed session left open", async () => {
    const other = await signIn(credentialsFor(port));
    await other.execute("BEGIN");
    await other.execute(INSERT);
    await other.close();
    expect(await db().log()).toEqual([]);
  });

  test("explains a failed sign-in, without its secret", async () => {
    const message = (others: object): Promise<unknown> =>
      signIn(credentialsFor(port, others)).catch((error) => error.message);
    expect(await message({ password: "hunter2" })).toMatch(
      /^Cannot sign in to local as tester: Incorrect username or password(?![^]*hunter2)/,
    );
    expect(await message({ role: "NOBODY" })).toMatch(/Role 'NOBODY'[^]*snowflake:role/);
    relay.cut = () => "request";
    expect(await message({})).toMatch(`Cannot reach 127.0.0.1:${port}`);
  });

  test("signs in with a key pair, and sends a token, never the key", async () => {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 })
      .privateKey.export({ type: "pkcs8", format: "pem" })
      .toString();
    await server.close();
    server = await serve(db().account, { port: server.port });
    await (
      await signIn(credentialsFor(port, { authenticator: "SNOWFLAKE_JWT", privateKey: key, password: undefined }))
    ).close();
    expect([relay.count('"AUTHENTICATOR":"SNOWFLAKE_JWT"'), relay.count(key.split("\n")[2]!)]).toEqual([1, 0]);
  });

  test("serves a program that uses the driver itself: binds, asynchronous statements and cancelling", async () => {
    const sdk = await loadDriver();
    const session = sdk.createConnection({
      accessUrl: `http://127.0.0.1:${port}`,
      account: "a",
      username: "u",
      password: "secret",
    });
    await new Promise((resolve) => session.connect(resolve));
    const execute = (options: object) =>
      new Promise<{ error?: Error; id: string; rows?: unknown[] }>((resolve) => {
        session.execute({
          sqlText: "",
          ...options,
          complete: (error, statement, rows) => resolve({ error, id: statement.getQueryId(), rows }),
        });
      });
    const { rows } = await execute({ sqlText: "SELECT ? + 1 AS N, '2026-01-31'::DATE AS D, X'00' AS B", binds: [41] });
    expect(JSON.parse(JSON.stringify(rows))).toEqual([{ N: 42, D: "2026-01-31", B: { type: "Buffer", data: [0] } }]);

    const { id } = await execute({ sqlText: "CALL SYSTEM$WAIT(60)", asyncExec: true });
    expect(await session.getQueryStatus(id)).toBe("RUNNING");
    const outcome = await new Promise((resolve) =>
      session.fetchResult({ queryId: id, sqlText: "", streamResult: true, complete: resolve }).cancel(),
    );
    expect(outcome).toMatchObject({ code: "000604" });
  });

  test("refuses what a web page would send", async () => {
    const status = (headers: object) =>
      new Promise((resolve) =>
        get({ host: "127.0.0.1", port: server.port, headers: { ...headers } }, (reply) =>
          resolve(reply.resume().statusCode),
        ),
      );
    expect([await status({ origin: "null" }), await status({ host: "rebound.invalid" })]).toEqual([403, 403]);
  });
});
