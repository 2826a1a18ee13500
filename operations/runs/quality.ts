// What a deployed vault says of its sources' `checks` and `freshness`.
import { RECONCILIATION } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import { freshnessQuery, limitText, watchedSources } from "../../compiler/quality/freshness";
import { CHECK_PREFIX } from "../../compiler/quality/model";
import { objectId, sql, text } from "../../compiler/sql";
import type { RowCheck, Vault } from "../../compiler/vault";
import { type Connection, records } from "../../syntax/connection";

/** A rule, in the last load that put rows to it. */
export interface CheckStatus {
  readonly source: string;
  /** Such as `CHECK:POSITIVE`. */
  readonly check: string;
  readonly onFail: RowCheck["onFail"];
  /** Null until a load has read rows. */
  readonly loadTimestamp: string | null;
  readonly checked: number;
  readonly broken: number;
}

export interface FreshnessStatus {
  readonly source: string;
  readonly state: "fresh" | "warn" | "fail";
  /** The load time of the last load that brought rows. Null until one has. */
  readonly loadTimestamp: string | null;
  /** Since that load, or else since the source was deployed. Null if it is not. */
  readonly ageSeconds: number | null;
  /** The limits, such as `6 hours`. */
  readonly warn: string | null;
  readonly fail: string | null;
}

/** Each table of a source counts the same rows, so the counts are of one table and not summed. */
export async function readChecks(connection: Connection, { settings, sources }: Vault): Promise<CheckStatus[]> {
  if (sources.every(({ checks }) => checks.length === 0)) return [];
  const query = sql`
    SELECT * FROM ${objectId(inUtilities(settings, RECONCILIATION))}
    WHERE STARTSWITH(CHECK_NAME, ${text(CHECK_PREFIX)})
    QUALIFY ROW_NUMBER() OVER (
      PARTITION BY SOURCE, CHECK_NAME ORDER BY LOAD_TIMESTAMP DESC, ROWS_FOUND DESC, ROWS_CHECKED) = 1`;
  const rows = records(await connection.execute(String(query)));
  return sources.flatMap(({ name, checks }) =>
    checks.map(({ code, onFail }) => {
      const row = rows.find(({ SOURCE, CHECK_NAME }) => SOURCE === name && CHECK_NAME === code);
      const [checked, broken] = [Number(row?.ROWS_CHECKED ?? 0), Number(row?.ROWS_FOUND ?? 0)];
      return { source: name, check: code, onFail, loadTimestamp: row?.LOAD_TIMESTAMP ?? null, checked, broken };
    }),
  );
}

export async function readFreshness(connection: Connection, vault: Vault): Promise<FreshnessStatus[]> {
  const sources = watchedSources(vault);
  if (sources.length === 0) return [];
  const rows = records(await connection.execute(String(freshnessQuery(vault))));
  const limit = (seconds: number | undefined): string | null => (seconds === undefined ? null : limitText(seconds));
  return sources.map(({ name, freshness }) => {
    const row = rows.find(({ SOURCE }) => SOURCE === name);
    return {
      source: name,
      state: row?.STATE as FreshnessStatus["state"],
      loadTimestamp: row?.LOADED_AT ?? null,
      ageSeconds: row?.AGE ? Number(row.AGE) : null,
      warn: limit(freshness?.warn),
      fail: limit(freshness?.fail),
    };
  });
}
