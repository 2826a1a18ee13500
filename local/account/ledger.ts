/** The transactions that had committed at one moment: all up to `last`, but for those still `open`. */
export interface Snapshot {
  readonly last: number;
  readonly open: readonly number[];
}

/** A committed transaction wrote a table whose changes are tracked. */
export type TrackedWrite = readonly [table: number, transaction: number];

function sees({ last, open }: Snapshot, transaction: number): boolean {
  return transaction <= last && !open.includes(transaction);
}

/** DuckDB's test of whether the snapshot sees the transaction in a column. */
export function seesSql({ last, open }: Snapshot, column: string): string {
  return open.length === 0
    ? `${column} <= ${last}`
    : `(${column} <= ${last} AND ${column} NOT IN (${open.join(", ")}))`;
}

/** Its opposite. The bound comes first and alone, so that DuckDB skips the row groups of older transactions. */
export function missesSql(snapshot: Snapshot, column: string): string {
  return `${column} >= ${Math.min(snapshot.last + 1, ...snapshot.open)} AND NOT ${seesSql(snapshot, column)}`;
}

/** Hands out ids, and knows which transactions changed which tracked tables. */
export class Ledger {
  private last = 0;
  private readonly open = new Set<number>();
  private changes = new Map<number, number[]>();

  nextId(): number {
    return ++this.last;
  }

  begin(): number {
    const transaction = this.nextId();
    this.open.add(transaction);
    return transaction;
  }

  /** After a rollback, no table was changed. */
  end(transaction: number, changedTables: Iterable<number>): void {
    for (const table of changedTables) this.record(table, transaction);
    this.open.delete(transaction);
  }

  snapshot(): Snapshot {
    return { last: this.last, open: [...this.open] };
  }

  changedSince(snapshot: Snapshot, table: number): boolean {
    return this.changes.get(table)?.findLast((transaction) => !sees(snapshot, transaction)) !== undefined;
  }

  restore(lastId: number, changes: readonly TrackedWrite[]): void {
    this.last = Math.max(this.last, lastId);
    this.changes = new Map();
    for (const [table, transaction] of changes) this.record(table, transaction);
  }

  private record(table: number, transaction: number): void {
    const transactions = this.changes.get(table) ?? [];
    transactions.push(transaction);
    this.changes.set(table, transactions);
  }
}
