import { count, duration, formatTable, indent, listNames } from "../operations/format";
import type { RunReport, TaskReport } from "../operations/runs/report";
import { EXIT } from "./exit-status";
import type { Output } from "./output";

/** Prints the report, and gives the command's exit status. */
export function printRun(out: Output, report: RunReport): number {
  out.result(report, () => formatRun(report));
  if (report.status !== "failed") return EXIT.done;
  for (const { name, error } of report.tasks) if (error !== null && out.json) out.progress(`${name} failed: ${error}`);
  out.progress(`Error: The run failed in ${listNames(report.tasks.filter((t) => t.error).map((t) => t.name))}.`);
  return EXIT.failed;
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
  return [table, ...formatWarnings(report.tasks), ...failures, formatTotals(report)].join("\n\n");
}

export function formatFailure({ name, error, blocks = [] }: Pick<TaskReport, "name" | "error" | "blocks">): string {
  const blocked = blocks.length > 0 ? [`It blocks ${listNames(blocks)}.`] : [];
  return `${name} failed:\n${indent([error, ...blocked].join("\n"))}`;
}

/** A paragraph for each warning. The loaders of one source often give the same one. */
export function formatWarnings(tasks: readonly Pick<TaskReport, "name" | "table" | "warnings">[]): string[] {
  return [...new Set(tasks.flatMap(({ warnings }) => warnings))].map((warning) => {
    const tables = tasks.filter(({ warnings }) => warnings.includes(warning)).map(({ name, table }) => table ?? name);
    return `Warning for ${listNames([...new Set(tables)])}:\n${indent(warning)}`;
  });
}

export function formatTotals({ status, loadTimestamp, totals, tasks }: RunReport): string {
  const { inserted, updated, quarantined, errors } = totals;
  const rows = `${count(inserted, "row")} inserted, ${updated} updated, ${quarantined} quarantined`;
  const warnings = formatWarnings(tasks).length;
  const faults = `${count(errors, "error")}${warnings > 0 ? `, ${count(warnings, "warning")}` : ""}`;
  return `Run ${status}: ${rows}, ${faults}.${loadTimestamp ? ` Load time ${loadTimestamp}.` : ""}`;
}
