import { randomUUID } from "node:crypto";
import { existsSync, linkSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance, type DuckDBConnection, type DuckDBValue } from "@duckdb/node-api";
import pLimit from "p-limit";
import { prepareDatabase } from "../values";
import { Catalog, keyOf, type CatalogChange, type CatalogObject } from "./catalog";
import { HISTORY_TABLE } from "./history";
import type { Lockable } from "./lease";
import { Ledger } from "./ledger";
import { firstObjects } from "./objects";

const FORMAT_VERSION = 1;
const IN_MEMORY = ":memory:";

export function duckText(text: string): string {
  return `'${text.replaceAll("'", "''").replaceAll("\0", "' || chr(0) || '")}'`;
}

/**
 * The account's file, attached to an engine that lives in memory. So sessions and their temporary tables outlast a
 * lease. The catalog is a log that is only appended to, so concurrent transactions never conflict over it.
 */
export class Store implements Lockable {
  catalog = new Catalog();
  readonly ledger = new Ledger();
  private readonly inOrder = pLimit(1);
  /** How the file looked when we let go of it. While it looks the same, the catalog in memory is current. */
  private lastSeen: string | undefined;

  private constructor(
    readonly engine: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    private readonly file: string | undefined,
  ) {}

  static async open(directory: string | undefined): Promise<Store> {
    const engine = await DuckDBInstance.create(IN_MEMORY, {
      autoinstall_known_extensions: "false",
      temp_directory: join(tmpdir(), `dv-spill-${randomUUID()}`),
    });
    const connection = await engine.connect();
    await prepareDatabase(connection);
    const store = new Store(engine, connection, directory && join(directory, "account.duckdb"));
    if (store.file === undefined) await store.create(IN_MEMORY).then(() => store.load());
    return store;
  }

  async lock(): Promise<void> {
    const { file } = this;
    if (file === undefined) return;
    if (!existsSync(file)) await this.createFile(file);
    await this.attach(file);
    try {
      if (appearance(file) !== this.lastSeen) await this.load();
    } catch (error) {
      await this.query("DETACH account");
      throw error;
    }
  }

  async unlock(): Promise<void> {
    if (this.file === undefined) return;
    // Look while the file is still ours: a moment after the detach, it may be another's.
    await this.query("CHECKPOINT account");
    this.lastSeen = appearance(this.file);
    await this.query("DETACH account");
  }

  close(): void {
    this.connection.closeSync();
    this.engine.closeSync();
  }

  nextId(): number {
    return this.ledger.nextId();
  }

  query(sql: string, values?: DuckDBValue[]): Promise<DuckDBValue[][]> {
    return this.inOrder(async () => (await this.connection.runAndReadAll(sql, values)).getRows());
  }

  async save(change: CatalogChange): Promise<void> {
    const undo = this.catalog.apply(change);
    try {
      for (const sql of this.record(change)) await this.query(sql);
    } catch (error) {
      this.catalog.apply(undo);
      throw error;
    }
  }

  /** The statement that makes a change last, unless it is empty. */
  record({ put = [], remove = [] }: CatalogChange): string[] {
    const row = ({ kind, path }: CatalogObject, body: string): string =>
      `(${this.nextId()}, ${duckText(JSON.stringify(keyOf([kind, ...path])))}, ${body})`;
    const rows = [
      ...remove.map((object) => row(object, "NULL")),
      ...put.map((object) => row(object, duckText(JSON.stringify(object)))),
    ];
    return rows.length === 0 ? [] : [`INSERT INTO account.catalog VALUES ${rows.join(", ")}`];
  }

  private async attach(file: string, options = ""): Promise<void> {
    try {
      await this.query(`ATTACH ${duckText(file)} AS account ${options}`);
    } catch (error) {
      if (!/not a valid DuckDB|Corrupt|Could not read/i.test(String(error))) throw error;
      throw new Error(`${file} is damaged, or is not a local account. Restore it, or delete it to start afresh.`);
    }
  }

  /** The file appears whole or not at all, even if two processes make it at once or one is killed. */
  private async createFile(file: string): Promise<void> {
    const draft = `${file}.${randomUUID()}`;
    await this.create(draft);
    await this.query("DETACH account");
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }

  private async create(file: string): Promise<void> {
    // Most tables of a sandbox are tiny, and each takes whole blocks.
    await this.attach(file, file === IN_MEMORY ? "" : "(BLOCK_SIZE 16384)");
    const statements = [
      `CREATE TABLE account.format AS SELECT ${FORMAT_VERSION} AS version`,
      "CREATE TABLE account.catalog (seq BIGINT, key VARCHAR, body VARCHAR)",
      "CREATE TABLE account.changes (table_id BIGINT, tx BIGINT)",
      "CREATE SEQUENCE account.row_ids",
      HISTORY_TABLE,
      ...this.record({ put: firstObjects(() => this.nextId(), Date.now()) }),
    ];
    await this.query(`BEGIN; ${statements.join("; ")}; COMMIT`);
  }

  private async load(): Promise<void> {
    const version = Number((await this.query("SELECT version FROM account.format"))[0]?.[0]);
    if (version > FORMAT_VERSION) {
      throw new Error(
        `${this.file} has format version ${version}, and this release reads up to ${FORMAT_VERSION}. Upgrade pulumi-data-vault.`,
      );
    }
    const latest = "SELECT max(seq) FROM account.catalog GROUP BY key";
    const bodies = await this.query(`SELECT body FROM account.catalog WHERE body IS NOT NULL AND seq IN (${latest})`);
    const changes = await this.query("SELECT table_id, tx FROM account.changes ORDER BY tx");
    const [[lastId, superseded] = []] = await this.query(
      `SELECT greatest(max(seq), (SELECT max(seq) FROM account.history), (SELECT max(tx) FROM account.changes)),
         count(*) - count(DISTINCT key) FROM account.catalog`,
    );
    if (Number(superseded) > bodies.length + 1000) {
      await this.query(`DELETE FROM account.catalog WHERE seq NOT IN (${latest})`);
    }
    this.catalog = new Catalog();
    this.catalog.apply({ put: bodies.map(([body]) => JSON.parse(String(body)) as CatalogObject) });
    this.ledger.restore(
      Number(lastId),
      changes.map(([table, transaction]) => [Number(table), Number(transaction)]),
    );
  }
}

function appearance(file: string): string {
  const { ino, size, mtimeNs } = statSync(file, { bigint: true });
  return [ino, size, mtimeNs, statSync(`${file}.wal`, { throwIfNoEntry: false })?.size ?? 0].join();
}
