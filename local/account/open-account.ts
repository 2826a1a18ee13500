import { mkdirSync, realpathSync } from "node:fs";
import pLimit from "p-limit";
import { AccountFile } from "./account-file";
import type { Catalog } from "./catalog";
import { doesNotExist } from "./errors";
import type { Account, Session, SessionOptions } from "./extension";
import { MemoryHistory, StoredHistory, type History } from "./history";
import { Lease, type Patience } from "./lease";
import { Locks } from "./locks";
import { OFFSET, type Offset, type Stream } from "./objects";
import { QueryLog } from "./query-log";
import type { Registry } from "./registry";
import { LocalSession } from "./session";
import { Store } from "./store";

export interface StatementEvent {
  readonly sql: string;
  readonly session: Session;
}

export interface Observer {
  /** The statement waits for this, and fails with whatever it throws. */
  beforeStatement?(event: StatementEvent): void | Promise<void>;
  /** Each statement that a session sends to DuckDB. */
  translated?(sql: string): void;
}

/** File locks belong to a process and would not keep two engines in it apart, so they share one. */
const openDirectories = new Map<string, { account: Promise<OpenAccount>; users: number; closing?: Promise<void> }>();

/** What the sessions of one account share within a process. */
export class OpenAccount implements Account {
  readonly history: History;
  readonly queries: QueryLog;
  readonly locks = new Locks();
  /** By table, an id drawn when a write to it last committed. */
  readonly lastWrites = new Map<number, number>();
  readonly sessions = new Set<LocalSession>();
  /** Runs DDL one statement at a time. */
  readonly alone = pLimit(1);
  private readonly lease: Lease | undefined;
  private readonly observers = new Set<Observer>();
  private clockShift = 0;
  private closed = false;

  private constructor(
    readonly store: Store,
    readonly registry: Registry,
    readonly directory?: string,
    patience: Patience = {},
  ) {
    this.queries = new QueryLog(directory);
    this.lease =
      directory === undefined
        ? undefined
        : new Lease(directory, new AccountFile(directory, store, this.queries), patience);
    this.history = directory === undefined ? new MemoryHistory() : new StoredHistory(store, this);
  }

  static async inMemory(registry: Registry, threads?: number): Promise<OpenAccount> {
    return new OpenAccount(await Store.inMemory(threads), registry);
  }

  static async at(given: string, patience: Patience, registry: Registry): Promise<OpenAccount> {
    mkdirSync(given, { recursive: true });
    const directory = realpathSync(given);
    await openDirectories.get(directory)?.closing;
    const entry = openDirectories.get(directory) ?? {
      account: Store.forFile().then((store) => new OpenAccount(store, registry, directory, patience)),
      users: 0,
    };
    entry.users++;
    openDirectories.set(directory, entry);
    return entry.account;
  }

  get catalog(): Catalog {
    return this.store.catalog;
  }

  now(): number {
    return Date.now() + this.clockShift;
  }

  advanceClock(milliseconds: number): void {
    this.clockShift += milliseconds;
  }

  openSession(options: SessionOptions): LocalSession {
    const session = new LocalSession(this, options);
    this.sessions.add(session);
    return session;
  }

  async acquire(): Promise<void> {
    if (this.closed) throw new Error("The local account is closed.");
    await this.lease?.acquire();
  }

  release(): void {
    this.lease?.release();
  }

  async hold<T>(work: () => Promise<T>): Promise<T> {
    await this.acquire();
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  offsetOf(stream: Stream): Offset {
    const offset = this.catalog.get(OFFSET, [String(stream.id)]);
    if (!offset) throw doesNotExist("STREAM", stream.path);
    return offset;
  }

  observe(observer: Observer): () => void {
    this.observers.add(observer);
    return () => void this.observers.delete(observer);
  }

  async beforeStatement(event: StatementEvent): Promise<void> {
    for (const observer of this.observers) await observer.beforeStatement?.(event);
  }

  announce(sql: string): void {
    for (const observer of this.observers) observer.translated?.(sql);
  }

  async close(): Promise<void> {
    const { directory } = this;
    const entry = directory === undefined ? undefined : openDirectories.get(directory);
    if (!entry || directory === undefined) return this.shutDown();
    if (--entry.users > 0) return;
    entry.closing = this.shutDown().finally(() => openDirectories.delete(directory));
    return entry.closing;
  }

  private async shutDown(): Promise<void> {
    try {
      for (const extension of this.registry.extensions) await extension.close?.(this);
      await Promise.all([...this.sessions].map((session) => session.close()));
      this.closed = true;
      await this.lease?.letGo();
    } finally {
      this.store.close();
    }
  }
}
