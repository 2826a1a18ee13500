import { createObject } from "../../compiler/objects";
import { auditVault, cloneVault, compareVault, erasePeople, migrateVault, runVault } from "../../operations";
import { sessionOn } from "../support/account";
import { IS_FULL, inFullRun } from "../support/depth";
import { Deployer, kappa, landCustomer, planOf, reasons, smallShop, withTier, type Edit } from "../support/deployer";

/** A kill is tried at every so many statements. */
const STRIDE = process.env.DV_TEST_EVERY_KILL
  ? { copying: 1, deploying: 1 }
  : { copying: IS_FULL ? 1 : 5, deploying: IS_FULL ? 20 : 90 };

const personal: Edit = (model) => (model.sources.crm.columns.name = { type: "varchar(20)", personal: "customer" });
const withReader: Edit = (model) => (model.vault.roles = { readers: { BI: { warehouse: "BI_WH" } } });
const withAlerts: Edit = (model) => (model.vault.alerts = { webhook: { integration: "PAGER" } });
const original = smallShop(kappa, personal, withReader);
const into = (database: string, ...edits: Edit[]) =>
  smallShop(kappa, personal, withReader, (model) => (model.vault.database = database), ...edits);

let prod: Deployer;
let dev: Deployer;
let untouched: unknown;

/** All rows of the original, its definitions and states, and what its streams have yet to give. */
async function snapshot(): Promise<unknown> {
  const { tables, streams } = planOf(original);
  const names = [...tables, ...streams].map(({ name }) => `SHOP.${name.schema}.${name.name}`);
  const all = [...names, "SHOP.UTILITIES.DV_MANIFEST", "SHOP.UTILITIES.DV_GATE"];
  const rows = all.map((name) => `SELECT '${name}', COUNT(*), SUM(HASH(TO_JSON(OBJECT_CONSTRUCT(*)))) FROM ${name}`);
  return [await prod.sql(`${rows.join(" UNION ALL ")} ORDER BY 1`), await prod.sql("SHOW TASKS IN DATABASE SHOP")];
}

/** The tasks and procedures of a database that name the original. */
async function aimedAtOriginal(database: string, sql = prod.sql): Promise<unknown[]> {
  const tasks = await sql.records(`SHOW TASKS IN DATABASE ${database}`);
  const procedures = await sql.records(
    `SELECT procedure_name AS "name", procedure_definition AS "definition" FROM ${database}.INFORMATION_SCHEMA.PROCEDURES`,
  );
  return [...tasks, ...procedures].filter(({ definition }) => definition?.includes('"SHOP".')).map(({ name }) => name);
}

async function startedRoots(): Promise<unknown[]> {
  const tasks = await prod.sql.records("SHOW TASKS LIKE 'TASK_DV_LOAD_ROOT' IN ACCOUNT");
  return tasks.filter(({ state }) => state === "started").map((task) => task.database_name);
}

const profiles = (database: string, sql = prod.sql) =>
  sql(
    `SELECT no, name FROM ${database}.VAULT.VC_SAT_PROFILE JOIN ${database}.VAULT.HUB_CUSTOMER USING (dv_hashkey_hub_customer) ORDER BY no`,
  );

/** From the `at`th statement after `start` matches, every statement fails, also those inside a block. False if none did. */
async function isKilled(at: number, start: RegExp, work: () => Promise<unknown>): Promise<boolean> {
  let count = 0;
  const stop = prod.account.observe({
    beforeStatement({ sql }) {
      if ((count > 0 || start.test(sql)) && ++count >= at) throw new Error("Killed");
    },
  });
  const failure = await work().then(() => undefined, String);
  stop();
  expect(failure).toEqual(count >= at ? expect.stringContaining("Killed") : undefined);
  return count >= at;
}

beforeAll(async () => {
  prod = (await Deployer.create()).stack("prod");
  dev = prod.stack("dev");
  await prod.up(original);
  await prod.sql(`${landCustomer("C1", "Ann")}; ${landCustomer("C2", "Bob")}`);
  await prod.run();
  await erasePeople(prod.sql.connection, planOf(original), { hub: "customer", keys: [["C2"]], ticket: "T1" });
  await prod.sql(`${landCustomer("C3", "Cy")}; ${landCustomer("C2", "Bobby", "2026-01-03")}`);
  untouched = await snapshot();
});
afterAll(() => prod.account.close());

