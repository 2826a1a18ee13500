import { manifestQuestion } from "../../compiler/deployment/inspect";
import { parseManifest, tableEntry } from "../../compiler/deployment/manifest";
import { ask, together } from "../../compiler/deployment/probes";
import type { Plan } from "../../compiler/plan";
import { id, sql } from "../../compiler/sql";
import type { Hub, LoadedTable } from "../../compiler/vault";
import { type Connection, SqlError } from "../../syntax/connection";
import { collisionCodes } from "../timeline/read";
import { type Check, type CheckName, Scope, structureChecks } from "./checks";
import { hashCheck } from "./hashes";

export interface Finding {
  /** A warning is something that the model allows. */
  readonly severity: "error" | "warning";
  readonly check: CheckName | "unreadable";
  readonly table: string;
  readonly message: string;
  readonly count: number;
  /** A few of the keys at fault. */
  readonly examples: readonly string[];
}

const MOST_EXAMPLES = 3;
const MOST_CODES = 50;

/** Reads the tables whole, and writes nothing. */
export async function audit(
  connection: Connection,
  plan: Plan,
  tables: readonly LoadedTable[],
  onTable: (table: LoadedTable) => void = () => undefined,
): Promise<Finding[]> {
  const { settings, hubs } = plan.vault;
  // A vault that somebody else loads has no manifest.
  const { rows } = await orElse(ask(connection, together({ rows: manifestQuestion(settings) })), { rows: [] });
  const recorded = parseManifest(settings, rows).tables;
  const entries = new Map(plan.tables.filter(({ role }) => role === "vault").map((t) => [t.owner, tableEntry(t)]));
  const scope = new Scope(plan, (table) => recorded.get(entries.get(table) ?? "")?.facts);
  const codes = new Map<Hub, string[]>();
  for (const hub of hubs) codes.set(hub, await codesOf(connection, scope, hub));

  const findings: Finding[] = [];
  for (const table of tables) {
    onTable(table);
    const checks = [...structureChecks(scope, table), hashCheck(scope, table, (hub) => codes.get(hub) ?? [])];
    for (const check of checks) {
      const finding = await runCheck(connection, table, check);
      const repeats = findings.some((f) => f.table === finding?.table && f.message === finding.message);
      if (finding && !repeats) findings.push(finding);
    }
  }
  return findings;
}

export async function codesOf(connection: Connection, scope: Scope, hub: Hub): Promise<string[]> {
  const column = hub.audit.collisionCode;
  const query = column && sql`SELECT DISTINCT ${id(column)} FROM ${scope.table(hub)} ORDER BY 1 LIMIT ${MOST_CODES}`;
  const stored = query ? (await orElse(connection.execute(String(query)), undefined))?.rows.flat() : [];
  return [...new Set([...collisionCodes(scope.vault, hub), ...(stored ?? []).filter((code) => code !== null)])];
}

function orElse<T, Otherwise>(answer: Promise<T>, otherwise: Otherwise): Promise<T | Otherwise> {
  return answer.catch((error: unknown) => (error instanceof SqlError ? otherwise : Promise.reject(error)));
}

export async function runCheck(
  connection: Connection,
  { table }: LoadedTable,
  check: Check,
): Promise<Finding | undefined> {
  const query = sql`SELECT KEY, COUNT(*) OVER () FROM (${check.query}) ORDER BY KEY LIMIT ${MOST_EXAMPLES}`;
  try {
    const { rows } = await connection.execute(String(query));
    if (rows.length === 0) return undefined;
    const examples = [...new Set(rows.map(([key]) => key ?? "NULL"))];
    const severity = check.isAllowed ? "warning" : "error";
    return { severity, check: check.name, table, message: check.fault, count: Number(rows[0]?.[1]), examples };
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const message = `it cannot be checked: ${error.message.replaceAll("\n", " ")}`;
    return { severity: "error", check: "unreadable", table, message, count: 1, examples: [] };
  }
}
