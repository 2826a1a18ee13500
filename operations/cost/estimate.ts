// The least that a plan costs: what Snowflake bills for waking its compute, before any row is read.
import { parseDuration } from "../../compiler/model/time";
import { FRESHNESS_TASK } from "../../compiler/names";
import type { Plan, TaskPlan } from "../../compiler/plan";
import type { Compute } from "../../compiler/settings";
import { timesPerMonth } from "./frequency";
import { creditsFor, MONTH_MINUTES } from "./rates";

/** A task or a dynamic table, and how often it works. */
export interface Demand {
  readonly compute: Compute;
  readonly timesPerMonth: number;
  /** Whether it has this compute whatever `vault.warehouses` says. */
  readonly isFixed?: boolean;
}

export interface WarehouseCost {
  /** `SERVERLESS` stands for Snowflake's own compute of one size. */
  readonly name: string;
  readonly size: string;
  readonly hoursPerMonth: number;
  readonly creditsPerMonth: number;
}

/** The sizes of the warehouses that the model only names. */
export type KnownSizes = ReadonlyMap<string, string>;

const SECONDS_PER_RESUME = 60;
const SECONDS_PER_SERVERLESS_TASK = 1;

export function demandsOf({ graphs, dynamicTables, vault }: Plan, runsPerMonth: number): Demand[] {
  const tasks = graphs
    .flatMap((graph) => graph.tasks)
    .map((task) => ({
      compute: task.compute,
      timesPerMonth: timesOf(task, runsPerMonth),
      isFixed: task.name.name === FRESHNESS_TASK,
    }));
  // A dynamic table wakes its warehouse only when its inputs have changed, which a read-only vault cannot tell.
  const changes = graphs.length > 0 && !vault.settings.readOnly ? runsPerMonth : Infinity;
  const refreshes = dynamicTables.map(({ targetLag, warehouse }): Demand => ({
    compute: Object.values(vault.settings.warehouses).find((each) => "name" in each && each.name === warehouse) ?? {
      kind: "existing",
      name: warehouse,
    },
    timesPerMonth: Math.min(changes, (MONTH_MINUTES * 60_000) / (parseDuration(targetLag) ?? Infinity)),
  }));
  return [...tasks, ...refreshes];
}

function timesOf({ role, owner, schedule: own }: TaskPlan, runsPerMonth: number): number {
  if (role === "timer" && own) return timesPerMonth(own);
  const schedule = owner !== "vault" && "tables" in owner ? owner.schedule : undefined;
  return schedule ? Math.min(runsPerMonth, timesPerMonth(schedule)) : runsPerMonth;
}

/** Demands on one warehouse share its resumes at best, while each serverless task is billed by itself. */
export function price(demands: readonly Demand[], sizes: KnownSizes): WarehouseCost[] {
  const costs = new Map<string, WarehouseCost>();
  for (const { compute, timesPerMonth: times } of demands) {
    const name = compute.kind === "serverless" ? "SERVERLESS" : compute.name;
    const size = compute.kind === "existing" ? (sizes.get(name) ?? "XSMALL") : compute.size;
    const before = (costs.get(`${name} ${size}`)?.hoursPerMonth ?? 0) * 3600;
    const seconds =
      compute.kind === "serverless"
        ? before + times * SECONDS_PER_SERVERLESS_TASK
        : Math.max(before, Math.min(times, MONTH_MINUTES) * SECONDS_PER_RESUME);
    costs.set(`${name} ${size}`, {
      name,
      size,
      hoursPerMonth: seconds / 3600,
      creditsPerMonth: creditsFor(size, seconds),
    });
  }
  return [...costs.values()];
}

export function total(costs: readonly WarehouseCost[]): number {
  return costs.reduce((sum, { creditsPerMonth }) => sum + creditsPerMonth, 0);
}
