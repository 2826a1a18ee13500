// A vault on the real engine, in an account where an administrator has been at work.
import { readFileSync } from "node:fs";
import { providerResources } from "../../compiler/deployment/provider";
import { DataVault } from "../../components";
import { assess } from "../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../compiler/deployment/live";
import { describeOnRealPlugin, stackOnRealPlugin } from "../local/provider/real-plugin";
import { kappa, planOf, shop, withPit, withTier, type Edit } from "../support/deployer";
import { stepsOf, type EngineStack } from "../support/engine";
import { program, ROOT, scratchStacks, taskStates, values, warningsOf } from "./on-engine";

const newStack = scratchStacks();

async function administer(stack: EngineStack): Promise<void> {
  const spaced: Edit = (model) => (model.vault.schemas = { vault: '"RAW VAULT"' });
  const model = shop(kappa, spaced, withPit("2026-01-02"));
  await stack.up(program(model));
  const vault = 'SHOP."RAW VAULT"';
  const loaders = Object.keys(await taskStates(stack)).filter((name) => name.startsWith("TASK_LOAD_"));
  const onLoaders = (setting: string): string[] => [
    `ALTER TASK ${ROOT} SUSPEND`,
    ...loaders.map((name) => `ALTER TASK SHOP.UTILITIES.${name} SET ${setting}`),
    `ALTER TASK ${ROOT} RESUME`,
  ];
  await stack.sql([
    `USE SCHEMA ${vault}`,
    "CREATE MASKING POLICY mask AS (value VARCHAR) RETURNS VARCHAR -> '***'",
    "CREATE ROW ACCESS POLICY few AS (value VARCHAR) RETURNS BOOLEAN -> FALSE",
    "ALTER VIEW SHOP.STAGING.STG_CORE MODIFY COLUMN no SET MASKING POLICY mask",
    "ALTER VIEW VH_SAT_HOLDING MODIFY COLUMN dv_recordsource SET MASKING POLICY mask",
    "ALTER VIEW VH_SAT_HOLDING ADD ROW ACCESS POLICY few ON (dv_tenant_id)",
    "ALTER VIEW VC_SAT_HOLDING ADD DATA METRIC FUNCTION SNOWFLAKE.CORE.NULL_COUNT ON (balance)",
    "ALTER VIEW VC_SAT_PROFILE SET SECURE",
    "COMMENT ON COLUMN VC_SAT_PROFILE.name IS 'As given'",
    "CREATE ROLE analyst",
    "GRANT SELECT ON DYNAMIC TABLE PIT_CUSTOMER_DAILY TO ROLE analyst",
    "CREATE RESOURCE MONITOR cap",
    "ALTER WAREHOUSE SHOP_SHOP_HUBS_WH SET RESOURCE_MONITOR = cap ENABLE_QUERY_ACCELERATION = TRUE MAX_CLUSTER_COUNT = 3 STATEMENT_TIMEOUT_IN_SECONDS = 900",
    ...onLoaders("LOCK_TIMEOUT = 77"),
  ]);
  expect(stepsOf(await stack.preview(program(model)))).toEqual([]);

  await stack.sql([
    // This policy would hide the keys from the loaders too.
    "ALTER VIEW SHOP.STAGING.STG_CORE MODIFY COLUMN no UNSET MASKING POLICY",
    ...onLoaders("USER_TASK_TIMEOUT_MS = 5"),
    "ALTER WAREHOUSE SHOP_SHOP_HUBS_WH SET WAREHOUSE_SIZE = LARGE",
  ]);
  const next = shop(kappa, spaced, withPit("2026-01-03"), withTier);
  expect(stepsOf(await stack.up(program(next)))).toEqual(
    expect.arrayContaining(["replace shop-dynamic-table-PIT_CUSTOMER_DAILY", "update shop-view-VC_SAT_PROFILE"]),
  );

  const shown = (show: string, select: string) => values(stack, `${show} ->> SELECT ${select}`);
  const listed = (listing: string, view: string, column: string) =>
    values(
      stack,
      `SELECT ${column} FROM TABLE(SHOP.INFORMATION_SCHEMA.${listing}(REF_ENTITY_NAME => '${view}', REF_ENTITY_DOMAIN => 'VIEW')) ORDER BY 1`,
    );
  expect(await listed("POLICY_REFERENCES", `${vault}.VH_SAT_HOLDING`, "policy_name")).toEqual(["FEW", "MASK"]);
  expect(await listed("DATA_METRIC_FUNCTION_REFERENCES", `${vault}.VC_SAT_HOLDING`, "metric_name")).toEqual([
    "NULL_COUNT",
  ]);
  expect(await shown(`SHOW VIEWS IN SCHEMA ${vault}`, `"name" FROM $1 WHERE "is_secure" = 'true'`)).toEqual([
    "VC_SAT_PROFILE",
  ]);
  expect(
    await shown(
      `DESCRIBE VIEW ${vault}.VC_SAT_PROFILE`,
      `"comment" FROM $1 WHERE "name" IN ('NAME', 'TIER') ORDER BY "name"`,
    ),
  ).toEqual(["As given", null]);
  expect(await shown(`SHOW GRANTS ON DYNAMIC TABLE ${vault}.PIT_CUSTOMER_DAILY`, `"grantee_name" FROM $1`)).toContain(
    "ANALYST",
  );
  expect(
    await shown(
      "SHOW WAREHOUSES LIKE 'SHOP_SHOP_HUBS_WH'",
      `"resource_monitor", "max_cluster_count", "size" = 'Large' FROM $1`,
    ),
  ).toEqual(["CAP", "3", "false"]);
  expect(
    await shown("SHOW PARAMETERS IN WAREHOUSE SHOP_SHOP_HUBS_WH", `"value" FROM $1 WHERE "level" <> ''`),
  ).toContain("900");
  const own = await shown(
    `SHOW PARAMETERS IN TASK SHOP.UTILITIES.${loaders[0]}`,
    `"value" FROM $1 WHERE "level" = 'TASK'`,
  );
  expect(own).toContain("77");
  expect(own).not.toContain("5");
  expect(new Set(Object.values(await taskStates(stack)))).toEqual(new Set(["started"]));
  const after = await stack.preview(program(next));
  expect([stepsOf(after), warningsOf(after)]).toEqual([[], []]);
}

