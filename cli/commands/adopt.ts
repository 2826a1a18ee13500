import { adoptionStatements, ask, inspect, type Live } from "../../compiler/deployment";
import { loadedTableOf } from "../../compiler/deployment/identity";
import { objectKey, tableEntry } from "../../compiler/deployment/manifest";
import { keyOf } from "../../compiler/deployment/objects";
import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import { type Candidate, columnDifferences } from "../adopt/columns";
import { checkSample, matchingRecipe } from "../adopt/sample";
import type { Context } from "../context";
import { CliError, EXIT } from "../errors";
import { count, indent } from "../output";

interface TableReport {
  readonly table: string;
  /** `managed` tables are in the manifest already. An `absent` one is created by the next deployment. */
  readonly status: "agrees" | "differs" | "managed" | "absent";
  readonly sampled: number;
  readonly problems: readonly string[];
}

export async function run(
  context: Context,
  _args: string[],
  options: { sample: number; dryRun?: boolean },
): Promise<number> {
  const plan = await context.plan();
  const connection = await context.connect();
  const live = await ask(connection, inspect(plan));
  const tables = await compareAll(context, connection, live, options.sample);
  const { database, schemas } = plan.vault.settings;
  if (tables.every(({ status }) => status === "absent")) {
    const names = tables
      .slice(0, 3)
      .map(({ table }) => table)
      .join(", ");
    throw new CliError(
      `${database}.${schemas.vault} has none of the model's tables (${names}${tables.length > 3 ? ", …" : ""}). ` +
        "Point vault.database, vault.schemas.vault and vault.naming at the existing vault.",
    );
  }
  const having = (status: TableReport["status"]): number => tables.filter((table) => table.status === status).length;
  const [agreeing, differing] = [having("agrees"), having("differs")];
  const takesOver = differing === 0 && agreeing > 0 && !plan.vault.settings.readOnly;
  const statements = takesOver ? adoptionStatements(plan, live) : [];
  const adopted = takesOver && !options.dryRun;
  if (adopted) for (const statement of statements) await connection.execute(statement);

  let verdict = "The vault manages all these tables already.";
  if (differing > 0)
    verdict = `${count(differing, "table differs", "tables differ")} from the model, so none is adopted.`;
  else if (adopted) verdict = `Adopted ${count(agreeing, "table")}, without changing any. Next: dv up.`;
  else if (agreeing > 0)
    verdict = `All agree. Nothing was changed, ${takesOver ? "as --dry-run asks" : "since the vault is read-only"}.`;
  context.out.result({ adopted, tables }, [...tables.map(formatReport), verdict].join("\n"));
  return differing > 0 ? EXIT.failed : EXIT.done;
}

async function compareAll(context: Context, connection: Connection, live: Live, size: number): Promise<TableReport[]> {
  const plan = await context.plan();
  const reports: TableReport[] = [];
  for (const planned of plan.tables) {
    const table = planned.role === "vault" ? loadedTableOf(planned) : undefined;
    if (!table) continue;
    const found = live.tables.get(objectKey(keyOf("table", planned)));
    context.out.activity(`Comparing ${table.table}`);
    if (found && !live.manifest.tables.has(tableEntry(planned))) {
      reports.push(await compare(connection, plan, { table, plan: planned, found }, size));
    } else reports.push({ table: table.table, status: found ? "managed" : "absent", sampled: 0, problems: [] });
  }
  return reports;
}

async function compare(connection: Connection, plan: Plan, candidate: Candidate, size: number): Promise<TableReport> {
  const { table } = candidate;
  const problems = columnDifferences(candidate);
  const { rows, findings } =
    problems.length > 0 ? { rows: 0, findings: [] } : await checkSample(connection, plan, table, size);
  for (const { severity, check, message, count: found, examples } of findings) {
    if (severity !== "error") continue;
    const extent = `In ${count(found, check === "duplicate" ? "case" : "row")} of the sample, ${message}, such as ${examples.join(", ")}.`;
    problems.push(
      check === "unreadable" ? `Its hashes are in doubt, since ${message}` : `${extent} ${FIXES[check] ?? ""}`.trim(),
    );
  }
  if (table.type === "hub" && problems.length > 0 && candidate.found.loaded) {
    const recipe = await matchingRecipe(connection, plan, table, size);
    if (recipe && problems.some((problem) => problem.includes("vault.hash")))
      problems.push(`Its keys do come out with vault.hash: ${recipe}.`);
  }
  return { table: table.table, status: problems.length > 0 ? "differs" : "agrees", sampled: rows, problems };
}

const FIXES: Readonly<Record<string, string>> = {
  hash: "Check vault.hash, and which columns are hashed in which order.",
  orphan: "Check the parent, or allow such rows with orphans: pass.",
};

function formatReport({ table, status, sampled, problems }: TableReport): string {
  const outcomes = {
    agrees: `agrees (${count(sampled, "row")} sampled)`,
    differs: `differs\n${indent(problems.join("\n"))}`,
    managed: "is managed already",
    absent: "does not exist; dv up creates it",
  };
  return `${table} ${outcomes[status]}`;
}
