import type { DuckDBConnection } from "@duckdb/node-api";
import { SqlError } from "../../syntax/connection";
import { toSqlError } from "../values";
import type { OpenAccount } from "./open-account";
import { send, type Reply } from "./send";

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
  run(sql: string): Promise<Reply> {
    return this.attempt(sql, this.journal.length > 0);
  }

  /** Writes in the transaction, which this begins if need be. */
  async write(sql: string): Promise<Reply> {
    const reply = await this.attempt(sql, true);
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
    // There is nothing to roll back if DuckDB refused the text that held the BEGIN, or the COMMIT itself failed.
    await send(await this.connected(), "ROLLBACK").catch((error: unknown) => {
      if (!String(error).includes("no transaction is active")) throw toSqlError(error);
    });
  }

  /** Commits, with some last writes in the same round trip. */
  async commit(last: readonly string[]): Promise<void> {
    if (this.journal.length === 0 && last.length === 0) return this.rollback();
    const standsAlone = this.journal.length === 0 && last.length === 1 && !this.begun;
    await this.attempt([...last, ...(standsAlone ? [] : ["COMMIT"])].join("; "), !standsAlone);
    this.begun = false;
    this.journal = [];
    this.settled = 0;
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

  private async attempt(sql: string, inTransaction: boolean): Promise<Reply> {
    this.signal().throwIfAborted();
    if (!this.begun && this.journal.length > 0) await this.redoJournal();
    const begin = inTransaction && !this.begun ? "BEGIN; " : "";
    this.begun ||= inTransaction;
    this.account.announce(sql);
    try {
      return await this.send(begin + sql);
    } catch (error) {
      await this.undoStatement();
      throw error;
    }
  }

  private async redoJournal(): Promise<void> {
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

  private connected(): Promise<DuckDBConnection> {
    return (this.connection ??= this.account.store.engine.connect());
  }

  private async send(sql: string): Promise<Reply> {
    try {
      return await send(await this.connected(), sql);
    } catch (error) {
      this.signal().throwIfAborted();
      throw toSqlError(error);
    }
  }
}
