import type { Connection } from "../syntax/connection";
import type { Account, SessionOptions } from "./account/extension";
import type { Observer, OpenAccount } from "./account/open-account";
import type { Patience } from "./account/lease";
import type { Scheduler } from "./tasks";

const loadEngine = (): Promise<[typeof import("./account/open-account"), typeof import("./extensions")]> =>
  Promise.all([import("./account/open-account"), import("./extensions")]);

/** A strict stand-in for a Snowflake account, on DuckDB. */
export class LocalAccount {
  private closed = false;

  private constructor(private readonly opened: OpenAccount) {}

  /** The account kept in a directory, which is made if need be. Any number of processes may open it: they take turns. */
  static async open(directory: string, patience: Patience = {}): Promise<LocalAccount> {
    const [{ OpenAccount }, { REGISTRY }] = await loadEngine();
    return new LocalAccount(await OpenAccount.at(directory, patience, REGISTRY));
  }

  /** By default a statement may use every core. */
  static async inMemory({ threads }: { threads?: number } = {}): Promise<LocalAccount> {
    const [{ OpenAccount }, { REGISTRY }] = await loadEngine();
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

  /** Runs the tasks that are due whenever it is asked to, as Snowflake does by itself. */
  async scheduler(): Promise<Scheduler> {
    return new (await import("./tasks")).Scheduler(this.opened);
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
