import type { Catalog, CatalogChange, CatalogObject } from "./catalog";
import type { Channel } from "./channel";
import { displayName } from "./errors";
import { nextChange } from "./last-change";
import type { Snapshot } from "./ledger";
import { isTemporary, OFFSET, type Offset, type Stream, type Table } from "./objects";
import type { OpenAccount } from "./open-account";

/** What a statement asks of the commit. */
export interface Effects {
  readonly changed?: readonly Table[];
  readonly consumed?: readonly Stream[];
  readonly catalog?: CatalogChange;
  /** DuckDB statements that nothing waits for, and that so travel with the commit. */
  readonly sql?: readonly string[];
}

/** One transaction, explicit or of a single statement. */
export class Transaction {
  readonly id: number;
  /** Streams are read up to here, and consumed up to here. */
  readonly start: Snapshot;
  private readonly startedOn: number;
  private readonly effects: Effects[] = [];
  /** How many of the effects belong to statements that have finished. */
  private settled = 0;
  private readonly cleanups: (() => void)[] = [];
  private readonly offsets = new Map<number, Offset>();

  constructor(
    private readonly account: OpenAccount,
    private readonly channel: Channel,
    private readonly temporary: Catalog,
  ) {
    this.id = account.store.ledger.begin();
    this.start = account.store.ledger.snapshot();
    this.startedOn = account.now();
  }

  /** The offset as this transaction first saw it, so that it reads the same rows each time. */
  offsetOf(stream: Stream): Offset {
    const offset = this.offsets.get(stream.id) ?? this.account.offsetOf(stream);
    this.offsets.set(stream.id, offset);
    return offset;
  }

  async lock(table: Table, seconds: number, signal: AbortSignal): Promise<void> {
    const { locks, lastWrites } = this.account;
    await locks.acquire(this, table.id, displayName(table.path), seconds, signal);
    // Whoever wrote the table since this transaction began must be seen, or its update would be lost.
    const written = lastWrites.get(table.id) ?? 0;
    if (this.channel.isPinned && written > this.id) await this.channel.undoStatement();
  }

  record(effects: Effects): void {
    this.effects.push(effects);
  }

  /** However it ends. */
  atEnd(cleanUp: () => void): void {
    this.cleanups.push(cleanUp);
  }

  settleStatement(): void {
    this.settled = this.effects.length;
    this.channel.settleStatement();
  }

  undoStatement(): Promise<void> {
    this.effects.length = this.settled;
    return this.channel.undoStatement();
  }

  async commit(): Promise<void> {
    const { store, lastWrites } = this.account;
    const changed = this.effects.flatMap((effects) => effects.changed ?? []);
    const tracked = [...new Set(changed.filter((table) => table.trackedSince !== null).map((table) => table.id))];
    const written = new Map(changed.filter((table) => !isTemporary(table)).map((table) => [table.id, table]));
    const lastChanges = [...written.values()].map((table) =>
      nextChange(store.catalog, table, this.account.now(), store.nextId()),
    );
    const put = [...this.effects.flatMap(({ catalog }) => catalog?.put ?? []), ...this.movedOffsets(), ...lastChanges];
    const remove = this.effects.flatMap(({ catalog }) => catalog?.remove ?? []);
    const lasts = (object: CatalogObject): boolean => !isTemporary(object);
    const change = { put: put.filter(lasts), remove: remove.filter(lasts) };
    try {
      const statements = this.effects.flatMap(({ sql = [] }) => sql);
      const writes = tracked.map((table) => [table, this.id] as const);
      await this.channel.commit([...statements, ...store.record(change, writes)]);
    } catch (error) {
      await this.rollback();
      throw error;
    }
    store.catalog.apply(change);
    this.temporary.apply({ put: put.filter(isTemporary), remove: remove.filter(isTemporary) });
    for (const table of written.keys()) lastWrites.set(table, store.nextId());
    this.end(tracked);
  }

  async rollback(): Promise<void> {
    try {
      await this.channel.rollback();
    } finally {
      this.end([]);
    }
  }

  private movedOffsets(): CatalogObject[] {
    const consumed = new Set(this.effects.flatMap((effects) => effects.consumed ?? []).map(({ id }) => id));
    return [...consumed].flatMap((id): Offset[] => {
      const [read, stored] = [this.offsets.get(id), this.account.catalog.get(OFFSET, [String(id)])];
      if (!read || !stored || stored.position.last > this.start.last) return [];
      // Consuming the initial rows leaves the changes since the stream was made for the next read.
      if (read.initial) return [{ ...stored, initial: false }];
      return [{ ...stored, position: this.start, movedOn: this.startedOn }];
    });
  }

  private end(changedTables: readonly number[]): void {
    this.account.store.ledger.end(this.id, changedTables);
    this.account.locks.releaseAll(this);
    for (const cleanUp of this.cleanups.splice(0)) cleanUp();
  }
}
