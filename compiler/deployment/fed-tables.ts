// How each table goes on reading the rows that a source has already brought, once the source is edited.
import {
  NOTHING,
  REFUSED,
  UNSET,
  attributePart,
  differences,
  readingOf,
  uptakeOf,
  withChecks,
} from "../editions/reading";
import type { Reading, Uptake } from "../editions/reading";
import { columnsIn, sameMeaning } from "../editions/user-sql";
import { allTables, sourcesOf } from "../graph/dependencies";
import type { LoadedTable, Source, Vault } from "../vault";
import type { EditNotes } from "./edit-notes";
import type { Live } from "./live";
import type { LastLoad } from "./loads";
import { objectKey, vaultEntry, type FedTable } from "./manifest";
import { mapValues } from "./renames";

type Earlier = FedTable["earlier"];

export interface Circumstances {
  readonly source: Source;
  /** All that it has been called. */
  readonly names: readonly string[];
  readonly vault: Vault;
  readonly live: Live;
  /** Only of a landing table is it known that it holds no row. */
  readonly isEmpty: boolean;
  /** The number of the edition that this deployment closes, if any table needs that. */
  readonly closing: number;
  readonly notes: EditNotes;
}

const isFull = ({ extract }: Reading): boolean => extract === "'full'";
/** Whether the rows bring the time that the table files them under. */
export const isTimed = (reading: Reading): boolean =>
  reading.appliedAt !== UNSET || (isFull(reading) && reading.extractedAt !== UNSET);
const isKeyList = ({ heeds }: Uptake): boolean => heeds.length === 0;

export class FedTables {
  /** Those that the model has. */
  readonly modelled: ReadonlyMap<string, LoadedTable>;
  readonly loads: readonly LastLoad[];

  constructor(private readonly given: Circumstances) {
    const { source, vault, live } = given;
    const tables = allTables(vault)
      .filter((table) => "audit" in table)
      .filter((table) => sourcesOf(table).some(({ name }) => name === source.name));
    this.modelled = new Map(tables.filter(({ readOnly }) => !readOnly).map((table) => [table.table, table]));
    this.loads = live.loads.filter((load) => load.source === source.name);
  }

  /** Adopted rows have no log, and may be from any source. */
  hasRead(table: string): boolean {
    const { live, source } = this.given;
    const wasAdopted = live.manifest.tables.get(vaultEntry(table))?.facts.adopted ?? false;
    return this.isLoaded(table) && (wasAdopted || (live.feeders.get(table)?.has(source.name) ?? true));
  }

