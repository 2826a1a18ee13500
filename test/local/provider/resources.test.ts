// What the real provider does is from pkg/resources of github.com/snowflakedb/terraform-provider-snowflake.
import { DEFAULT_WAREHOUSE, type LocalAccount } from "../../../local";
import { Provider, UNKNOWN } from "../../../local/provider/provider";
import type { Properties } from "../../../local/provider/resource";
import { records } from "../../../syntax/connection";
import { accountInMemory } from "../../support/account";

let account: LocalAccount;
let provider: Provider;

const urn = (kind: string): string =>
  `urn:pulumi:s::p::snowflake:index/${kind[0]!.toLowerCase()}${kind.slice(1)}:${kind}::r`;
const connect = () => account.connect({ warehouse: DEFAULT_WAREHOUSE });
const sql = async (text: string) => records(await connect().execute(text));
const within = (name: string) => ({ database: "D", schema: "S", name });
const task = (name: string, more: Properties = {}) => ({
  ...within(name),
  sqlStatement: "SELECT 1",
  started: true,
  warehouse: DEFAULT_WAREHOUSE,
  ...more,
});
const child = (name: string, more: Properties = {}) => task(name, { afters: ["D.S.ROOT"], ...more });
const states = async () =>
  Object.fromEntries((await sql("SHOW TASKS IN SCHEMA D.S")).map((row) => [row.name, row.state]));

async function create(kind: string, given: Properties): Promise<Properties> {
  const { inputs, failures } = provider.check(urn(kind), {}, given);
  expect(failures).toEqual([]);
  return (await provider.create(urn(kind), inputs, false)).state;
}
const change = (kind: string, olds: Properties, news: Properties) => ({
  urn: urn(kind),
  olds,
  news,
  ignoreChanges: [],
});
const update = (kind: string, olds: Properties, news: Properties) => provider.update(change(kind, olds, news), false);
const diff = (kind: string, olds: Properties, news: Properties) => provider.diff(change(kind, olds, news));
const refresh = async (kind: string, state: Properties) => (await provider.read(urn(kind), state, {}))?.state;

beforeEach(async () => {
  account = await accountInMemory();
  provider = new Provider(async () => connect(), ["snowflake_dynamic_table_resource", "snowflake_table_resource"]);
  for (const text of ["CREATE DATABASE D", "CREATE SCHEMA D.S", "CREATE TABLE D.S.T (A NUMBER)", "CREATE ROLE R"])
    await sql(text);
  await sql("CREATE MASKING POLICY D.S.HIDE AS (V NUMBER) RETURNS NUMBER -> NULL");
});
afterEach(() => account.close());

const FULL_TASK = {
  schedule: { usingCron: "0 2 * * * UTC" },
  config: '{"a":1}',
  when: "1 = 1",
  userTaskTimeoutMs: 5000,
  suspendTaskAfterNumFailures: 0,
  comment: "it's",
};
const grant = (on: Properties) => ({ accountRoleName: '"R"', privileges: ["SELECT"], ...on });

test.each<[string, Properties, Properties]>([
  ["Task", task("A", FULL_TASK), task("A", { schedule: { minutes: 5 }, sqlStatement: "SELECT 2" })],
  [
    "View",
    { ...within("V"), statement: "SELECT A AS B FROM D.S.T", comment: "as is", changeTracking: "true" },
    { ...within("W"), statement: "SELECT 1 AS B" },
  ],
  [
    "View",
    {
      ...within("V"),
      statement: "SELECT A, A AS B FROM D.S.T",
      columns: [{ columnName: "A", maskingPolicy: { policyName: "D.S.HIDE", usings: ["A"] } }, { columnName: "B" }],
    },
    { ...within("V"), statement: "SELECT A, A AS B FROM D.S.T" },
  ],
  [
    "StreamOnTable",
    { ...within("X"), table: "D.S.T", appendOnly: "true" },
    { ...within("X"), table: "D.S.T", comment: "c" },
  ],
  [
    "Warehouse",
    { name: "W", warehouseSize: "X-Small", autoSuspend: 60, maxConcurrencyLevel: 2, initiallySuspended: true },
    { name: "W", warehouseSize: "2X-LARGE", initiallySuspended: true },
  ],
  [
    "DynamicTable",
    {
      ...within("Y"),
      query: "SELECT A FROM D.S.T",
      targetLag: { maximumDuration: "1 hour" },
      warehouse: DEFAULT_WAREHOUSE,
    },
    { ...within("Y"), query: "SELECT A FROM D.S.T", targetLag: { downstream: true }, warehouse: DEFAULT_WAREHOUSE },
  ],
  ["AccountRole", { name: "Q", comment: "c" }, { name: "P" }],
  ["Database", { name: "E", comment: "c", dataRetentionTimeInDays: 0 }, { name: "E", isTransient: false }],
  [
    "Schema",
    { database: "D", name: "two words", withManagedAccess: "true", maxDataExtensionTimeInDays: 3 },
    { database: "D", name: "two words", comment: "c" },
  ],
  ["Schema", { database: "D", name: "PUBLIC", comment: "c" }, { database: "D", name: "PUBLIC" }],
  [
    "Table",
    {
      ...within("U"),
      changeTracking: true,
      columns: [
        { name: "a", type: "varchar(3)", nullable: false },
        { name: "B", type: "INT" },
      ],
    },
    {
      ...within("U2"),
      columns: [
        { name: "a", type: "TEXT", comment: "it's" },
        { name: "C", type: "DATE" },
      ],
    },
  ],
])("a %s reads back as it was created and updated, until it is deleted", async (kind, first, second) => {
  const created = (await refresh(kind, await create(kind, first)))!;
  expect(diff(kind, created, first).changed).toEqual([]);
  expect(diff(kind, created, second).changed).not.toEqual([]);
  const updated = (await refresh(kind, await update(kind, created, second)))!;
  expect(diff(kind, updated, second).changed).toEqual([]);
  await provider.delete(urn(kind), updated);
  expect(await refresh(kind, updated)).toBeUndefined();
});

