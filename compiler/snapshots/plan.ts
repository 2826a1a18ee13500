import type { Context } from "../context";
import { allTables } from "../graph/dependencies";
import { digest } from "../graph/digest";
import type { Fact } from "../kinds/kind";
import { inLargestUnit } from "../model/time";
import { inVault } from "../names";
import type { DynamicTablePlan, Plan, TablePlan } from "../plan";
import { sql, type Sql } from "../sql";
import type { Bridge, Hub, Link, Pit, SnapshotTable, VaultTable } from "../vault";
import { calendar, lastDay } from "./calendar";
import type { Content } from "./content";

function datesByNow(target: Pit | Bridge, table: SnapshotTable): Sql {
  return calendar(target, [table], lastDay(target, sql`CONVERT_TIMEZONE('UTC', CURRENT_TIMESTAMP())`));
}

/** The query that gives all the rows of one table at this moment. */
export function wholeQuery(target: Pit | Bridge, content: Content, table: SnapshotTable): string {
  return String(content.rows(datesByNow(target, table)));
}

/** A digest of all that decides the rows. A build under another one starts again. */
export function definitionOf(target: Pit | Bridge, content: Content): string {
  return digest(target.tables.map((table) => `${table.table}\n${wholeQuery(target, content, table)}`).join());
}

export function planSnapshots(context: Context): Pick<Plan, "tables" | "dynamicTables" | "views"> {
  const { vault, settings } = context;
  const compute = settings.warehouses.snapshots;
  const tables: TablePlan[] = [];
  const dynamicTables: DynamicTablePlan[] = [];
  const targets = allTables(vault).filter((table) => "tables" in table);
  for (const target of targets) {
    const content = target.kind.content(context, target);
    const { targetLag } = target;
    for (const table of target.tables) {
      const planned = { name: inVault(settings, table.table), owner: target, comment: target.description };
      const query = wholeQuery(target, content, table);
      if (targetLag !== undefined && compute.kind !== "serverless") {
        const reads = content.inputs.map((input) => inVault(settings, input.table));
        const incremental = content.incrementalRows?.(datesByNow(target, table)).toString();
        // Snowflake tracks the changes of a table only for its owner.
        const refreshMode = incremental && !content.inputs.some(({ readOnly }) => readOnly) ? "INCREMENTAL" : undefined;
        dynamicTables.push({
          ...planned,
          query: incremental ?? query,
          reads,
          targetLag,
          warehouse: compute.name,
          refreshMode,
        });
      } else {
        const columns = content.columns.map((column) => ({
          ...column,
          required: !content.childKeys?.includes(column.name),
        }));
        tables.push({
          ...planned,
          role: "snapshot",
          columns,
          readOnly: false,
          changeTracking: false,
          seeds: [],
          definition: query,
        });
      }
    }
  }
  const views = targets.flatMap((target) => target.kind.views(context, target));
  return { tables, dynamicTables, views };
}

export function snapshotFacts(
  table: Pit | Bridge,
  start: Hub | Link,
  reads: readonly VaultTable[],
): Record<string, Fact> {
  return {
    [start.kind.title]: { parts: [start] },
    Reads: { parts: reads },
    Snapshots: `from ${table.from} to ${table.to ?? "yesterday"}`,
    "Target lag": table.targetLag,
    Schedule:
      table.schedule &&
      ("cron" in table.schedule ? table.schedule.cron : `every ${inLargestUnit(`${table.schedule.minutes} minutes`)}`),
  };
}
