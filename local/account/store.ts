import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance, type DuckDBConnection, type DuckDBValue } from "@duckdb/node-api";
import pLimit from "p-limit";
import { prepareDatabase } from "../values";
import { logStatements } from "./account-file";
import { Catalog, type CatalogChange } from "./catalog";
import { Ledger, type TrackedWrite } from "./ledger";
import { firstObjects } from "./objects";
import { send } from "./send";
import { ROW_IDS } from "./storage";

/**
 * An account's catalog, and the DuckDB engine that has its rows. The engine lives in memory, and an account's file is
 * only attached to it. So sessions and their temporary tables outlast a lease.
 */
export class Store {
  catalog = new Catalog();
  readonly ledger = new Ledger();
  private readonly inOrder = pLimit(1);

  private constructor(
    readonly engine: DuckDBInstance,
    private readonly connection: DuckDBConnection,
    private readonly hasFile: boolean,
  ) {}

  /** It is empty until an `AccountFile` is locked. */
  static async forFile(): Promise<Store> {
    const store = await Store.open(true);
    // Trying this method costs a millisecond for each text column of each changed table, at every checkpoint.
    await store.query("SET disabled_compression_methods = 'fsst'");
    return store;
  }

  static async inMemory(threads?: number): Promise<Store> {
    const store = await Store.open(false, threads);
    await store.query(`ATTACH ':memory:' AS account; ${ROW_IDS}`);
    store.catalog.apply({ put: firstObjects(() => store.nextId(), Date.now()) });
    return store;
  }

  private static async open(hasFile: boolean, threads?: number): Promise<Store> {
    const engine = await DuckDBInstance.create(":memory:", {
      autoinstall_known_extensions: "false",
      ...(threads !== undefined && { threads: String(threads) }),
      temp_directory: join(tmpdir(), `dv-spill-${randomUUID()}`),
    });
    const connection = await engine.connect();
    await prepareDatabase(connection);
    return new Store(engine, connection, hasFile);
  }

  close(): void {
    this.connection.closeSync();
    this.engine.closeSync();
  }

  nextId(): number {
    return this.ledger.nextId();
  }

  /** Runs on the account's own connection, outside any session's transaction. */
  query(sql: string): Promise<DuckDBValue[][]> {
    return this.inOrder(async () => (await send(this.connection, sql)).rows);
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

  /** The statements that make a change outlast this process. Without a file there are none. */
  record(change: CatalogChange, writes: readonly TrackedWrite[] = []): string[] {
    return this.hasFile ? logStatements(this.ledger, change, writes) : [];
  }
}
