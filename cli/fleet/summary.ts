import { count, formatTable, indent } from "../../operations/format";
import { type Change, summarize } from "../pulumi/changes";
import type { RunReport } from "../../operations/runs/report";
import type { VaultStatus } from "../../operations/runs/status";
import { formatTotals } from "../run-summary";
import type { FleetAction, Outcome } from "./rollout";

function gist(action: FleetAction, { result }: Outcome): string {
  if (result === null || Object.hasOwn(result as object, "error")) return "";
  if (action === "run") return formatTotals(result as RunReport);
  if (action === "status") return describeStatus(result as VaultStatus);
  return summarize((result as { changes: Change[] }).changes, action === "up");
}

function describeStatus({ root, runs: [last], failures, quarantined }: VaultStatus): string {
  return [
    root.state,
    last ? `last run ${last.status} at ${last.loadTimestamp}` : "not run yet",
    ...(failures.length > 0 ? [count(failures.length, "failed task")] : []),
    ...(quarantined > 0 ? [`${count(quarantined, "row")} in quarantine`] : []),
  ].join(", ");
}

export function formatFleet(action: FleetAction, outcomes: readonly Outcome[], totals: Record<string, number>): string {
  const rows = outcomes.map((outcome) => [
    outcome.canary ? `${outcome.name} (canary)` : outcome.name,
    outcome.status,
    outcome.seconds,
    outcome.status === "skipped" ? outcome.error : gist(action, outcome),
  ]);
  const failures = outcomes.filter(({ status }) => status === "failed");
  return [
    formatTable(["Tenant", "Status", "Seconds", "Result"], rows),
    ...failures.map(({ name, error }) => `${name}:\n${indent(error ?? "")}`),
    `${Object.entries(totals)
      .map(([status, amount]) => `${amount} ${status}`)
      .join(", ")}.`,
  ].join("\n\n");
}