test.each([
  [{ objectType: "TABLE", objectName: "D.S.T" }],
  [{ future: { objectTypePlural: "TABLES", inSchema: "D.S" } }],
  [{ future: { objectTypePlural: "VIEWS", inDatabase: "D" } }],
])("a revoked grant on %j shows in a refresh", async (onSchemaObject) => {
  const kind = "GrantPrivilegesToAccountRole";
  const state = await create(kind, grant({ onSchemaObject }));
  expect(await refresh(kind, state)).toMatchObject({ privileges: ["SELECT"] });
  await provider.delete(urn(kind), state);
  expect(await refresh(kind, state)).toMatchObject({ privileges: [] });
});

test("all privileges give way to some, and a role's grant is missed once revoked", async () => {
  const kind = "GrantPrivilegesToAccountRole";
  const held = async () => (await sql("SHOW GRANTS TO ROLE R")).map((row) => `${row.privilege} ${row.name}`);
  const on = { accountRoleName: "R", onSchema: { allSchemasInDatabase: "D" } };
  const state = await create(kind, { ...on, allPrivileges: true });
  expect(await held()).toContain("CREATE TABLE D.S");
  await update(kind, state, { ...on, privileges: ["USAGE"] });
  expect(await held()).toEqual(["USAGE D.PUBLIC", "USAGE D.S"]);

  const member = await create("GrantAccountRole", { roleName: "R", parentRoleName: "SYSADMIN" });
  expect(await refresh("GrantAccountRole", member)).toEqual(member);
  await provider.delete(urn("GrantAccountRole"), member);
  expect(await refresh("GrantAccountRole", member)).toBeUndefined();
});

test.each<[string, Properties, RegExp]>([
  ["Table", { ...within("U"), columns: [{ name: "A", type: "INT); DROP TABLE T" }] }, /type/],
  ["Task", { ...within("A"), sqlStatement: "SELECT 1" }, /started/],
  ["Task", child("A", { schedule: { minutes: 1 } }), /conflict/],
  ["Task", task("A", { afters: ["ROOT"] }), /DATABASE.SCHEMA.NAME/],
  ["Task", task("A", { colour: "red" }), /does not support colour/],
  ["StreamOnView", { ...within("A"), view: "D.S.V", appendOnly: true }, /appendOnly/],
  ["Warehouse", { name: "W", warehouseSize: "HUGE" }, /size/],
])("%s refuses %j", (kind, inputs, reason) => {
  expect(JSON.stringify(provider.check(urn(kind), {}, inputs).failures)).toMatch(reason);
});

test("a value that a preview does not know yet is not checked", () => {
  expect(provider.check(urn("Task"), {}, task("A", { afters: [UNKNOWN] })).failures).toEqual([]);
});

test("a type that the stand-in lacks, and a preview feature that is not enabled, are refused", async () => {
  expect(() => provider.check(urn("Pipe"), {}, {})).toThrow("does not support snowflake:index/pipe:Pipe");
  await expect(new Provider(async () => connect()).create(urn("DynamicTable"), {}, false)).rejects.toThrow(
    "preview feature",
  );
});

test("SQL is compared without case and spacing, even inside a literal, except that of an Execute", () => {
  expect(
    diff("Task", task("A", { sqlStatement: "SELECT 'a  b'" }), task("A", { sqlStatement: "select 'A B'" })).changed,
  ).toEqual([]);
  expect(diff("Execute", { execute: "SELECT 'a'", revert: "x" }, { execute: "SELECT 'A'", revert: "x" })).toEqual({
    changed: ["execute"],
    replaces: ["execute"],
    deleteBeforeReplace: false,
  });
});