describe("a clone", () => {
  const model = into("DEV");
  const clone = (options = {}) => cloneVault(dev.sql.connection, planOf(model), { from: "SHOP", ...options });

  test("can run nothing of the original's, wherever it is killed, and is finished by running it again", async () => {
    let at = 1;
    for (; await isKilled(at, /^CREATE OR REPLACE DATABASE/, clone); at += STRIDE.copying) {
      expect(await prod.sql("SHOW DATABASES LIKE 'DEV'")).toEqual([]);
      expect(await startedRoots()).toEqual(["SHOP"]);
    }
    expect(at).toBeGreaterThan(15);
    expect(await prod.sql.records("SHOW DATABASES LIKE 'DEV%'")).toMatchObject([{ name: "DEV" }]);
    await expect(runVault(dev.sql.connection, planOf(model))).rejects.toThrow("No vault is deployed");

    const deploy = async () => {
      expect(await clone()).toMatchObject({ copied: false });
      expect(reasons(await dev.up(model))).not.toMatch(/never deploy|lost|dropped|missing/);
    };
    for (at = 1; await isKilled(at, /CREATE TABLE IF NOT EXISTS/, deploy); at += STRIDE.deploying) {
      expect(await aimedAtOriginal("DEV")).toEqual([]);
      expect(await startedRoots()).toEqual(["SHOP"]);
    }
    expect(at).toBeGreaterThan(1);
    expect(await snapshot()).toEqual(untouched);
  });

  test("stays paused, and neither stack has anything left to deploy", async () => {
    expect(await startedRoots()).toEqual(["SHOP"]);
    expect([await dev.preview(model), await prod.preview(original)]).toEqual([[], []]);
    const resumed = into("DEV", (edited) => (edited.vault.paused = false));
    expect(reasons(await dev.findings(resumed))).toBe("The graph is resumed.");
  });

  test("alerts nobody until it is resumed", async () => {
    const alerts = async (paused?: boolean) => {
      const edit: Edit = ({ vault }) => Object.assign(vault, { paused, errorIntegration: "QUEUE" });
      const { objects } = await dev.prepare(into("DEV", withAlerts, edit));
      return ["QUEUE", "PAGER"].filter((name) =>
        objects.tasks.some((task) => String(createObject(task)).includes(name)),
      );
    };
    expect([await alerts(), await alerts(true), await alerts(false)]).toEqual([[], [], ["QUEUE", "PAGER"]]);
  });

  test.each<[string, Edit]>([
    ["DEVELOPER will read every personal value", ({ vault }) => (vault.privacy = { clear: ["DEVELOPER"] })],
    ["The masking policies come off", ({ vault }) => (vault.privacy = { masking: "views" })],
    [
      "no longer personal: LANDING.CRM.NAME, VAULT.SAT_PROFILE.NAME.",
      ({ sources }) => (sources.crm.columns.name = "varchar(20)"),
    ],
  ])("is neither made nor deployed by a model that unmasks: %s", async (reason, edit) => {
    const open = (options = {}) =>
      cloneVault(dev.sql.connection, planOf(into("OPEN", edit)), { from: "SHOP", ...options });
    await expect(open()).rejects.toThrow(reason);
    await expect(cloneVault(dev.sql.connection, planOf(into("DEV", edit)), { from: "SHOP" })).rejects.toThrow(reason);
    await expect(open({ unmask: true, beforeCopy: () => Promise.reject(new Error("Passed")) })).rejects.toThrow(
      "Passed",
    );
  });

  test("loads the original's unread rows, but no erased value, and masks for its readers", async () => {
    expect(await runVault(dev.sql.connection, planOf(model))).toMatchObject({ status: "succeeded" });
    expect((await profiles("DEV")).map(String)).toEqual(["C1,Ann", "C2,", "C3,Cy"]);
    expect((await profiles("DEV", sessionOn(prod.account, { role: "BI" }))).map(String)).toEqual(["C1,", "C2,", "C3,"]);
    expect((await auditVault(dev.sql.connection, planOf(model))).findings).toEqual([]);
    expect(await snapshot()).toEqual(untouched);
  });

  test("is named by an erasure in the original, as is a clone of it", async () => {
    await cloneVault(dev.sql.connection, planOf(into("DEEPER")), { from: "DEV" });
    const request = { hub: "customer", keys: [["C1"]], ticket: "T2", dryRun: true };
    const { elsewhere } = await erasePeople(prod.sql.connection, planOf(original), request);
    expect(elsewhere.map(({ table }) => table).sort()).toEqual(["DEEPER", "DEV"]);
  });

  inFullRun("takes a column's own policy off when the model says so", async () => {
    const open = smallShop(kappa, (edited) => (edited.vault.database = "DEEPER"));
    await prod.stack("deeper").up(open);
    await prod.sql("GRANT USAGE ON DATABASE DEEPER TO ROLE BI");
    expect(await sessionOn(prod.account, { role: "BI" })("SELECT MIN(name) FROM DEEPER.VAULT.SAT_PROFILE")).toEqual([
      ["Ann"],
    ]);
  });

  test("never takes the place of a database that is no clone", async () => {
    const reversed = cloneVault(dev.sql.connection, planOf(original), { from: "DEV", replace: true });
    await expect(reversed).rejects.toThrow("SHOP exists, and dv clone did not make it");
    await expect(clone({ from: "DEV" })).rejects.toThrow("Both stacks deploy to the database DEV");
    await expect(clone({ from: "OTHER" })).rejects.toThrow("DEV is a clone of SHOP. Pass --replace");
    await expect(clone({ from: "NOWHERE", replace: true })).rejects.toThrow("No vault is deployed in NOWHERE");
    expect(await profiles("DEV")).toHaveLength(3);
  });
});

