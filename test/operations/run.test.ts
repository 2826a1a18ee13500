import { once } from "node:events";
import type { Readable } from "node:stream";
import { scratchFolders } from "../support/dv";
import { insert, ORDERS, shop, statuses } from "./shop";

const folder = scratchFolders();
const KAPPA = { vault: { mode: "kappa" } };
const profileTask = ({ tasks }: { tasks: { table: string | null }[] }) =>
  tasks.find(({ table }) => table === "SAT_PROFILE");

async function printed(stream: Readable, wanted: RegExp): Promise<string> {
  let text = "";
  const collect = (chunk: string): string => (text += chunk);
  stream.on("data", collect);
  while (!wanted.test(text)) await once(stream, "data", { signal: AbortSignal.timeout(120_000) });
  stream.off("data", collect);
  return text;
}

test("run executes the deployed graph, not the model, with this run's ticket and user", async () => {
  const project = await folder(shop({ vault: { ticket: "DEFAULT" } })).deploy();
  project.write("vault.yaml", shop(ORDERS)["vault.yaml"]);
  await project.json("sql", insert("CRM", ["C1", "gold", 1], ["C2", "gold", 1]));
  const report = await project.json("run", "--ticket", "DV-1", "--user", "o'neil");
  expect(statuses(report)).toEqual({ HUB_CUSTOMER: "succeeded", SAT_PROFILE: "succeeded" });
  expect(report).toMatchObject({ status: "succeeded", totals: { inserted: 4, errors: 0 } });
  expect(profileTask(report)).toMatchObject({
    table: "SAT_PROFILE",
    source: "CRM",
    inserted: 2,
    updated: 0,
    error: null,
  });

  const next = await project.load(insert("CRM", ["C3", "gold", 1]));
  expect(
    await project.rows("SELECT DISTINCT DV_JIRA_ID, DV_USER_ID, DV_LOAD_TIMESTAMP FROM VC_SAT_PROFILE ORDER BY 3"),
  ).toEqual([
    ["DV-1", "o'neil", report.loadTimestamp],
    ["DEFAULT", null, next.loadTimestamp],
  ]);
  expect((await project.json("status", "--runs", "1")).runs).toMatchObject([{ loadTimestamp: next.loadTimestamp }]);
  expect((await project.dv("status", "--runs", "0")).stdout).not.toContain("not run yet");
});

test("a warning shows in run and in status, until a load has no cause for it", async () => {
  const project = await folder(shop()).deploy();
  const said = async (command: string) => {
    const { status, stdout, stderr } = await project.dv(command);
    return [status, stdout + stderr];
  };
  const warning = expect.stringMatching(/FUTURE_APPLIED: 1 row.* of CRM[^]*maxFuture/);
  await project.json("sql", insert("CRM", ["C1", "gold", 1], ["C2", "gold", "2926-01-01"]));
  expect(await said("run")).toEqual([0, warning]);
  expect(profileTask(await project.load(insert("CRM", ["C2", "tin", "2927-01-01"])))).toMatchObject({
    staged: 1,
    inserted: 1,
    warnings: [warning],
  });
  expect(await said("status")).toEqual([0, warning]);
  expect((await project.json("status")).warnings.at(-1)).toMatchObject({ table: "SAT_PROFILE", warnings: [warning] });

  await project.json("sql", insert("CRM", ["C3", "gold", 2]));
  expect(await said("run")).toEqual([0, expect.not.stringMatching(/warning|FUTURE_APPLIED/i)]);
  expect((await project.json("status")).warnings).toEqual([]);
});

test("a failure blocks its dependents alone, shows in status, and --retry goes on from it", async () => {
  const project = await folder(shop(ORDERS)).deploy();
  expect((await project.dv("run", "--retry")).stderr).toContain("cannot be retried");
  await project.json(
    "sql",
    insert("CRM", ["C1", "gold", 1]) + insert("ORDERS", ["O1", "C1", 1]) + "ALTER TABLE HUB_ORDER RENAME TO AWAY",
  );
  const failed = await project.dv("run", "--json");
  const report = JSON.parse(failed.stdout);
  expect([failed.status, report.status]).toEqual([1, "failed"]);
  expect(statuses(report)).toMatchObject({ HUB_ORDER: "failed", LNK_PLACED: "skipped", SAT_PROFILE: "succeeded" });
  expect(await project.json("status")).toMatchObject({
    runs: [{ status: "failed", inserted: 2 }],
    failures: [
      { name: "TASK_LOAD_HUB_ORDER", error: expect.stringContaining("HUB_ORDER"), blocks: ["TASK_LOAD_LNK_PLACED"] },
    ],
  });

  await project.json("sql", "ALTER TABLE AWAY RENAME TO HUB_ORDER");
  const retried = await project.json("run", "--retry");
  expect(statuses(retried)).toMatchObject({ HUB_ORDER: "succeeded", LNK_PLACED: "succeeded", SAT_PROFILE: "skipped" });
  expect(retried.loadTimestamp).toBe(report.loadTimestamp);
  expect(await project.json("status")).toMatchObject({ runs: [{ status: "succeeded", inserted: 4 }], failures: [] });
});

