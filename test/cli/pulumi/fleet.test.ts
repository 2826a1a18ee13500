import { type Outcome, rollOut } from "../../../cli/fleet/rollout";
import { scratchFolders } from "../../support/dv";
import { CUSTOMERS, landing, SHOP } from "./shop";

const folder = scratchFolders();

const NAMES = Array.from({ length: Number(process.env.DV_TEST_TENANTS ?? 3) }, (_, index) => `t${index}`);
const tenants = (differing: Record<string, object>): string =>
  JSON.stringify({ tenants: Object.fromEntries(NAMES.map((name) => [name, differing[name] ?? {}])) });

test("tenants deploy into one account and load their own rows, and one's failure harms no other", async () => {
  const broken = { vault: { warehouses: { all: { name: "NOT_THERE_YET" } } } };
  const project = folder({ "vault.yaml": SHOP, "tenants.yaml": tenants({ t2: { canary: true }, t1: broken }) });
  const fleet = async (...args: string[]) => {
    const { status, stdout } = await project.spawn(["fleet", ...args, "--json"]);
    const outcomes: Outcome[] = JSON.parse(stdout).tenants;
    return {
      status,
      outcomes,
      failed: outcomes.filter((each) => each.status !== "succeeded").map(({ name, error }) => [name, error]),
    };
  };

  const first = await fleet("up", "--yes");
  expect(first).toMatchObject({ status: 1, failed: [["t1", expect.stringContaining("NOT_THERE_YET")]] });
  expect(first.outcomes[0]).toMatchObject({ name: "t2", canary: true });

  await project.rows("CREATE WAREHOUSE NOT_THERE_YET");
  expect(await fleet("up", "--yes", "--tenant", "t1")).toMatchObject({ status: 0, outcomes: [{ name: "t1" }] });

  for (const name of NAMES) await project.json("sql", landing(name), "--stack", `local.${name}`);
  expect(await fleet("run")).toMatchObject({ status: 0, failed: [] });
  for (const name of NAMES)
    expect(await project.json("sql", CUSTOMERS, "--stack", `local.${name}`)).toEqual([{ ID: name }]);
  expect((await project.spawn(["fleet", "status", "--tenant", "t0"])).stdout).toMatch(
    /t0 +succeeded .* started, last run succeeded/,
  );
});

test("tenants that would share an object are refused before anything is deployed", async () => {
  const project = folder({ "vault.yaml": SHOP, "tenants.yaml": tenants({ t2: { vars: { TENANT: "T1" } } }) });
  expect(await project.failure("fleet", "up", "--yes")).toContain("t1 and t2 would share the schema SHOP_T1.LANDING");
});

test.each([
  ["up", ["failed", "skipped", "skipped", "skipped"]],
  ["run", ["failed", "succeeded", "succeeded", "succeeded"]],
] as const)("after a canary's failure, fleet %s ends with %j, two at a time", async (action, statuses) => {
  const list = ["a", "b", "c", "canary"].map((name) => ({
    name,
    canary: name === "canary",
    variables: {},
    settings: {},
  }));
  let running = 0;
  const outcomes = await rollOut(action, list, 2, async ({ name, canary }) => {
    expect(++running).toBeLessThanOrEqual(2);
    await new Promise((resolve) => setImmediate(resolve));
    running--;
    return { name, canary, status: canary ? "failed" : "succeeded", seconds: 0, error: null, result: null };
  });
  expect(outcomes.map(({ status }) => status)).toEqual(statuses);
});