test("a copy made by hand is not run, and up makes it independent without a word against the original", async () => {
  const model = into("BY_HAND", withTier);
  const stack = prod.stack("hand");
  await stack.sql("CREATE DATABASE BY_HAND CLONE SHOP");
  await expect(runVault(stack.sql.connection, planOf(model))).rejects.toThrow("would load that one");

  const warnings = (await stack.up(model)).filter(({ severity }) => severity !== "note");
  expect(warnings).toMatchObject([{ reason: expect.stringContaining("A stack that deploys to SHOP can go on") }]);
  expect(await aimedAtOriginal("BY_HAND")).toEqual([]);
  expect(await stack.preview(model)).toEqual([]);
  expect(await snapshot()).toEqual(untouched);
  expect(reasons(await prod.stack("rival").findings(original))).toMatch(/never deploy or destroy that one again\.$/);
});

test("once both have loaded, the clone equals the original", async () => {
  await prod.run();
  const { tables } = await compareVault(prod.sql.connection, planOf(into("DEV")), { with: "SHOP.VAULT" });
  expect(tables).toMatchObject([
    { table: "HUB_CUSTOMER", onlyHere: 0, onlyThere: 0 },
    { table: "SAT_PROFILE", onlyHere: 0, onlyThere: 0 },
  ]);
});

test("destroying the clone leaves the original's reader its warehouse", async () => {
  await dev.destroy();
  const reader = sessionOn(prod.account, { role: "BI", warehouse: "BI_WH" });
  expect(await profiles("SHOP", reader)).toHaveLength(3);
});

test("it is refused while a deployment is unfinished, or only a stream has an unread row", async () => {
  const clone = () => cloneVault(prod.sql.connection, planOf(into("LATE")), { from: "SHOP" });
  await prod.sql(`${landCustomer("C4", "Di")}; DELETE FROM SHOP.LANDING.CRM WHERE no = 'C4'`);
  await expect(clone()).rejects.toThrow(/STAGING.STR_CRM_TO_HUB_CUSTOMER.* have left their table/);
  await prod.sql("UPDATE SHOP.UTILITIES.DV_GATE SET state = 'closed'");
  await expect(clone()).rejects.toThrow("is under way or did not finish");
  expect(await prod.sql("SHOW DATABASES LIKE 'LATE%'")).toEqual([]);
});

inFullRun(
  "a copy by hand over a stack's database is made independent each time, also with a rule that names it",
  async () => {
    const ruled = (database: string) =>
      smallShop((model) => {
        model.vault.database = database;
        const query = `SELECT no, '2026-01-01'::date AS since FROM ${database}.VAULT.HUB_CUSTOMER WHERE no LIKE 'C%'`;
        model.sources.rule = { query, columns: { no: "varchar", since: "date" }, appliedAt: "since" };
        model.satellites.since = { hub: "customer", source: "rule", attributes: ["since"] };
      });
    const live = await Deployer.create();
    const [first, second] = [live.stack("first"), live.stack("second")];
    await first.up(ruled("SHOP"));
    await first.sql(landCustomer("C1", "Ann"));
    await first.run();
    for (const round of [1, 2]) {
      await second.sql("CREATE OR REPLACE DATABASE COPY CLONE SHOP");
      second.clock += 60;
      await second.up(ruled("COPY"));
      expect([round, await aimedAtOriginal("COPY", second.sql), await second.preview(ruled("COPY"))]).toEqual([
        round,
        [],
        [],
      ]);
    }
    await live.account.close();
  },
);

inFullRun("the original's migration is reverted there, and not in a clone", async () => {
  const rehashed = (database: string) =>
    smallShop(({ vault }) => Object.assign(vault, { database, hash: { algorithm: "md5" } }));
  const live = await Deployer.create();
  const [first, second] = [live.stack("first"), live.stack("second")];
  await first.up(smallShop());
  await first.sql(landCustomer("C1", "Ann"));
  await first.run();
  const deploy = async () => void (await first.up(rehashed("SHOP")));
  await migrateVault(first.sql.connection, planOf(rehashed("SHOP")), { deploy });
  await cloneVault(second.sql.connection, planOf(rehashed("COPY")), { from: "SHOP" });
  await second.up(rehashed("COPY"));
  const revert = (database: string) => migrateVault(live.sql.connection, planOf(rehashed(database)), { revert: true });
  await expect(revert("COPY")).rejects.toThrow("as in a clone");
  expect((await revert("SHOP")).tables).toContainEqual(expect.objectContaining({ table: "VAULT.HUB_CUSTOMER" }));
  await live.account.close();
});
