import { count, duration, formatTable, indent, listNames } from "../output";
import type { RunReport, TaskReport } from "./report";

export const UNFINISHED_DEPLOYMENT =
  "A deployment is under way or did not finish, and half a graph must not run. Wait for it, or run dv up again.";

export function describeIdle(tasks: readonly string[]): string {
  return `Suspended, dropped or cut off from the graph, and so not run: ${listNames(tasks)}. dv up restores them.`;
}

export function formatRun(report: RunReport): string {
  if (report.status === "skipped") return "Skipped: no source has new rows.";
  const rows = report.tasks
    .filter(({ table }) => table !== null)
    .map((task) => [
      task.table,
      task.source ?? "",
      task.status,
      ...(task.status === "succeeded" ? [task.inserted, task.updated, task.quarantined] : ["", "", ""]),
      task.milliseconds === null ? "" : duration(task.milliseconds),
    ]);
  const table = formatTable(["Table", "Source", "Status", "Inserted", "Updated", "Quarantined", "Time"], rows);
  const failures = report.tasks.filter(({ status }) => status === "failed").map(formatFailure);
  return [table, ...failures, formatTotals(report)].join("\n\n");
}

export function formatFailure({ name, error, blocks = [] }: Pick<TaskReport, "name" | "error" | "blocks">): string {
  const blocked = blocks.length > 0 ? [`It blocks ${listNames(blocks)}.`] : [];
  return `${name} failed:\n${indent([error, ...blocked].join("\n"))}`;
}

export function formatTotals({ status, loadTimestamp, totals }: RunReport): string {
  const { inserted, updated, quarantined, errors } = totals;
  const rows = `${count(inserted, "row")} inserted, ${updated} updated, ${quarantined} quarantined`;
  return `Run ${status}: ${rows}, ${count(errors, "error")}.${loadTimestamp ? ` Load time ${loadTimestamp}.` : ""}`;
}
