// Whether the tables that exist are the ones that the model describes.
import type { Live } from "../../compiler/deployment";
import { loadedTableOf } from "../../compiler/deployment/identity";
import { keyOf, objectKey, tableEntry } from "../../compiler/deployment/manifest";
import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import type { Finding } from "../audit/check";
import { count } from "../format";
import type { Reporter } from "../reporter";
import { type Candidate, columnDifferences } from "./columns";
import { checkSample, matchingRecipe } from "./sample";

export interface TableReport {
  readonly table: string;
  /** `managed` tables are in the manifest already. An `absent` one is created by the next deployment. */
  readonly status: "agrees" | "differs" | "managed" | "absent";
  readonly sampled: number;
  readonly problems: readonly string[];
}

const FIXES: Partial<Record<Finding["check"], string>> = {
  hash: "Check vault.hash, and which columns are hashed in which order.",
  orphan: "Check the parent, or allow such rows with orphans: pass.",
};

export async function compareTables(
  connection: Connection,
  plan: Plan,
  live: Live,
  size: number,
  reporter: Reporter,
): Promise<TableReport[]> {
  const reports: TableReport[] = [];
  for (const planned of plan.tables) {
    const table = planned.role === "vault" ? loadedTableOf(planned) : undefined;
    if (!table) continue;
    const found = live.tables.get(objectKey(keyOf("table", planned)));
    reporter.activity(`Comparing ${table.table}`);
    if (found && !live.manifest.tables.has(tableEntry(planned))) {
      reports.push(await compare(connection, plan, { table, plan: planned, found }, size));
    } else reports.push({ table: table.table, status: found ? "managed" : "absent", sampled: 0, problems: [] });
  }
  return reports;
}

async function compare(connection: Connection, plan: Plan, candidate: Candidate, size: number): Promise<TableReport> {
  const { table, found } = candidate;
  const problems = columnDifferences(candidate);
  const sample = problems.length === 0 ? await checkSample(connection, plan, table, size) : { rows: 0, findings: [] };
  problems.push(...sample.findings.filter(({ severity }) => severity === "error").map(describe));
  const hub = plan.vault.hubs.find((each) => each === table);
  if (hub && found.loaded && problems.some((problem) => problem.includes("vault.hash"))) {
    const recipe = await matchingRecipe(connection, plan, hub, size);
    if (recipe) problems.push(`Its keys do come out with vault.hash: ${recipe}.`);
  }
  return { table: table.table, status: problems.length > 0 ? "differs" : "agrees", sampled: sample.rows, problems };
}

function describe({ check, message, count: amount, examples }: Finding): string {
  if (check === "unreadable") return `Its hashes are in doubt, since ${message}`;
  const extent = count(amount, check === "duplicate" ? "case" : "row");
  return `In ${extent} of the sample, ${message}, such as ${examples.join(", ")}. ${FIXES[check] ?? ""}`.trim();
}
