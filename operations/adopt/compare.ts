// Whether the tables that exist are the ones that the model describes.
import type { Live } from "../../compiler/deployment";
import { loadedTableOf } from "../../compiler/deployment/identity";
import { keyOf, objectKey, tableEntry } from "../../compiler/deployment/manifest";
import type { Plan } from "../../compiler/plan";
import type { LoadedTable } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import type { Finding } from "../audit/check";
import { count } from "../format";
import type { Reporter } from "../reporter";
import { type Candidate, columnDifferences } from "./columns";
import { checkSample, matchingRecipe } from "./sample";

export interface TableReport {
  readonly table: string;
  /** `managed` tables are in the manifest already. An `absent` one is created by the next deployment. One is `left` if others were named. */
  readonly status: "agrees" | "differs" | "managed" | "absent" | "left";
  readonly sampled: number;
  readonly problems: readonly string[];
  /** The guarantees that its layout cannot hold, and what could not be checked. */
  readonly limits: readonly string[];
}

const FIXES: Partial<Record<Finding["check"], string>> = {
  hash: "Check vault.hash, and which columns are hashed in which order.",
  orphan: "Check the parent, or allow such rows with orphans: pass.",
};

export async function compareTables(
  connection: Connection,
  plan: Plan,
  live: Live,
  { size, chosen, reporter }: { size: number; chosen: ReadonlySet<LoadedTable>; reporter: Reporter },
): Promise<TableReport[]> {
  const reports: TableReport[] = [];
  for (const planned of plan.tables) {
    const table = planned.role === "vault" ? loadedTableOf(planned) : undefined;
    if (!table) continue;
    const found = live.tables.get(objectKey(keyOf("table", planned)));
    reporter.activity(`Comparing ${table.table}`);
    const isForeign = found && !live.manifest.tables.has(tableEntry(planned));
    if (isForeign && chosen.has(table)) {
      reports.push(await compare(connection, plan, { table, plan: planned, found }, size));
    } else {
      const status = isForeign ? "left" : found ? "managed" : "absent";
      reports.push({ table: table.table, status, sampled: 0, problems: [], limits: [] });
    }
  }
  return reports;
}

async function compare(connection: Connection, plan: Plan, candidate: Candidate, size: number): Promise<TableReport> {
  const { table, found } = candidate;
  const problems = columnDifferences(candidate);
  const sample = problems.length === 0 ? await checkSample(connection, plan, candidate, size) : undefined;
  const findings = (severity: Finding["severity"]): Finding[] =>
    sample?.findings.filter((each) => each.severity === severity) ?? [];
  problems.push(
    ...findings("error").map((each) => `${describe(each)} ${fixFor(each, table)}`.trim()),
    ...(sample?.problems ?? []),
  );
  const limits = [...findings("warning").map(describe), ...(sample?.limits ?? [])];
  const hub = plan.vault.hubs.find((each) => each === table);
  if (hub && found.loaded && problems.some((problem) => problem.includes("vault.hash"))) {
    const recipe = await matchingRecipe(connection, plan, hub, size);
    if (recipe) problems.push(`Its keys do come out with vault.hash: ${recipe}.`);
  }
  const status = problems.length > 0 ? "differs" : "agrees";
  return { table: table.table, status, sampled: sample?.rows ?? 0, problems, limits };
}

function fixFor({ check }: Finding, table: LoadedTable): string {
  const mayChoose = check === "hash" && !("keys" in table && "feeds" in table);
  return `${FIXES[check] ?? ""}${mayChoose ? " If it covers other columns, list them as hashedColumns." : ""}`;
}

function describe({ check, message, count: amount, examples }: Finding): string {
  if (check === "unreadable") return `Its hashes are in doubt, since ${message}`;
  const extent = count(amount, check === "duplicate" ? "case" : "row");
  return `In ${extent} of the sample, ${message}, such as ${examples.join(", ")}.`;
}
