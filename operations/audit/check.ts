import type { Check, CheckName } from "../../compiler/audit/scope";
import { sql } from "../../compiler/sql";
import { SqlError, type Connection } from "../../syntax/connection";

export interface Finding {
  /** A warning is something that the model allows, or that the next run mends. */
  readonly severity: "error" | "warning";
  readonly check: CheckName | "unreadable";
  readonly table: string;
  readonly message: string;
  readonly count: number;
  /** A few of the keys at fault. */
  readonly examples: readonly string[];
}

const MOST_EXAMPLES = 3;

/** A table that cannot be read fails every check, and is reported once. */
export async function runChecks(connection: Connection, table: string, checks: readonly Check[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const check of checks) {
    const finding = await runCheck(connection, table, check);
    if (finding && !findings.some(({ message }) => message === finding.message)) findings.push(finding);
  }
  return findings;
}

async function runCheck(connection: Connection, table: string, check: Check): Promise<Finding | undefined> {
  const query = sql`SELECT KEY, COUNT(*) OVER () FROM (${check.query}) ORDER BY KEY LIMIT ${MOST_EXAMPLES}`;
  try {
    const { rows } = await connection.execute(String(query));
    if (rows.length === 0) return undefined;
    const examples = [...new Set(rows.map(([key]) => key ?? "NULL"))];
    const severity = check.isAllowed ? "warning" : "error";
    return { severity, check: check.name, table, message: check.fault, count: Number(rows[0]?.[1]), examples };
  } catch (error) {
    return unreadable(table, error);
  }
}

export function unreadable(table: string, error: unknown): Finding {
  if (!(error instanceof SqlError)) throw error;
  const message = `it cannot be checked: ${error.message.replaceAll("\n", " ")}`;
  return { severity: "error", check: "unreadable", table, message, count: 1, examples: [] };
}

/** For what an audit can do without. Whatever bars the reading shows in the checks themselves. */
export function ifReadable<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => (error instanceof SqlError ? undefined : Promise.reject(error)));
}
