// Random edits, landings, runs and failed deployments, through the real engine.
// For the long form: DV_SEEDS=10 DV_ROUNDS=12 npx jest test/components/random-deployments
import fc from "fast-check";
import { shop } from "../support/deployer";
import { IS_FULL } from "../support/depth";
import { stepsOf, type EngineStack } from "../support/engine";
import { program, RUN, scratchStacks, taskStates, values, warningsOf } from "./on-engine";

const SEEDS = Number(process.env.DV_SEEDS ?? 1);
const ROUNDS = Number(process.env.DV_ROUNDS ?? (IS_FULL ? 3 : 1));
const newStack = scratchStacks();

const shape = fc.record({
  mode: fc.constantFrom("standard", "kappa"),
  paused: fc.boolean(),
  tier: fc.boolean(),
  holding: fc.boolean(),
  extras: fc.shuffledSubarray([0, 1, 2, 3]),
  chained: fc.boolean(),
  schedule: fc.constantFrom("15 minutes", "0 3 * * * UTC"),
});
type Shape = typeof shape extends fc.Arbitrary<infer Value> ? Value : never;

/** The resource at which a deployment fails, if it has to change. */
const failure = fc.option(
  fc.constantFrom(
    "table-SAT_PROFILE",
    "view-STG_CRM",
    "stream-STR_CRM",
    "task-TASK_DV_LOAD_ROOT",
    "second-gate",
    "task-TASK_LOAD_SAT",
    "manifest",
    "activation",
  ),
  { freq: 3 },
);
const round = fc.record({ shape, failure, runs: fc.boolean() });

function modelOf({ mode, paused, tier, holding, extras, chained, schedule }: Shape, width: number) {
  return shop((model) => {
    Object.assign(model.vault, { mode, paused, schedule });
    model.sources.crm.columns.name = `varchar(${20 + width})`;
    if (tier) model.satellites.profile.attributes.push("tier");
    if (!holding) delete model.satellites.holding;
    for (const [index, n] of extras.entries()) {
      const after = chained && index > 0 ? [`x${extras[index - 1]}`] : [];
      model.satellites[`x${n}`] = { hub: "customer", source: "crm", attributes: ["tier"], after };
    }
  });
}

function spoiled(inputs: Record<string, unknown>) {
  if (inputs.execute) return { execute: "SELECT * FROM nowhere.nowhere.nowhere" };
  if (inputs.statement) return { statement: "SELECT * FROM nowhere.nowhere.nowhere" };
  return inputs.view ? { view: '"NOWHERE"."NOWHERE"."NOWHERE"' } : { warehouse: "NOWHERE" };
}

/** Every stored row by what must never change in it, as often as it is stored. */
async function storedRows(stack: EngineStack): Promise<string[]> {
  const tables = await values(
    stack,
    "SELECT table_name FROM SHOP.INFORMATION_SCHEMA.TABLES WHERE table_schema = 'VAULT' AND table_type = 'BASE TABLE'",
  );
  const selects = (tables as string[]).map((table) => {
    const mutable = table.startsWith("SAT") ? "" : ", 'LAST_SEEN_DATE'";
    return `SELECT '${table}' || TO_JSON(OBJECT_DELETE(OBJECT_CONSTRUCT(*), ''${mutable})) FROM SHOP.VAULT.${table}`;
  });
  return (await values(stack, selects.join(" UNION ALL "))) as string[];
}

it.each(Array.from({ length: SEEDS }, (_, index) => index + 1))(
  "loses no row, loads every row, and ends running and settled (seed %d)",
  async (seed) => {
    const rounds = fc.sample(round, { seed, numRuns: ROUNDS, unbiased: true });
    const stack = await newStack();
    const landed: string[] = [];
    await stack.up(program(shop()));

    for (const [index, { shape, failure, runs }] of rounds.entries()) {
      landed.push(`Name ${index}`);
      const day = `DATEADD(day, ${index}, '2026-01-01'::DATE)`;
      await stack.sql([
        `INSERT INTO SHOP.LANDING.CRM VALUES ('C${index % 3}', 'Name ${index}', 'Tier ${index % 2}', ${day})`,
        `INSERT INTO SHOP.LANDING.CORE VALUES ('C${index % 3}', ${index}, ${index}, ${day})`,
      ]);
      if (runs && (await values(stack, "SELECT state FROM SHOP.UTILITIES.DV_GATE"))[0] === "open") await stack.sql(RUN);

      const before = await storedRows(stack);
      const pass = await stack.engine.up(
        program(modelOf(shape, index + 1), (name, inputs) =>
          failure && name.includes(failure) ? spoiled(inputs) : undefined,
        ),
      );
      expect(pass.errors.filter(({ urn }) => urn?.includes("snowflake:") && !urn.includes(failure ?? "none"))).toEqual(
        [],
      );
      if (!failure) expect(pass.errors).toEqual([]);
      expect((await taskStates(stack)).TASK_DV_LOAD_ROOT).toBe(
        shape.paused || pass.errors.length > 0 ? "suspended" : "started",
      );
      expect(await storedRows(stack)).toEqual(expect.arrayContaining(before));
    }

    const before = await storedRows(stack);
    const last = program(modelOf({ ...rounds.at(-1)!.shape, paused: false, holding: true }, ROUNDS));
    await stack.up(last);
    expect(new Set(Object.values(await taskStates(stack)))).toEqual(new Set(["started"]));
    const names = await values(stack, RUN, "SELECT name FROM SHOP.VAULT.VH_SAT_PROFILE ORDER BY dv_applied_timestamp");
    expect(names).toEqual(landed);
    expect(await values(stack, "SELECT COUNT(*) FROM SHOP.VAULT.VH_SAT_HOLDING")).toEqual([String(ROUNDS)]);
    expect(await storedRows(stack)).toEqual(expect.arrayContaining(before));
    const preview = await stack.preview(last);
    expect([stepsOf(preview), warningsOf(preview)]).toEqual([[], []]);
  },
  3_600_000,
);
