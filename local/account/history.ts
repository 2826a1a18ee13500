import { text } from "../../common/duckdb-sql";
import type { Account } from "./extension";
import type { Store } from "./store";

export const HISTORY_TABLE =
  "CREATE TABLE account.history (log VARCHAR, key VARCHAR, time BIGINT, body VARCHAR, seq BIGINT)";

export interface HistoryEntry<T> {
  /** A later entry with the same key replaces this one. */
  readonly key: string;
  /** What `read` filters by, in milliseconds since 1970. */
  readonly time: number;
  readonly body: T;
}

/** Named logs of JSON rows, such as task runs. */
export interface History {
  write<T>(log: string, entries: readonly HistoryEntry<T>[]): Promise<void>;
  /** In the order in which their keys were first written. */
  read<T>(log: string, since?: number): Promise<T[]>;
}

/** It outlives the process, and is read only on demand. */
export class StoredHistory implements History {
  constructor(
    private readonly store: Store,
    private readonly account: Pick<Account, "hold">,
  ) {}

  async write<T>(log: string, entries: readonly HistoryEntry<T>[]): Promise<void> {
    if (entries.length === 0) return;
    const row = ({ key, time, body }: HistoryEntry<T>): string =>
      `(${text(log)}, ${text(key)}, ${Math.trunc(time)}, ${text(JSON.stringify(body))}, ${this.store.nextId()})`;
    await this.account.hold(() => this.store.query(`INSERT INTO account.history VALUES ${entries.map(row).join()}`));
  }

  async read<T>(log: string, since = 0): Promise<T[]> {
    const wanted = `log = ${text(log)} AND time >= ${Math.trunc(since)}`;
    const rows = await this.account.hold(() =>
      this.store.query(`SELECT arg_max(body, seq) FROM account.history WHERE ${wanted} GROUP BY key ORDER BY min(seq)`),
    );
    return rows.map(([body]) => JSON.parse(String(body)) as T);
  }
}

export class MemoryHistory implements History {
  private readonly logs = new Map<string, Map<string, HistoryEntry<unknown>>>();

  async write<T>(log: string, entries: readonly HistoryEntry<T>[]): Promise<void> {
    const byKey = this.logs.get(log) ?? new Map<string, HistoryEntry<unknown>>();
    for (const entry of entries) byKey.set(entry.key, entry);
    this.logs.set(log, byKey);
  }

  async read<T>(log: string, since = 0): Promise<T[]> {
    const entries = [...(this.logs.get(log)?.values() ?? [])];
    return entries.filter(({ time }) => time >= since).map(({ body }) => body as T);
  }
}