test("an explicit name makes a replacement delete first", () => {
  const { inputs } = provider.check(urn("Task"), {}, task("A", { name: undefined }));
  expect(inputs.name).toMatch(/^r-[0-9a-f]{7}$/);
  expect(diff("Task", inputs, { ...inputs, schema: "OTHER" }).deleteBeforeReplace).toBe(false);
  expect(diff("Task", task("A"), task("A", { schema: "OTHER" })).deleteBeforeReplace).toBe(true);
});

/** A provider that stops before a statement. `reached` gives the function that lets it go on. */
function heldBefore(statement: RegExp): { provider: Provider; reached: Promise<() => void> } {
  const connection = connect();
  const execute = connection.execute.bind(connection);
  const reached = new Promise<() => void>((arrive) => {
    connection.execute = async (text) => {
      if (statement.test(text)) await new Promise<void>((release) => arrive(release));
      return execute(text);
    };
  });
  return { provider: new Provider(async () => connection), reached };
}

describe("under a started root", () => {
  beforeEach(() => create("Task", task("ROOT", { schedule: { minutes: 60 } })));

  test("one operation at a time suspends the root and resumes it", async () => {
    const a = await create("Task", child("A"));
    const b = await create("Task", child("B"));
    await update("Task", b, child("B", { afters: ["D.S.A"] }));
    expect(await states()).toEqual({ ROOT: "started", A: "started", B: "started" });
    await provider.delete(urn("Task"), a);
    expect(await states()).toEqual({ ROOT: "started", B: "suspended" });
  });

  // https://github.com/snowflakedb/terraform-provider-snowflake/issues/4041
  test("an operation that finds the root suspended by another fails once that one has resumed it", async () => {
    const [first, second] = [heldBefore(/^CREATE TASK/), heldBefore(/^CREATE TASK/)];
    const a = first.provider.create(urn("Task"), child("A"), false);
    const releaseA = await first.reached;
    const b = second.provider.create(urn("Task"), child("B"), false);
    const releaseB = await second.reached;
    releaseA();
    await a;
    releaseB();
    await expect(b).rejects.toMatchObject({ code: "091421", message: expect.stringContaining("is not suspended") });
  });

  test("a failed create leaves the root suspended", async () => {
    await expect(create("Task", child("A", { warehouse: "MISSING" }))).rejects.toThrow();
    expect(await states()).toEqual({ ROOT: "suspended" });
  });

  test("a failed update resumes the root and leaves the child suspended", async () => {
    const state = await create("Task", child("A"));
    await expect(update("Task", state, child("A", { warehouse: "MISSING" }))).rejects.toThrow();
    expect(await states()).toEqual({ ROOT: "started", A: "suspended" });
  });

  test("deleting a task that is gone fails", async () => {
    await expect(provider.delete(urn("Task"), child("A"))).rejects.toThrow("does not exist");
  });
});

test("a changed view breaks its stream, and a dropped one breaks the stream's refresh", async () => {
  const view = { ...within("V"), statement: "SELECT A FROM D.S.T" };
  const inputs = { ...within("X"), view: "D.S.V", appendOnly: "true" };
  const state = await create("View", view);
  const stream = await create("StreamOnView", inputs);
  await update("View", state, { ...view, statement: "SELECT A + 1 AS A FROM D.S.T" });
  expect(diff("StreamOnView", stream, inputs).changed).toEqual([]);
  await expect(sql("SELECT * FROM D.S.X")).rejects.toThrow();
  await sql("DROP VIEW D.S.V");
  await expect(refresh("StreamOnView", stream)).rejects.toThrow("source object is dropped");
});

test("an update of a stream's mode loses its offset", async () => {
  const inputs = { ...within("X"), table: "D.S.T" };
  const state = await create("StreamOnTable", inputs);
  await sql("INSERT INTO D.S.T VALUES (1)");
  await update("StreamOnTable", state, { ...inputs, appendOnly: "true" });
  expect(await sql("SELECT A FROM D.S.X")).toEqual([]);
});

test("an Execute reads only its query, keeps a failing one quiet, and takes only text", async () => {
  const inputs = {
    execute: "INSERT INTO D.S.T VALUES (7)",
    revert: "DROP TABLE D.S.T",
    query: "SELECT A::VARCHAR AS A FROM D.S.T",
  };
  const state = await create("Execute", inputs);
  expect(await refresh("Execute", state)).toEqual({ ...inputs, queryResults: [{ A: "7" }] });
  await expect(update("Execute", state, { ...inputs, query: "SELECT TRUE AS B" })).rejects.toThrow(
    "convertible to String",
  );
  await provider.delete(urn("Execute"), state);
  expect(await refresh("Execute", state)).toEqual(inputs);
});
