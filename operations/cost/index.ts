import { scheduleOf } from "../../compiler/objects/task/definition";
import { canonicalSize } from "../../compiler/objects/warehouse";
import type { Plan } from "../../compiler/plan";
import { type Connection, records } from "../../syntax/connection";
import { OperationError } from "../errors";
import { count, listNames } from "../format";
import { useVault } from "../session";
import { advise } from "./advice";
import { demandsOf, type KnownSizes, price, total, type WarehouseCost } from "./estimate";
import { timesPerMonth } from "./frequency";
import { MONTH_DAYS, MONTH_MINUTES, rounded } from "./rates";
import { readUsage, type TaskUsage } from "./usage";

export interface CostOptions {
  /** How many runs a day find new rows. By default all that the schedule allows, and without one a run a minute. */
  readonly runsPerDay?: number;
}

export interface LiveCostOptions extends CostOptions {
  /** How far to look back, from 1 to 7. @default 7 */
  readonly days?: number;
}

export interface CostEstimate {
  /** The least: work that outlasts the minute of a resume comes on top. */
  readonly creditsPerMonth: number;
  readonly runsPerMonth: number;
  readonly warehouses: readonly WarehouseCost[];
  readonly assumptions: readonly string[];
  /** Changes of the model, the greatest saving first. */
  readonly advice: readonly string[];
}

export interface LiveCost extends CostEstimate {
  /** When the earliest statement that is counted ended. */
  readonly since: string | null;
  /** Each task that has run, the costliest first. */
  readonly loaders: readonly TaskUsage[];
}

const DAYS_KEPT = 7;

/** The least that a vault's graph costs in a month. It needs no connection. */
export function estimateCost(plan: Plan, options: CostOptions = {}): CostEstimate {
  return estimate(plan, options, new Map());
}

/** The estimate, with the sizes that named warehouses have, and what each task has used according to the query history. */
export async function readCost(connection: Connection, plan: Plan, options: LiveCostOptions = {}): Promise<LiveCost> {
  const { days = DAYS_KEPT } = options;
  if (!Number.isInteger(days) || days < 1 || days > DAYS_KEPT) {
    throw new OperationError(`The query history has from 1 to ${DAYS_KEPT} days, not ${days}.`);
  }
  await useVault(connection, plan.vault.settings);
  const shown = records(await connection.execute("SHOW WAREHOUSES"));
  const least = estimate(
    plan,
    options,
    new Map(shown.map(({ name, size }) => [name ?? "", canonicalSize(size ?? "")])),
  );
  const { since, isWhole, tasks } = await readUsage(connection, plan, days);
  const assumptions = [
    ...least.assumptions,
    "A task's credits are its statements' time at the warehouse's rate. They leave out idle time, and count shared time for each task.",
    ...(isWhole ? [] : ["The account has run too many statements to read them all, so the earliest are left out."]),
  ];
  const loaders = tasks.map((task) => ({ ...task, seconds: rounded(task.seconds), credits: rounded(task.credits) }));
  return { ...least, assumptions, since, loaders };
}

function estimate(plan: Plan, options: CostOptions, sizes: KnownSizes): CostEstimate {
  const runs = runsOf(plan, options);
  const demands = demandsOf(plan, runs.perMonth);
  const costs = price(demands, sizes);
  const computes = demands.map(({ compute }) => compute);
  const watching = demands.find(({ isFixed }) => isFixed)?.timesPerMonth;
  const unknown = computes.flatMap((each) => (each.kind === "existing" && !sizes.has(each.name) ? each.name : []));
  return {
    creditsPerMonth: rounded(total(costs)),
    runsPerMonth: rounded(runs.perMonth),
    warehouses: costs.map((cost) => ({
      ...cost,
      hoursPerMonth: rounded(cost.hoursPerMonth),
      creditsPerMonth: rounded(cost.creditsPerMonth),
    })),
    assumptions: [
      runs.because,
      `A month has ${MONTH_DAYS} days. Each run resumes a standard warehouse for its least billed time, a minute, and nothing else keeps it awake.`,
      unknown.length > 0 && `The size of ${listNames([...new Set(unknown)])} is taken to be X-Small.`,
      computes.some(({ kind }) => kind === "serverless") && "A serverless task takes a second, at a warehouse's rate.",
      watching !== undefined &&
        `The sources' freshness is looked at ${count(rounded(watching), "time")} a month, serverless.`,
      plan.dynamicTables.length > 0 &&
        "A dynamic table refreshes once in its target lag, if a run has changed its inputs.",
    ].filter((assumption) => assumption !== false),
    advice: advise(plan, runs.perMonth, sizes),
  };
}

function runsOf({ graphs, vault }: Plan, { runsPerDay }: CostOptions): { perMonth: number; because: string } {
  if (runsPerDay !== undefined && !(runsPerDay >= 0 && runsPerDay < Infinity)) {
    throw new OperationError(`The runs in a day are a number from 0, not ${runsPerDay}.`);
  }
  const root = graphs[0]?.tasks[0];
  if (!root) return { perMonth: 0, because: "No table has a task." };
  const changes = "and each brings changes for every table";
  if (runsPerDay !== undefined) {
    return { perMonth: runsPerDay * MONTH_DAYS, because: `A day has ${count(runsPerDay, "run")}, ${changes}.` };
  }
  const paused = vault.settings.paused ? " Until the vault is resumed, none of them runs." : "";
  const schedule = scheduleOf(root);
  if (!schedule) {
    const because = `Rows land every minute, so runs never pause, ${changes}. --runs-per-day says otherwise.${paused}`;
    return { perMonth: MONTH_MINUTES, because };
  }
  const perMonth = timesPerMonth(schedule);
  return { perMonth, because: `The schedule starts ${count(rounded(perMonth), "run")} a month, ${changes}.${paused}` };
}
