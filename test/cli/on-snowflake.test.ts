import { once } from "node:events";
import { LOAD_BENCHMARKS } from "../../operations/verify/benchmarks";
import { LocalAccount, serve } from "../../local";
import { sampled } from "../support/depth";
import { scratchFolders } from "../support/dv";
import { allowOnlyLoopback, Relay } from "../support/served";
import { loadWillibald, willibaldFiles, willibaldTest } from "../support/willibald";

allowOnlyLoopback();
const folder = scratchFolders();
afterEach(() => void delete process.env.DV_SERVE_PORT);

async function withServer(work: (account: LocalAccount) => Promise<void>): Promise<void> {
  const account = await LocalAccount.inMemory();
  const server = await serve(account, { port: 0 });
  process.env.DV_SERVE_PORT = String(server.port);
  await work(account).finally(() => server.close().then(() => account.close()));
}

describe("dv verify", () => {
  test("passes through the driver, says first what it needs, and leaves nothing behind", () =>
    withServer(async (account) => {
      const everything = () =>
        Promise.all(
          ["DATABASES", "WAREHOUSES", "ROLES", "TASKS"].map((kinds) => account.connect().execute(`SHOW ${kinds}`)),
        );
      const before = await everything();
      const { status, stdout, stderr } = await folder().dv("verify", "--json");
      const { checks } = JSON.parse(stdout);
      expect(checks.filter((check: { status: string }) => check.status !== "passed")).toEqual([]);
      expect(checks.slice(-2)).toMatchObject([{ mode: "standard" }, { mode: "kappa" }]);
      expect([status, await everything()]).toEqual([0, before]);
      expect(stderr).toMatch(/^dv verify runs[^]*CREATE DATABASE and EXECUTE TASK[^]*\npassed /);
    }));

  test("fails when a rule of the account is another", () =>
    withServer(async (account) => {
      await account.connect().execute("ALTER ACCOUNT SET ERROR_ON_NONDETERMINISTIC_MERGE = FALSE");
      const { status, stdout } = await folder().dv("verify", "--only", "MERGE");
      expect(status).toBe(1);
      expect(stdout).toMatch(/ passed, 1 failed[^]*## Failed: MERGE refuses two updates[^]*Expected: an error like/);
    }));

  test.each(sampled(Object.keys(LOAD_BENCHMARKS), { step: 4 }))(
    "runs the benchmark %s through the driver when asked to",
    (name) =>
      withServer(async () => {
        const { checks } = await folder().json("verify", "--bench", "--keys", "1000", "--only", `benchmark ${name}`);
        expect(checks).toMatchObject([
          { kind: "benchmark", status: "passed", message: expect.stringMatching(/\d times/) },
        ]);
      }),
  );

  test("refuses a scenario that would write outside its database", async () => {
    const project = folder();
    const model =
      "{vault: {name: v, database: V}, sources: {s: {table: A.B.C, columns: {k: varchar}}}, hubs: {h: {keys: [k], sources: {s: [k]}}}}";
    const file = project.write("case.yaml", `model: ${model}\ncases: [{name: c, steps: [{load: {s: [[a]]}}]}]`);
    expect(await project.failure("verify", file)).toContain("outside the scratch database");
  });
});

test("dv doctor names what a role lacks, and its fixes are enough to deploy and load", () =>
  withServer(async (account) => {
    const admin = account.connect({ warehouse: "LOCAL_WH" });
    const setUp = [
      "CREATE ROLE DEPLOYER",
      "CREATE ROLE READER",
      "GRANT ROLE READER TO ROLE DEPLOYER",
      "CREATE DATABASE RAW",
    ];
    const source = [
      "CREATE TABLE RAW.PUBLIC.T (K VARCHAR, AT DATE)",
      "GRANT USAGE ON DATABASE RAW TO ROLE READER",
      "GRANT USAGE ON SCHEMA RAW.PUBLIC TO ROLE READER",
    ];
    for (const statement of [...setUp, ...source]) await admin.execute(statement);
    const project = folder({
      "Pulumi.yaml": "{name: p, runtime: nodejs}",
      "Pulumi.local.yaml": "config: {'snowflake:role': DEPLOYER}",
      "vault.yaml": `vault: {name: v, database: V, mode: kappa}
sources: {s: {table: RAW.PUBLIC.T, capture: append, appliedAt: at, columns: {k: varchar, at: date}}}
hubs: {h: {keys: [k], sources: {s: [k]}}}`,
    });
    const failures = async (): Promise<{ message: string; fix: string }[]> =>
      JSON.parse((await project.dv("doctor", "--json")).stdout).checks.filter(
        ({ status }: { status: string }) => status === "failed",
      );

    expect((await project.dv("doctor")).status).toBe(1);
    expect((await failures()).at(-1)!.message).toContain("cannot be read");
    await admin.execute("GRANT SELECT ON TABLE RAW.PUBLIC.T TO ROLE READER");
    const fixes = (await failures()).map(({ fix }) => fix.replace("As its owner: ", ""));
    expect(fixes).toEqual([
      ...["EXECUTE TASK", "CREATE DATABASE", "CREATE WAREHOUSE"].map(
        (privilege) => `GRANT ${privilege} ON ACCOUNT TO ROLE "DEPLOYER";`,
      ),
      'ALTER TABLE "RAW"."PUBLIC"."T" SET CHANGE_TRACKING = TRUE;',
    ]);
    for (const fix of [...fixes, "INSERT INTO RAW.PUBLIC.T VALUES ('a', '2026-01-01')"]) await admin.execute(fix);
    expect(await failures()).toEqual([]);
    await project.deploy();
    expect(await project.json("run")).toMatchObject({ status: "succeeded" });
    expect(await failures()).toEqual([]);
  }));

willibaldTest(
  "Willibald's core, deployed by the engine, matches with every statement going through the driver",
  async () => {
    const project = folder(willibaldFiles("core.yaml"));
    const { child, ended } = project.start("serve", "--port", "0", "--json");
    const [printed] = await once(child.stdout, "data");
    const relay = new Relay(JSON.parse(printed).port);
    process.env.DV_SERVE_PORT = String(await relay.listen());
    try {
      expect(await project.spawn(["up", "--yes"])).toMatchObject({ status: 0 });
      const files = await loadWillibald(project, "core.yaml");
      expect([relay.count('"sqlText":"PUT '), relay.count('"sqlText":"EXECUTE TASK')]).toEqual([files, 3]);
      expect(await project.spawn(["preview", "--expect-no-changes"])).toMatchObject({ status: 0 });
    } finally {
      relay.close();
      child.kill("SIGINT");
      expect(await ended).toMatchObject({ status: 0 });
    }
  },
);
