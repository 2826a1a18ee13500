// What only the real engine can show: the order of its steps, its state, and the provider's races.
import { cpSync } from "node:fs";
import { accountDirectory } from "../../operations/stack/home";
import { splitStatements } from "../../syntax/statements";
import { kappa, landCustomer, shop, SHOP_ROWS, smallShop, withPit, withRank, type Edit } from "../support/deployer";
import { inFullRun } from "../support/depth";
import { stepsOf } from "../support/engine";
import { type Held, StatementRelay } from "../support/statement-relay";
import { program, ROOT, RUN, scratchStacks, taskStates, values, warningsOf } from "./on-engine";

const newStack = scratchStacks();
const relay = new StatementRelay();
const LOAD = [landCustomer("C1", "Ann", "2026-01-01"), RUN];

const hubs =
  (from: number, to: number, more: (n: number) => object = () => ({})): Edit =>
  (model) => {
    for (let n = from; n < to; n++) model.hubs[`h${n}`] = { keys: ["no"], sources: { crm: ["no"] }, ...more(n) };
  };

// https://github.com/snowflakedb/terraform-provider-snowflake/issues/4041
inFullRun("keeps new tasks from racing for the root, which without the gates fails with 091421", async () => {
  const stack = await newStack();
  const creating = (...hubs: number[]) => hubs.map((n) => new RegExp(`^CREATE TASK \\S*HUB_H${n}"`));
  const suspendedRoot = ({ earlier }: Held) => earlier.some((sql) => /ROOT" SUSPEND$/.test(sql));
  await stack.up(program(smallShop()));

  const gated = await relay.hold(creating(0, 1), () => stack.up(program(smallShop(hubs(0, 2)))));
  expect(gated.held.filter(suspendedRoot)).toEqual([]);
  gated.held.forEach(({ release }) => release());
  await gated.work;

  const withoutGates = program(smallShop(hubs(0, 4)), (name) =>
    ["shop-gate", "shop-second-gate"].includes(name) ? { execute: "SELECT 1" } : undefined,
  );
  const { held, work } = await relay.hold(creating(2, 3), () => stack.engine.up(withoutGates));
  // One finishes, and resumes the root that it suspended, before the other creates its task.
  const first = held.find(suspendedRoot)!;
  const resuming = await relay.hold([/ROOT" RESUME$/], () => first.release().then(() => work));
  await resuming.held[0]!.release();
  await held.find((other) => other !== first)!.release();
  expect((await work).errors.map(({ message }) => message).join()).toMatch(/091421.*root task is not suspended/);
});

it("adds, edits, rewires and removes many tasks of a running graph, and pauses and resumes it", async () => {
  const stack = await newStack();
  await stack.up(program(smallShop(hubs(0, 6), withRank)));
  await stack.sql(LOAD);

  const rewired = hubs(3, 9, (n) => (n > 3 ? { after: [`h${n - 1}`] } : {}));
  const edits: Edit[] = [rewired, kappa, (model) => (model.vault.tenant = "DEFAULT")];
  const paused = smallShop(...edits, (model) => (model.vault.paused = true));
  expect(stepsOf(await stack.up(program(paused)))).toEqual(
    expect.arrayContaining([
      "delete shop-task-TASK_LOAD_HUB_H0",
      "update shop-task-TASK_LOAD_HUB_H5",
      "create shop-task-TASK_LOAD_HUB_H8",
      "update shop-task-TASK_DV_LOAD_ROOT",
    ]),
  );
  expect(await values(stack, "SELECT function_name FROM SHOP.INFORMATION_SCHEMA.FUNCTIONS")).toEqual([
    "AT_SAT_PROFILE",
  ]);
  const stopped = Object.entries(await taskStates(stack)).filter(([, state]) => state !== "started");
  expect(stopped).toEqual([["TASK_DV_LOAD_ROOT", "suspended"]]);

  // A task that fails to deploy leaves half a graph, which must not run even by hand.
  const next = smallShop(...edits, hubs(9, 11), (model) => delete model.hubs.h8);
  const broken = program(next, (name) =>
    name.endsWith("HUB_H10") && name.includes("task") ? { warehouse: "NOWHERE" } : undefined,
  );
  expect((await stack.engine.up(broken)).errors).not.toEqual([]);
  expect((await taskStates(stack)).TASK_DV_LOAD_ROOT).toBe("suspended");
  await expect(stack.sql(RUN)).rejects.toThrow("did not finish");

  await stack.up(program(next));
  expect(new Set(Object.values(await taskStates(stack)))).toEqual(new Set(["started"]));
  expect(await taskStates(stack)).not.toHaveProperty("TASK_LOAD_HUB_H8");
  // The provider ignores a change of letter case, so the new tenant shows that the digest made it write the task.
  const tenants =
    "SELECT dv_tenant_id FROM SHOP.VAULT.HUB_H3 WHERE no = 'C2' UNION ALL SELECT dv_tenant_id FROM SHOP.VAULT.HUB_H0 WHERE no IS NOT NULL";
  expect(await values(stack, landCustomer("C2", "Bob"), RUN, tenants)).toEqual(["DEFAULT", "default"]);
  expect(stepsOf(await stack.preview(program(next)))).toEqual([]);
});

it("keeps its guards and its data through a lost state, a destroy and the next up", async () => {
  const pit =
    (settings: object): Edit =>
    (model) => {
      withPit("2026-01-02", settings)(model);
      model.vault.roles = { reader: "analyst", loader: "feeder" };
    };
  const first = await newStack();
  await first.up(program(smallShop(kappa, pit({}))));
  await first.sql([...LOAD, landCustomer("C2", "Bob")]);

  const stack = await newStack();
  cpSync(accountDirectory(first.stack.home), accountDirectory(stack.stack.home), { recursive: true });
  const refused = await stack.engine.up(
    program(smallShop(kappa, pit({}), (model) => (model.vault.hash = { recipe: "dvos" }))),
  );
  expect(refused.errors.map(({ message }) => message).join()).toContain("hash recipe cannot change");
  expect(refused.steps.filter(({ urn }) => urn.includes("snowflake:"))).toEqual([]);
  expect((await taskStates(stack)).TASK_DV_LOAD_ROOT).toBe("started");

  const names = "SELECT name FROM SHOP.VAULT.SAT_PROFILE WHERE name IS NOT NULL ORDER BY 1";
  await stack.up(program(smallShop(kappa, pit({ targetLag: "1 hour" }))));
  expect(await values(stack, RUN, names)).toEqual(["Ann", "Bob"]);

  // With the vault in the state, a refusal must not be taken for a program without resources.
  const again = await stack.engine.up(
    program(smallShop(kappa, (model) => (model.satellites.profile.kind = "multiActive"))),
  );
  expect(again.errors.map(({ message }) => message).join()).toContain("the kind cannot change");
  expect(stepsOf(again)).toEqual([]);

  await stack.destroy();
  for (const kind of ["TASKS", "STREAMS", "DYNAMIC TABLES", "USER FUNCTIONS"])
    expect(await stack.sql(`SHOW ${kind} IN DATABASE SHOP`)).toEqual([]);
  expect(await stack.sql("SHOW VIEWS IN SCHEMA SHOP.VAULT")).toEqual([]);
  expect(await stack.sql("SHOW WAREHOUSES LIKE 'SHOP%'")).toEqual([]);
  expect(await values(stack, landCustomer("C3", "Cy"), names)).toEqual(["Ann", "Bob"]);

  expect(warningsOf(await stack.up(program(smallShop(kappa, pit({})))))).toEqual([]);
  expect(await values(stack, RUN, names)).toEqual(["Ann", "Bob", "Cy"]);
  expect(await values(stack, "SELECT COUNT(*) FROM SHOP.VAULT.PIT_CUSTOMER_DAILY")).toEqual(["4"]);
});

inFullRun(
  "changes no other resource for a new satellite, then shows drift of every kind and mends it in one up",
  async () => {
    const stack = await newStack();
    await stack.up(program(shop(kappa)));
    const vault = program(shop(kappa, withRank));
    expect(stepsOf(await stack.up(vault)).filter((step) => !/^create .*SAT_RANK$/.test(step))).toEqual([
      ...["activation", "gate", "manifest-1", "manifest-2", "second-gate"].map((name) => `replace shop-${name}`),
      ...["HUB_CUSTOMER", "SAT_PROFILE"].map((table) => `replace shop-stream-STR_CRM_TO_${table}`),
      ...["task-TASK_DV_LOAD_FINALIZER", "task-TASK_DV_LOAD_ROOT", "teardown", "view-STG_CRM"].map(
        (name) => `update shop-${name}`,
      ),
    ]);

    const task = (name: string) => `SHOP.UTILITIES.TASK_LOAD_${name}`;
    const [{ definition }] = (await stack.sql(`SHOW TASKS LIKE 'TASK_LOAD_SAT_PROFILE' IN DATABASE SHOP`)) as [
      Record<string, string>,
    ];
    await stack.sql([
      ...splitStatements(SHOP_ROWS),
      RUN,
      `ALTER TASK ${ROOT} SUSPEND`,
      ...["SAT_PROFILE", "SAT_HOLDING", "HUB_ACCOUNT"].map((name) => `ALTER TASK ${task(name)} SUSPEND`),
      `ALTER TASK ${task("SAT_PROFILE")} MODIFY AS ${definition!.replace("'default'", "'DEFAULT'")}`,
      `ALTER TASK ${task("SAT_HOLDING")} ADD AFTER ${ROOT}`,
      `DROP TASK ${task("LNK_HOLDS")}`,
      "DROP STREAM SHOP.STAGING.STR_CORE_TO_SAT_HOLDING",
      "CREATE OR REPLACE VIEW SHOP.VAULT.VC_SAT_PROFILE AS SELECT 1 AS one",
      "ALTER WAREHOUSE SHOP_SHOP_HUBS_WH SET WAREHOUSE_SIZE = LARGE",
      "DELETE FROM SHOP.VAULT.HUB_ACCOUNT WHERE dv_recordsource = 'UNKNOWN'",
      "DROP TABLE SHOP.VAULT.SAT_HOLDING",
    ]);
    const warnings = warningsOf(await stack.preview(vault)).join("\n");
    for (const finding of [
      /root task is suspended/,
      /HUB_ACCOUNT is suspended/,
      /SAT_PROFILE was edited/,
      /SAT_HOLDING was rewired/,
      /task that loads LNK_HOLDS was dropped/,
      /stream that loads SAT_HOLDING was dropped/,
      /VC_SAT_PROFILE: The view was edited/,
      /was resized/,
      /sentinel UNKNOWN is missing/,
      /SAT_HOLDING: DATA LOSS/,
    ]) {
      expect(warnings).toMatch(finding);
    }

    await stack.up(vault);
    const after = await stack.preview(vault);
    expect([stepsOf(after), warningsOf(after)]).toEqual([[], []]);
    const loaded =
      "SELECT dv_tenant_id FROM SHOP.VAULT.VC_SAT_PROFILE UNION ALL SELECT TO_VARCHAR(balance) FROM SHOP.VAULT.VC_SAT_HOLDING";
    expect(await values(stack, landCustomer("C1", "Anna"), RUN, loaded)).toEqual(["default", "4.50"]);
  },
);
