import type { DuckDBConnection, DuckDBValue } from "@duckdb/node-api";
import { SqlError } from "../../syntax/connection";
import { toSqlError } from "../values";
import type { OpenAccount } from "./open-account";

export interface Reply {
  readonly rows: DuckDBValue[][];
  readonly rowsChanged: number;
}

/**
 * A session's connection to DuckDB. There a failed statement ends the transaction; on Snowflake it undoes only itself.
 * So the writes of finished statements are kept, and done again if the transaction goes on after a failure.
 */
export class Channel {
  private connection: Promise<DuckDBConnection> | undefined;
  private begun = false;
  private journal: { readonly sql: string; readonly rowsChanged: number }[] = [];
  /** How much of the journal belongs to statements that have finished. */
  private settled = 0;

  constructor(
    private readonly account: OpenAccount,
    private readonly signal: () => AbortSignal,
  ) {}

  /** Whether DuckDB has a transaction open, and so shows tables as they were at its start. */
  get isPinned(): boolean {
    return this.begun;
  }

  /** Joins the transaction if there is one, and otherwise stands alone. */
  async run(sql: string): Promise<Reply> {
    this.signal().throwIfAborted();
    if (this.journal.length > 0) await this.begin();
    this.account.announce(sql);
    try {
      return await this.send(sql);
    } catch (error) {
      await this.undoStatement();
      throw error;
    }
  }

  /** Writes in the transaction, which this begins if need be. */
  async write(sql: string): Promise<Reply> {
    await this.begin();
    const reply = await this.run(sql);
    this.journal.push({ sql, rowsChanged: reply.rowsChanged });
    return reply;
  }

  settleStatement(): void {
    this.settled = this.journal.length;
  }

  async undoStatement(): Promise<void> {
    this.journal.length = this.settled;
    if (!this.begun) return;
    this.begun = false;
    await this.send("ROLLBACK");
  }

  async commit(): Promise<void> {
    if (this.journal.length === 0) return this.rollback();
    await this.begin();
    this.begun = false;
    this.journal = [];
    this.settled = 0;
    await this.send("COMMIT");
  }

  rollback(): Promise<void> {
    this.settled = 0;
    return this.undoStatement();
  }

  interrupt(): void {
    void this.connection?.then((connection) => connection.interrupt());
  }

  async close(): Promise<void> {
    (await this.connection)?.closeSync();
    this.connection = undefined;
  }

  private async begin(): Promise<void> {
    if (this.begun) return;
    await this.send("BEGIN");
    this.begun = true;
    for (const { sql, rowsChanged } of this.journal) {
      const again = await this.send(sql).catch(() => undefined);
      if (again?.rowsChanged === rowsChanged) continue;
      this.begun = false;
      await this.send("ROLLBACK");
      const message = "The local target cannot go on with this transaction: another session changed what it had read.";
      throw new SqlError(`${message} Roll it back.`, "000603", "25000");
    }
  }

  private async send(sql: string): Promise<Reply> {
    const connection = await (this.connection ??= this.account.store.engine.connect());
    try {
      const reader = await connection.runAndReadAll(sql);
      return { rows: reader.getRows(), rowsChanged: reader.rowsChanged };
    } catch (error) {
      this.signal().throwIfAborted();
      throw toSqlError((error as Error).message);
    }
  }
}
