// The load rules for one key of a satellite, written from their description and not from the SQL.

export interface Incoming {
  readonly day: number;
  readonly payload: string;
  readonly sequence?: number;
}

export interface Stored {
  readonly day: number;
  readonly payload: string;
  /** The number of the load that stored it. */
  readonly load: number;
}

export class ReferenceKey {
  readonly stored: Stored[] = [];
  readonly conflicts = new Set<number>();
  /** By day, the rows that have counted, stored or not. */
  private readonly seen = new Map<number, Incoming[]>();
  private readonly contested = new Set<string>();

  load(load: number, batch: readonly Incoming[]): void {
    const days = [...new Set(batch.map((row) => row.day))].sort((a, b) => a - b);
    const rowsOf = (day: number): Incoming[] => batch.filter((row) => row.day === day);
    const news = days.flatMap((day) => this.newRow(day, rowsOf(day)) ?? []);
    for (const row of news) this.seen.set(row.day, [...(this.seen.get(row.day) ?? []), row]);
    // Rows that are read again take part only after a new one.
    for (const day of days.filter((some) => news.some((row) => row.day <= some))) {
      const payload = this.seenFor(day).at(-1);
      const isStaged = rowsOf(day).some((row) => row.payload === payload);
      if (payload !== undefined && isStaged && payload !== this.on(day)) this.stored.push({ day, payload, load });
    }
  }

  /** What was true on a day: the latest load of the latest instant up to it. */
  on(day: number): string | undefined {
    return this.stored
      .filter((row) => row.day <= day)
      .sort((a, b) => a.day - b.day || a.load - b.load)
      .at(-1)?.payload;
  }

  /** The history without its corrected rows. */
  timeline(): [number, string][] {
    return [...new Set(this.stored.map(({ day }) => day))].sort((a, b) => a - b).map((day) => [day, this.on(day)!]);
  }

  seenFor(day: number): string[] {
    return (this.seen.get(day) ?? []).map(({ payload }) => payload);
  }

  private newRow(day: number, rows: readonly Incoming[]): Incoming | undefined {
    if (rows[0]!.sequence !== undefined) {
      const greatest = rows.reduce((a, b) => (b.sequence! > a.sequence! ? b : a));
      return greatest.sequence! > (this.seen.get(day)?.at(-1)?.sequence ?? -Infinity) ? greatest : undefined;
    }
    const payloads = [...new Set(rows.map(({ payload }) => payload))];
    const isSeen = (payload: string): boolean => this.seenFor(day).includes(payload);
    const wasContested = (payload: string): boolean => this.contested.has(`${day} ${payload}`);
    const hasWinner = payloads.some((payload) => isSeen(payload) && wasContested(payload));
    const fresh = payloads.filter((payload) => !isSeen(payload) && !(hasWinner && wasContested(payload)));
    if (fresh.length < 2) return rows.find(({ payload }) => payload === fresh[0]);
    this.conflicts.add(day);
    for (const payload of fresh) this.contested.add(`${day} ${payload}`);
    return undefined;
  }
}
