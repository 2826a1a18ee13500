/** An account on disk. Its catalog is a log that is only appended to, so transactions never conflict over it. */
import { randomUUID } from "node:crypto";
import { existsSync, linkSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "../../common/duckdb-sql";
import { Catalog, keyOf, type CatalogChange, type CatalogObject } from "./catalog";
import { HISTORY_TABLE } from "./history";
import type { Lockable } from "./lease";
import type { Ledger, TrackedWrite } from "./ledger";
import { firstObjects } from "./objects";
import type { QueryLog } from "./query-log";
import { ROW_IDS } from "./storage";
import type { Store } from "./store";

const FORMAT_VERSION = 1;
/**
 * Most tables of a sandbox are tiny, and each takes whole blocks. But DuckDB searches all blocks of metadata for each
 * 64th of one that it writes, so a quarter of this size makes that search 16 times as long.
 */
const BLOCK_BYTES = 65_536;
/** Past this many more outdated entries than current ones, the log is compacted. */
const OUTDATED_ALLOWED = 1000;

export function logStatements(
  ledger: Ledger,
  { put = [], remove = [] }: CatalogChange,
  writes: readonly TrackedWrite[] = [],
): string[] {
  const insert = (table: string, rows: readonly string[]): string[] =>
    rows.length === 0 ? [] : [`INSERT INTO account.${table} VALUES ${rows.join(", ")}`];
  const entry = ({ kind, path }: CatalogObject, body: string): string =>
    `(${ledger.nextId()}, ${text(JSON.stringify(keyOf([kind, ...path])))}, ${body})`;
  const entries = [
    ...remove.map((object) => entry(object, "NULL")),
    ...put.map((object) => entry(object, text(JSON.stringify(object)))),
  ];
  const changes = writes.map(([table, transaction]) => `(${table}, ${transaction})`);
  return [...insert("changes", changes), ...insert("catalog", entries)];
}

/** While it is locked, it is attached to the store's engine as `account`, and the store's catalog is current. */
export class AccountFile implements Lockable {
  private readonly path: string;
  /** How the file looked when we let go of it. While it looks the same, the catalog in memory is current. */
  private lastSeen: string | undefined;

  constructor(
    directory: string,
    private readonly store: Store,
    private readonly queries: QueryLog,
  ) {
    this.path = join(directory, "account.duckdb");
  }

  async lock(): Promise<void> {
    if (!existsSync(this.path)) await this.create();
    await this.attach(this.path);
    try {
      if (this.appearance() !== this.lastSeen) await this.load();
    } catch (error) {
      await this.store.query("DETACH account");
      throw error;
    }
  }

  async unlock(): Promise<void> {
    this.queries.save();
    // Look while the file is still ours: a moment after the detach, it may be another's.
    await this.store.query("CHECKPOINT account");
    this.lastSeen = this.appearance();
    await this.store.query("DETACH account");
  }

  private appearance(): string {
    const { ino, size, mtimeNs } = statSync(this.path, { bigint: true });
    return [ino, size, mtimeNs, statSync(`${this.path}.wal`, { throwIfNoEntry: false })?.size ?? 0].join();
  }

  private async attach(path: string, options = ""): Promise<void> {
    try {
      await this.store.query(`ATTACH ${text(path)} AS account ${options}`);
    } catch (error) {
      if (!/not a valid DuckDB|Corrupt|Could not read/i.test(String(error))) throw error;
      throw new Error(`${path} is damaged, or is not a local account. Restore it, or delete it to start afresh.`);
    }
  }

  /** The file appears whole or not at all, even if two processes make it at once or one is killed. */
  private async create(): Promise<void> {
    const { store } = this;
    const draft = `${this.path}.${randomUUID()}`;
    await this.attach(draft, `(BLOCK_SIZE ${BLOCK_BYTES})`);
    const statements = [
      `CREATE TABLE account.format AS SELECT ${FORMAT_VERSION} AS version`,
      "CREATE TABLE account.catalog (seq BIGINT, key VARCHAR, body VARCHAR)",
      "CREATE TABLE account.changes (table_id BIGINT, tx BIGINT)",
      ROW_IDS,
      HISTORY_TABLE,
      ...logStatements(store.ledger, { put: firstObjects(() => store.nextId(), Date.now()) }),
    ];
    await store.query(`BEGIN; ${statements.join("; ")}; COMMIT; DETACH account`);
    try {
      linkSync(draft, this.path);
    } catch (error) {
      if (!existsSync(this.path)) throw error;
    } finally {
      rmSync(draft);
    }
  }

  private async load(): Promise<void> {
    const { store } = this;
    const version = Number((await store.query("SELECT version FROM account.format"))[0]?.[0]);
    if (version > FORMAT_VERSION) {
      throw new Error(
        `${this.path} has format version ${version}, and this release reads up to ${FORMAT_VERSION}. Upgrade pulumi-data-vault.`,
      );
    }
    const latest = "SELECT max(seq) FROM account.catalog GROUP BY key";
    const bodies = await store.query(`SELECT body FROM account.catalog WHERE body IS NOT NULL AND seq IN (${latest})`);
    const changes = await store.query("SELECT table_id, tx FROM account.changes ORDER BY tx");
    const [[lastId, outdated] = []] = await store.query(
      `SELECT greatest(max(seq), (SELECT max(seq) FROM account.history), (SELECT max(tx) FROM account.changes)),
         count(*) - count(DISTINCT key) FROM account.catalog`,
    );
    if (Number(outdated) > bodies.length + OUTDATED_ALLOWED) {
      await store.query(`DELETE FROM account.catalog WHERE seq NOT IN (${latest})`);
    }
    store.catalog = new Catalog();
    store.catalog.apply({ put: bodies.map(([body]) => JSON.parse(String(body)) as CatalogObject) });
    store.ledger.restore(
      Number(lastId),
      changes.map(([table, transaction]) => [Number(table), Number(transaction)]),
    );
  }
}
