import { type CostEstimate, estimateCost, type LiveCost, readCost } from "../../operations/cost";
import { UsageError } from "../../operations/errors";
import { count, formatTable } from "../../operations/format";
import { withTables } from "../../operations/stack/deployed-model";
import type { Context } from "../context";

interface Options {
  readonly live?: boolean;
  readonly days?: number;
  readonly runsPerDay?: number;
}

export async function run(context: Context, _args: string[], options: Options): Promise<void> {
  if (options.days !== undefined && !options.live) throw new UsageError("--days goes with --live.");
  const plan = withTables(await context.plan());
  const live = options.live ? await readCost(await context.connection(), plan, options) : undefined;
  const cost = live ?? estimateCost(plan, options);
  const paragraphs = [
    `At least ${count(cost.creditsPerMonth, "credit")} a month.`,
    cost.warehouses.length > 0 && formatWarehouses(cost),
    live && formatLoaders(live),
    formatList("Assumptions", cost.assumptions),
    formatList("Advice", cost.advice),
  ];
  context.out.result(cost, paragraphs.filter(Boolean).join("\n\n"));
}

function formatWarehouses({ warehouses }: CostEstimate): string {
  return formatTable(
    ["Warehouse", "Size", "Hours", "Credits"],
    warehouses.map(({ name, size, hoursPerMonth, creditsPerMonth }) => [name, size, hoursPerMonth, creditsPerMonth]),
  );
}

function formatLoaders({ since, loaders }: LiveCost): string {
  if (since === null) {
    return "The query history shows no statement of this vault's tasks. Seeing them takes MONITOR on the tasks or their warehouses.";
  }
  const table = formatTable(
    ["Task", "Statements", "On a warehouse", "Seconds", "Credits"],
    loaders.map((each) => [each.task, each.statements, each.warehouseStatements, each.seconds, each.credits]),
  );
  return `Used since ${since}:\n\n${table}`;
}

function formatList(title: string, items: readonly string[]): string {
  return items.length === 0 ? "" : [`${title}:`, ...items.map((item) => `- ${item}`)].join("\n");
}