  /** A table or attribute that has left the model is followed too, since it may come back. */
  follow(recorded: Readonly<Record<string, FedTable>>): Record<string, FedTable> {
    const present = [...this.modelled].map(([name, table]): [string, FedTable] => {
      const old = Object.hasOwn(recorded, name) ? recorded[name] : undefined;
      const fed = old ? this.edited(name, withRenamedAttributes(old, table), table) : this.fresh(name, uptakeOf(table));
      return [name, { ...fed, earlier: this.takeOver(table) ?? fed.earlier }];
    });
    const absent = Object.entries(recorded)
      .filter(([name]) => !this.modelled.has(name))
      .map(([name, old]): [string, FedTable] => [name, this.edited(name, old)]);
    return Object.fromEntries([...present, ...absent].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  private fresh(name: string, uptake: Uptake): FedTable {
    return { uptake, reading: readingOf(this.given.source, uptake), earlier: [], since: this.succeededAt(name) };
  }

  private edited(name: string, old: FedTable, table?: LoadedTable): FedTable {
    const own = table ? uptakeOf(table) : old.uptake;
    const fresh = this.fresh(name, { ...own, attributes: { ...old.uptake.attributes, ...own.attributes } });
    const today = fresh.reading;
    const gone = table ? [] : Object.keys(old.reading).filter((part) => !(part in today));
    const changed = [...differences(old.reading, today), ...gone];
    // TRY_CAST in place of CAST must reach the earlier rows too, since one of them may be what fails.
    const respelled = (reading: Reading): Reading =>
      mapValues(reading, (text, part) => (sameMeaning(text, today[part]) ? (today[part] ?? text) : text));
    const reading = table ? { ...withChecks(old.reading, undefined), ...today } : today;
    const completed = (base: Reading): Earlier =>
      old.earlier.map((some) => ({
        ...some,
        reading: { ...respelled(some.reading), ...lacking(withChecks(base, undefined), some.reading) },
      }));

    if (changed.length === 0) return { ...fresh, reading, earlier: completed({}), since: old.since };
    const hasTakenOver = old.earlier.some((some) => some.reading.where === NOTHING.where);
    const isUnread = !this.hasRead(name) && !hasTakenOver;
    if (table && (isUnread || !isTimed(today))) this.checkReplacedColumns(old.reading, today, changed);
    if (isUnread) return fresh;
    const before = { ...old, reading: respelled(old.reading), earlier: completed(old.reading) };
    return { ...fresh, reading, earlier: this.earlierReadings(name, before, today, changed) };
  }

  /** For a table that will read the landed rows by today's model: they hold null in a column that is added now. */
  private checkReplacedColumns(old: Reading, today: Reading, changed: readonly string[]): void {
    const { source, live, isEmpty, notes } = this.given;
    if (isEmpty || source.origin.kind !== "table" || !source.origin.owned) return;
    const { schema, name } = source.origin.table;
    const landed = live.tables.get(objectKey({ kind: "table", schema, name }))?.columns ?? [];
    const added = source.columns.filter(
      (column) => !landed.some(({ name }) => name === (column.renamedFrom ?? column.name) || name === column.name),
    );
    for (const part of changed.filter((each) => each !== REFUSED)) {
      const [before, after] = [columnsIn(old[part] ?? UNSET), columnsIn(today[part] ?? UNSET)];
      const dropped = before.find((column) => !after.includes(column));
      const empty = added.find(({ name }) => after.includes(name) && !before.includes(name));
      if (dropped && empty) notes.refuseReplaced(dropped, empty.name);
    }
  }

  /** Of a table that has read rows, once its reading has changed. */
  private earlierReadings(name: string, old: FedTable, today: Reading, changed: readonly string[]): Earlier {
    const { source, isEmpty, closing, notes } = this.given;
    const isModelled = this.modelled.has(name);
    // Rows that are dated by their load are news on each read, and say nothing about the past.
    if (!isTimed(old.reading) && !isTimed(today)) return [];
    const manner = changesOfManner(old.reading, today, source);
    if (isKeyList(old.uptake) && (manner.length > 0 || source.origin.kind === "query")) return [];
    if (source.origin.kind === "query") {
      if (isModelled) notes.refuseDerived(changed.join(", "), name);
      return [];
    }
    if (manner.length > 0) {
      if (!isModelled) return [{ through: closing, reading: NOTHING }];
      if (!isEmpty) notes.refuseManner(manner);
      else if (!isTimed(old.reading)) notes.warnOfFirstTime();
      return [];
    }
    if (isModelled && this.isHeldUp(name)) {
      // A reading that no load has got through has read no row.
      if (this.succeededAt(name) === old.since) return old.earlier;
      // The new checks do judge the rows that the old ones failed on.
      if (!isEmpty && changed.some((part) => part !== REFUSED)) notes.refuseWhileFailing();
    }
    if (isModelled) notes.accept(changed);
    const closed = [...old.earlier, { through: closing, reading: old.reading }];
    if (!isFull(today) || today.extractedAt === UNSET) return closed;
    // Before a full extract had a time of its own, its applied time was that.
    return closed.map(({ through, reading }) => ({
      through,
      reading: reading.extractedAt === UNSET ? { ...reading, extractedAt: reading.appliedAt ?? UNSET } : reading,
    }));
  }

  /** A table that comes from another source takes only the rows that arrive from now on. */
  private takeOver(table: LoadedTable): Earlier | undefined {
    const { source, isEmpty, closing, notes, live } = this.given;
    const others = this.otherSources(table.table);
    if (
      isKeyList(uptakeOf(table)) ||
      others.length === 0 ||
      !this.isLoaded(table.table) ||
      !isTimed(readingOf(source, uptakeOf(table)))
    )
      return;
    const readings = others.map((other) => live.manifest.sources.get(other)?.facts.tables[table.table]?.reading);
    if (readings.some((reading) => reading && !isTimed(reading))) notes.warnOfFirstTime();
    if (isEmpty) return;
    if (source.origin.kind === "query") {
      notes.refuseDerived("place as a source", table.table);
      return;
    }
    notes.warnOfTakeOver(table.table, others);
    return [{ through: closing, reading: NOTHING }];
  }

  /** What the table was last loaded from, unless that is this source. */
  private otherSources(table: string): string[] {
    const { live, names } = this.given;
    const { objects, tables } = live.manifest;
    const deployed = objects.flatMap(
      (object) => (object.kind === "task" && object.table === table && object.source) || [],
    );
    const last =
      deployed.length > 0 ? deployed : Object.keys(tables.get(vaultEntry(table))?.facts.identity.sources ?? {});
    return last.some((name) => names.includes(name)) || !this.modelled.get(table)?.load ? [] : last;
  }

  /** Whether the table's loader has failed, or has not run since that of a hub or link has. */
  private isHeldUp(name: string): boolean {
    const succeededAt = this.succeededAt(name) ?? "";
    return this.loads.some(({ table: failed, failedAt = "" }) => {
      const table = this.modelled.get(failed);
      const isInTheWay = table !== undefined && (failed === name || isKeyList(uptakeOf(table)));
      return isInTheWay && failedAt > succeededAt && failedAt > (this.succeededAt(failed) ?? "");
    });
  }

  private isLoaded(name: string): boolean {
    const { live, vault } = this.given;
    return live.tables.get(objectKey({ kind: "table", schema: vault.settings.schemas.vault, name }))?.loaded ?? false;
  }

  private succeededAt(table: string): string | undefined {
    // A renamed source has loads under each of its names.
    return this.loads
      .flatMap((load) => (load.table === table && load.succeededAt) || [])
      .sort()
      .at(-1);
  }
}

/** The changes that make a loader work in another way, for all the rows of a load at once. */
function changesOfManner(before: Reading, after: Reading, { appliedAt, extractedAt }: Source): string[] {
  const holdsAppliedTime =
    appliedAt !== undefined &&
    (extractedAt?.type.kind === "TIMESTAMP_NTZ" ||
      (extractedAt?.type.kind === "DATE" &&
        appliedAt.type.kind === "DATE" &&
        sameMeaning(before.appliedAt, after.appliedAt)));
  return differences(before, after).filter((part) => {
    const [gained, lost] = [before[part] === UNSET, after[part] === UNSET];
    if (part === "appliedAt") return gained || lost;
    if (part === "extractedAt") return lost || (gained && isFull(after) && !holdsAppliedTime);
    if (part === "orderBy") return lost || (gained && before.extractedAt !== undefined && before.extractedAt !== UNSET);
    return part === "extract";
  });
}

/** An attribute that was added since was back-filled by the reading of its time, and stays with that. */
function lacking(all: Reading, some: Reading): Reading {
  return Object.fromEntries(Object.entries(all).filter(([part]) => !(part in some)));
}

function withRenamedAttributes(fed: FedTable, table: LoadedTable): FedTable {
  const renames = ("attributes" in table ? table.attributes : []).flatMap(({ name, renamedFrom: from }) =>
    from !== undefined && from in fed.uptake.attributes && !(name in fed.uptake.attributes) ? [{ from, name }] : [],
  );
  const rekeyed = (record: Reading, key: (name: string) => string): Reading =>
    Object.fromEntries(
      Object.entries(record).map(([old, value]) => {
        const rename = renames.find(({ from }) => key(from) === old);
        return [rename ? key(rename.name) : old, value];
      }),
    );
  return {
    ...fed,
    uptake: { ...fed.uptake, attributes: rekeyed(fed.uptake.attributes, (name) => name) },
    reading: rekeyed(fed.reading, attributePart),
    earlier: fed.earlier.map(({ through, reading }) => ({ through, reading: rekeyed(reading, attributePart) })),
  };
}
