import type { Connection } from "../syntax/connection";
import type { Account, SessionOptions } from "./account/extension";
import { OpenAccount, type Observer } from "./account/open-account";
import type { Patience } from "./account/lease";
import { REGISTRY } from "./extensions";

export type { SessionOptions } from "./account/extension";
export type { Observer, StatementEvent } from "./account/open-account";
export { DEFAULT_WAREHOUSE } from "./account/objects";

/** A strict stand-in for a Snowflake account, on DuckDB. */
export class LocalAccount {
  private closed = false;

  private constructor(private readonly opened: OpenAccount) {}

  /** The account kept in a directory, which is made if need be. Any number of processes may open it: they take turns. */
  static async open(directory: string, patience: Patience = {}): Promise<LocalAccount> {
    return new LocalAccount(await OpenAccount.at(directory, patience, REGISTRY));
  }

  /** By default a statement may use every core. */
  static async inMemory({ threads }: { threads?: number } = {}): Promise<LocalAccount> {
    return new LocalAccount(await OpenAccount.inMemory(REGISTRY, threads));
  }

  /** The account as its extensions see it. */
  get core(): Account {
    return this.opened;
  }

  /** A new session. Sessions run side by side; the statements of one run in order. */
  connect(options: SessionOptions = {}): Connection {
    return this.opened.openSession(options);
  }

  /** Watches every session's statements, those in blocks and tasks too. Returns the function that stops watching. */
  observe(observer: Observer): () => void {
    return this.opened.observe(observer);
  }

  /** Moves the account's clock forward, for as long as it stays open. */
  advanceClock(milliseconds: number): void {
    this.opened.advanceClock(milliseconds);
  }

  /** Ends background work and every session, and lets go of the file. */
  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await this.opened.close();
  }
}
