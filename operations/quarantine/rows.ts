import { type BadRowReason, QUARANTINE } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import { CHECK_PREFIX } from "../../compiler/quality/model";
import { and, objectId, sql, type Sql, text } from "../../compiler/sql";
import type { Vault } from "../../compiler/vault";
import { type Cell, type Connection, records } from "../../syntax/connection";
import { UsageError } from "../errors";
import { lookUp, lookUpPart } from "../lookup";
import { loadedTables } from "../vault-parts";

export interface Filter {
  readonly source?: string;
  readonly target?: string;
  readonly reason?: string;
}

export interface QuarantinedRow {
  readonly target: string;
  readonly source: string;
  readonly reason: string;
  readonly appliedAt: Cell;
  readonly quarantinedAt: Cell;
  readonly row: Readonly<Record<string, Cell>>;
}

export interface Tally {
  readonly target: string;
  readonly source: string;
  readonly reason: string;
  readonly rows: number;
}

export function totalRows(tallies: readonly Tally[]): number {
  return tallies.reduce((sum, { rows }) => sum + rows, 0);
}

const REASONS: readonly BadRowReason[] = ["NULL_KEY", "NULL_APPLIED", "FUTURE_APPLIED", "CONFLICT", "MISSING_PARENT"];

/** A reason may name a check after a colon. That may have left the model while its rows wait, so any name will do. */
function knownReason(given: string): string {
  const reason = given.toUpperCase();
  if (REASONS.some((known) => known === reason) || reason.includes(":")) return reason;
  throw new UsageError(`"${given}" is no reason. Use ${REASONS.join(", ")}, or ${CHECK_PREFIX}NAME.`);
}

/** The part of `DV_QUARANTINE` that a filter selects. */
export class Quarantine {
  readonly table: Sql;
  readonly selected: Sql;
  /** What to say if it has no row. */
  readonly whenEmpty: string;

  constructor(
    vault: Vault,
    readonly filter: Filter,
  ) {
    const { source, target, reason } = filter;
    const targets = loadedTables(vault).map(({ table }) => table);
    this.table = objectId(inUtilities(vault.settings, QUARANTINE));
    this.selected = and([
      sql`TRUE`,
      source !== undefined && sql`SOURCE = ${text(lookUpPart("source", source, vault.sources).name)}`,
      target !== undefined && sql`TARGET = ${text(lookUp("table", target, targets, (name) => [name]))}`,
      reason !== undefined && sql`REASON = ${text(knownReason(reason))}`,
    ]);
    this.whenEmpty = `No ${(source ?? target ?? reason) === undefined ? "" : "such "}row is in quarantine.`;
  }

  async tally(connection: Connection): Promise<Tally[]> {
    const query = sql`
      SELECT TARGET, SOURCE, REASON, COUNT(*) FROM ${this.table} WHERE ${this.selected}
      GROUP BY TARGET, SOURCE, REASON ORDER BY TARGET, SOURCE, REASON`;
    const { rows } = await connection.execute(String(query));
    return rows.map(([target, source, reason, amount]) => ({
      target: target ?? "",
      source: source ?? "",
      reason: reason ?? "",
      rows: Number(amount),
    }));
  }

  async rows(connection: Connection, limit?: number): Promise<QuarantinedRow[]> {
    const query = sql`
      SELECT TARGET, SOURCE, REASON, APPLIED_TIMESTAMP, LOAD_TIMESTAMP, ROW_DATA FROM ${this.table}
      WHERE ${this.selected} ORDER BY TARGET, SOURCE, LOAD_TIMESTAMP, APPLIED_TIMESTAMP, ROW_HASH
      ${limit !== undefined && sql`LIMIT ${limit}`}`;
    return records(await connection.execute(String(query))).map((row) => ({
      target: row.TARGET ?? "",
      source: row.SOURCE ?? "",
      reason: row.REASON ?? "",
      appliedAt: row.APPLIED_TIMESTAMP ?? null,
      quarantinedAt: row.LOAD_TIMESTAMP ?? null,
      row: JSON.parse(row.ROW_DATA ?? "{}") as Record<string, Cell>,
    }));
  }
}