const KEEPS = "keeps what the model does not set, and restores what it does behind the gate";

it(KEEPS, async () => administer(await newStack()));

describeOnRealPlugin("on the real provider", () => {
  it(KEEPS, async () => stackOnRealPlugin(await newStack(), administer));
});

it("checks source tables without dv, and gives a dynamic table two days to be filled", async () => {
  const stack = await newStack();
  await stack.sql(["CREATE DATABASE raw", "CREATE TABLE raw.public.crm (no VARCHAR(20), name VARCHAR(20), seen DATE)"]);
  const model = shop(withPit("2026-01-02"), (edited) => (edited.sources.crm.table = "RAW.PUBLIC.CRM"));
  const timeouts: unknown[] = [];
  const preview = await stack.preview(async () => {
    const transformations = [
      ({ opts }: { opts: { customTimeouts?: unknown } }) => void timeouts.push(opts.customTimeouts),
    ];
    new DataVault("shop", model, { transformations });
  });
  expect(timeouts.filter(Boolean)).toEqual([{ create: "48h" }]);
  expect(warningsOf(preview).join()).toContain("RAW.PUBLIC.CRM has no column TIER");
  const { errors } = await stack.engine.up(program(model));
  expect(errors.map(({ message }) => message).join()).toMatch(/nothing was changed.*has no column TIER/s);
  expect(await stack.sql("SHOW DATABASES LIKE 'SHOP'")).toEqual([]);
});

it("has the provider ignore a task while the gate stays open, but for its name and one input that it cannot", () => {
  const declarations = readFileSync(require.resolve("@pulumi/snowflake/task").replace(/js$/, "d.ts"), "utf8");
  const inputs = declarations.split("export interface TaskArgs")[1]!.match(/(?<=^ {4})\w+(?=\??:)/gm)!;
  const deployment = { ...assess(planOf(shop()), NOTHING_DEPLOYED), pending: false };
  const ignored = providerResources(deployment)(deployment.objects.tasks[1]!).options.ignoreChanges!;
  expect(inputs.filter((input) => !ignored.includes(input))).toEqual([
    "allowOverlappingExecution",
    "database",
    "name",
    "schema",
  ]);
});