test("--group leaves the other sources' streams unread, and a run without new rows is skipped", async () => {
  const project = await folder(shop(ORDERS, KAPPA, { sources: { crm: { group: "nightly" } } })).deploy();
  expect(await project.failure("run", "--group", "nighty")).toContain('"NIGHTLY"');
  await project.load(insert("ORDERS", ["O0", "C0", 1]));
  await project.json("sql", insert("CRM", ["C1", "gold", 1]) + insert("ORDERS", ["O1", "C1", 1]));
  expect(statuses(await project.json("run", "--group", "Nightly"))).toMatchObject({
    SAT_PROFILE: "succeeded",
    HUB_ORDER: "skipped",
  });
  const unread = (await project.json("status")).streams.filter(({ state }: { state: string }) => state === "unread");
  expect(unread).toMatchObject(
    ["HUB_CUSTOMER", "HUB_ORDER", "LNK_PLACED"].map((table) => ({ name: `STR_ORDERS_TO_${table}`, unreadRows: 1 })),
  );
  expect((await project.json("run")).totals.inserted).toBe(2);
  expect(await project.json("run")).toMatchObject({ status: "skipped", loadTimestamp: null });
});

test("two runs at once each report their own", async () => {
  const project = await folder(shop()).deploy();
  await project.json("sql", insert("CRM", ["C1", "gold", 1]));
  const reports = await Promise.all(["A", "B", "C"].map((ticket) => project.json("run", "--ticket", ticket)));
  const runs = Object.fromEntries(await project.rows("SELECT RUN_ID, OPTIONS:ticket::VARCHAR FROM UTILITIES.DV_RUNS"));
  expect(reports.map(({ runId }) => runs[runId])).toEqual(["A", "B", "C"]);
});

test("a bad row in an append-only table blocks until badRows: quarantine is deployed", async () => {
  const project = await folder(shop(KAPPA)).deploy();
  await project.json("sql", insert("CRM", [null, "gold", 1], ["C1", "gold", 1]));
  expect([(await project.dv("run")).status, (await project.dv("run")).status]).toEqual([1, 1]);
  project.write("vault.yaml", shop(KAPPA, { sources: { crm: { badRows: "quarantine" } } })["vault.yaml"]);
  await project.deploy();
  expect((await project.json("run")).totals).toMatchObject({ inserted: 1, quarantined: 1 });
});

test("--rebuild applies a derived source's rule although no row is new", async () => {
  const rule = {
    query: "SELECT id, 1 AS n FROM HUB_CUSTOMER WHERE id IS NOT NULL",
    columns: { id: "varchar", n: "number" },
  };
  const derived = (version: number, query = rule.query) => ({
    sources: { score: { ...rule, query, version } },
    satellites: { score: { hub: "customer", source: "score", attributes: ["n"] } },
  });
  const project = await folder(shop(KAPPA, derived(1))).deploy();
  await project.load(insert("CRM", ["C1", "gold", 1]));
  project.write("vault.yaml", shop(KAPPA, derived(2, rule.query.replace("1", "2")))["vault.yaml"]);
  expect((await project.dv("run", "--rebuild", "score")).stderr).toContain("Run dv up first");
  await project.deploy();
  expect(statuses(await project.json("run", "--rebuild", "score"))).toMatchObject({
    SAT_SCORE: "succeeded",
    SAT_PROFILE: "skipped",
  });
  expect(await project.rows("SELECT N, DV_RECORDSOURCE FROM VH_SAT_SCORE ORDER BY 1")).toEqual([
    [1, "SCORE:v1"],
    [2, "SCORE:v2"],
  ]);
  expect((await project.dv("run", "--rebuild", "crm")).stderr).toContain("has no query");
});

test("a suspended task is named, and a read-only vault refuses at once", async () => {
  const project = await folder(shop({ vault: { paused: true } })).deploy();
  await project.json("sql", "ALTER TASK UTILITIES.TASK_LOAD_SAT_PROFILE SUSPEND");
  expect((await project.dv("run")).stderr).toMatch(/Warning: .*TASK_LOAD_SAT_PROFILE/);
  expect(await project.json("status")).toMatchObject({ root: { state: "suspended" }, idle: ["TASK_LOAD_SAT_PROFILE"] });

  const theirs = folder(shop({ vault: { readOnly: true } }));
  for (const args of [["run"], ["backload", "crm", "old.csv"]]) {
    expect(await theirs.failure(...args)).toContain("read-only");
  }
});

test("Ctrl-C says what is running, and the next run works", async () => {
  const project = await folder(shop({ vault: { paused: true } })).deploy();
  await project.json("sql", "ALTER TASK UTILITIES.TASK_LOAD_SAT_PROFILE MODIFY AS CALL SYSTEM$WAIT(600)");
  const { child, ended } = project.start("run");
  await printed(child.stderr, /HUB_CUSTOMER ended/);
  child.kill("SIGINT");
  expect((await ended).stderr).toContain("Still running: TASK_LOAD_SAT_PROFILE");
  expect(child.signalCode).toBe("SIGINT");
  await project.deploy();
  expect((await project.json("run")).status).toBe("succeeded");
});

test("watch loads what another process lands", async () => {
  const project = await folder(shop(KAPPA)).deploy();
  await project.json("run");
  const { child, ended } = project.start("watch", "--json");
  try {
    await printed(child.stderr, /Watching/);
    const line = printed(child.stdout, /\n/);
    await project.spawn(["land", "crm", project.write("new.csv", "id,tier,at\nC1,gold,2026-01-01\n")]);
    expect(JSON.parse(await line)).toMatchObject({ status: "succeeded", totals: { inserted: 2 } });
  } finally {
    child.kill("SIGINT");
  }
  expect((await ended).status).toBe(0);
});
