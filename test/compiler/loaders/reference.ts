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
  /** False once "the row before" could be read in more than one way. Only the reread property covers such a key. */
  isDecided = true;
  private readonly greatest = new Map<number, number>();

  load(load: number, batch: readonly Incoming[]): void {
    for (const day of [...new Set(batch.map((row) => row.day))].sort((a, b) => a - b)) {
      const rows = batch.filter((row) => row.day === day);
      const payload = rows[0]!.sequence === undefined ? this.unordered(load, day, rows) : this.ordered(day, rows);
      if (payload !== undefined) this.stored.push({ day, payload, load });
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

  storedFor(day: number): string[] {
    return this.stored.filter((row) => row.day === day).map(({ payload }) => payload);
  }

  private unordered(load: number, day: number, rows: readonly Incoming[]): string | undefined {
    const known = this.storedFor(day);
    const before = this.on(day - 1);
    const payloads = [...new Set(rows.map(({ payload }) => payload))];
    let fresh = payloads.filter((payload) => !known.includes(payload));
    if (fresh.length > 0 && fresh.length < payloads.length) {
      const firstLoad = this.stored.find((row) => row.day === day)!.load;
      if (this.stored.some((row) => row.day < day && row.load > firstLoad && row.load <= load)) this.isDecided = false;
      fresh = fresh.filter((payload) => payload !== before);
      // Such a payload may have come before, and repeated a row that was corrected afterwards.
      const corrected = this.stored.filter((row) => row.day < day && row.payload !== this.on(row.day));
      if (corrected.some(({ payload }) => fresh.includes(payload))) this.isDecided = false;
    }
    if (fresh.length > 1) this.conflicts.add(day);
    return fresh.length === 1 && (known.length > 0 || fresh[0] !== before) ? fresh[0] : undefined;
  }

  private ordered(day: number, rows: readonly Incoming[]): string | undefined {
    const { payload, sequence = 0 } = rows.reduce((a, b) => (b.sequence! > a.sequence! ? b : a));
    if (sequence < (this.greatest.get(day) ?? -Infinity)) return undefined;
    this.greatest.set(day, sequence);
    return payload === this.on(day) ? undefined : payload;
  }
}
