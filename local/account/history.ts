import type { DuckDBValue } from "@duckdb/node-api";

export const HISTORY_TABLE =
  "CREATE TABLE account.history (log VARCHAR, key VARCHAR, time BIGINT, body VARCHAR, seq BIGINT)";

export interface HistoryEntry<T> {
  /** A later entry with the same key replaces this one. */
  readonly key: string;
  /** What `read` filters by, in milliseconds since 1970. */
  readonly time: number;
  readonly body: T;
}

interface Store {
  /** Runs on the account's own connection, outside any session's transaction. */
  query(sql: string, values: DuckDBValue[]): Promise<DuckDBValue[][]>;
  nextId(): number;
}

/** Named logs of JSON rows that outlive the process, such as task runs. They are read only on demand. */
export class History {
  constructor(private readonly store: Store) {}

  async write<T>(log: string, entries: readonly HistoryEntry<T>[]): Promise<void> {
    if (entries.length === 0) return;
    const rows = entries.map(({ key, time, body }) => ({
      key,
      time: Math.trunc(time),
      body: JSON.stringify(body),
      seq: this.store.nextId(),
    }));
    const shape = '[{"key": "VARCHAR", "time": "BIGINT", "body": "VARCHAR", "seq": "BIGINT"}]';
    await this.store.query(
      `INSERT INTO account.history SELECT $1, unnest(from_json($2, '${shape}'), recursive := true)`,
      [log, JSON.stringify(rows)],
    );
  }

  /** In the order in which their keys were first written. */
  async read<T>(log: string, since = 0): Promise<T[]> {
    const rows = await this.store.query(
      "SELECT arg_max(body, seq) FROM account.history WHERE log = $1 AND time >= $2 GROUP BY key ORDER BY min(seq)",
      [log, BigInt(Math.trunc(since))],
    );
    return rows.map(([body]) => JSON.parse(String(body)) as T);
  }
}
