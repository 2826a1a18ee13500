// What an edit of a source means for the rows that it has already brought, and whether it may be made.
import type { Connection } from "../../syntax/connection";
import type { Editions } from "../editions/editions";
import {
  NOTHING,
  UNSET,
  attributePart,
  differences,
  overloadedColumns,
  readingOf,
  uptakeOf,
} from "../editions/reading";
import type { Reading, Uptake } from "../editions/reading";
import { columnsIn, extendsQuery, sameMeaning, widest } from "../editions/user-sql";
import { kindOf } from "../layout";
import { objectId } from "../sql";
import type { LoadedTable, Source, Vault } from "../vault";
import { Notes, type Finding } from "./findings";
import { manifestQuestion } from "./inspect";
import type { Live } from "./live";
import { isFailing, type LastLoad } from "./loads";
import {
  objectKey,
  parseManifest,
  type Place,
  sourceEntry,
  vaultEntry,
  type Entry,
  type FedTable,
  type SourceFacts,
} from "./manifest";
import { keyOf } from "./objects";
import { ask, together } from "./probes";
import { mapValues, renamedFacts, type Renaming } from "./renames";
import { digest } from "./seal";
import { unrecordedEdits } from "./unrecorded-sources";

export interface SourceState {
  readonly source: Source;
  /** What the manifest says once the source is deployed. */
  readonly entry: Entry<SourceFacts>;
  /** Its name in the account, if this deployment renames it. */
  readonly formerName?: string;
  /** Whether it stops reading the table that it has read so far. */
  readonly leavesTable: boolean;
  readonly findings: readonly Finding[];
}

export interface SourceContext {
  readonly vault: Vault;
  readonly live: Live;
  readonly firstRevision: number;
}

export function editionsOf(sources: Iterable<readonly [string, SourceFacts]>): Editions {
  return new Map(
    [...sources]
      .filter(([, { editions }]) => editions.length > 0)
      .map(([name, { editions, tables }]) => [name, { editions, earlier: mapValues(tables, (fed) => fed.earlier) }]),
  );
}

export async function readEditions(connection: Connection, place: Place): Promise<Editions> {
  const { rows } = await ask(connection, together({ rows: manifestQuestion(place) }));
  return editionsOf([...parseManifest(place, rows).sources].map(([name, { facts }]) => [name, facts]));
}

export function assessSource(source: Source, renaming: Renaming, context: SourceContext): SourceState {
  const { sources } = context.live.manifest;
  const [own, former] = [sources.get(source.name), sources.get(renaming.from ?? source.name)];
  const recorded = former?.facts.renamedTo === undefined ? former?.facts : undefined;
  const edit = new SourceEdit(source, recorded && renamedFacts(recorded, renaming), context);
  if (!recorded) edit.refuseUnrecorded(renaming);
  const facts = edit.facts(renaming);

  const settled = (some: SourceFacts): string => JSON.stringify({ ...some, changes: undefined });
  const revision = own ? own.revision + 1 : context.firstRevision;
  const entry =
    own && settled(own.facts) === settled(facts) ? own : { entry: sourceEntry(source.name), revision, facts };
  const leavesTable = recorded !== undefined && recorded.table !== facts.table;
  return { source, entry, formerName: renaming.from, leavesTable, findings: edit.notes.findings };
}

function tablesFedBy({ name }: Source, { hubs, links, satellites, references }: Vault): LoadedTable[] {
  return [
    ...[...hubs, ...links].filter(({ feeds }) => feeds.some(({ source }) => source.name === name)),
    ...[...satellites, ...references].filter(({ source }) => source.name === name),
  ].filter(({ readOnly }) => !readOnly);
}

const isKeyList = ({ heeds }: Uptake): boolean => heeds.length === 0;
const isTimed = ({ appliedAt }: Reading): boolean => appliedAt !== UNSET;

/** The changes that make a loader work in another way, for all the rows of a load at once. */
function changesOfManner(before: Reading, after: Reading): string[] {
  return differences(before, after).filter((part) => {
    const [gained, lost] = [before[part] === UNSET, after[part] === UNSET];
    if (part === "appliedAt" || part === "extractedAt") return gained || lost;
    return part === "extract" || (part === "orderBy" && lost);
  });
}

class SourceEdit {
  readonly notes: Notes;
  private readonly tables: ReadonlyMap<string, LoadedTable>;
  private readonly loads: readonly LastLoad[];
  private readonly isOwned: boolean;
  /** Only of a landing table is it known that it holds no row. */
  private readonly isEmpty: boolean;
  private readonly where: string;
  /** The number of the edition that this deployment closes, if any table needs that. */
  private readonly closing: number;
  private readonly applied = new Set<string>();

  constructor(
    private readonly source: Source,
    private readonly before: SourceFacts | undefined,
    private readonly context: SourceContext,
  ) {
    const { origin } = source;
    const { live, vault } = context;
    this.notes = new Notes(`sources.${source.label}`);
    this.tables = new Map(tablesFedBy(source, vault).map((table) => [table.table, table]));
    this.loads = live.loads.filter((load) => load.source === source.name);
    this.isOwned = origin.kind === "table" && origin.owned;
    const landing = origin.kind === "table" && live.tables.get(objectKey(keyOf("table", { name: origin.table })));
    this.isEmpty = this.isOwned && !(landing && landing.loaded);
    this.where = readingOf(source, { attributes: {}, heeds: [] }).where ?? "TRUE";
    this.closing = (before?.closed ?? 0) + 1;
  }

  /** Without a record of how rows were read, they cannot be read that way again. */
  refuseUnrecorded(renaming: Renaming): void {
    if (this.isEmpty && this.source.appliedAt)
      return this.warnOfFirstTime(this.unrecorded(renaming).wasTimed === false);
    const { parts, wasTimed } = this.unrecorded(renaming);
    if (parts.length === 0 || !(wasTimed || this.source.appliedAt)) return;
    this.notes.refuse(
      `This changes its ${parts.join(", ")}, and the version that deployed the vault kept no record of how rows were ` +
        "read. Deploy the model as it was, which makes that record, and then the edit.",
    );
  }

  facts(renaming: Renaming): SourceFacts {
    const { source, before, closing } = this;
    const names = [...new Set([...Object.keys(before?.tables ?? {}), ...this.tables.keys()])].sort();
    const fed = Object.fromEntries(names.flatMap((name) => this.fedTable(name)));
    const closes = Object.values(fed).some(({ earlier }) => earlier.at(-1)?.through === closing);

    const declared = source.columns.map(({ name, type }) => ({ name, type: widest(type) }));
    const isDeclared = (name: string): boolean => declared.some((column) => column.name === name);
    const columns = [...declared, ...this.retiredColumns().filter(({ name }) => !isDeclared(name))];
    const isSpent = this.isEmpty && !this.loads.some(({ quarantined }) => quarantined);
    const lacksColumns = (edition: SourceFacts["editions"][number]): boolean =>
      this.isOwned &&
      edition.columns.some((a) => !columns.some((b) => a.name === b.name && a.type.kind === b.type.kind));
    const isRemade =
      this.isEmpty &&
      before !== undefined &&
      before.columns.some((old) =>
        declared.some(({ name, type }) => name === old.name && JSON.stringify(type) !== JSON.stringify(old.type)),
      );
    const open = (before?.editions ?? []).filter(
      (edition) => !(closes && isSpent) && !isRemade && !lacksColumns(edition),
    );
    const closed = { number: closing, columns, where: before?.where ?? this.where };
    const editions = closes && !isRemade ? [...open, closed] : open;

    const tables = mapValues(fed, (table, name) => {
      const earlier = table.earlier.filter(({ through }) => editions.some(({ number }) => number <= through));
      return this.hasRead(name) || table.earlier.length > 0
        ? { ...table, earlier }
        : { ...table, earlier: this.admitted(table.reading, editions) };
    });
    const { origin } = source;
    const { sources } = this.context.live.manifest;
    const { from } = renaming;
    const readings = [...this.tables.values()].map((table) => readingOf(source, uptakeOf(table)));
    const facts: SourceFacts = {
      shape: digest(JSON.stringify([readings, origin.kind === "query" && origin.query])),
      formerNames: before?.formerNames ?? (renaming.from === undefined ? [] : [renaming.from]),
      renamedColumns: before?.renamedColumns ?? [...renaming.columns],
      table: origin.kind === "table" && !origin.owned ? String(objectId(origin.table)) : undefined,
      columns: isRemade ? declared : columns,
      where: this.where,
      rule: this.rule(),
      closed: closes ? closing : (before?.closed ?? 0),
      editions,
      tables,
      changes: {
        renamedFrom: from === undefined ? undefined : { name: from, revision: (sources.get(from)?.revision ?? 0) + 1 },
        renamedColumns: [...renaming.columns],
        closes: closes && !isRemade,
      },
    };
    this.checkReadable(facts);
    if (this.applied.size > 0 && !this.notes.findings.some(({ severity }) => severity === "refusal")) {
      const parts = [...this.applied].join(", ");
      this.notes.change(
        "update",
        `The new ${parts} will hold for rows that arrive from now on. The others are read as before.`,
      );
    }
    return facts;
  }

  /** A landing table keeps the columns that leave the model. Somebody else may drop theirs. */
  private retiredColumns(): SourceFacts["columns"] {
    const { origin } = this.source;
    if (!this.isOwned || origin.kind !== "table") return [];
    const landing = this.context.live.tables.get(objectKey(keyOf("table", { name: origin.table })));
    return (this.before?.columns ?? []).filter(({ name }) => landing?.columns.some((column) => column.name === name));
  }

  private unrecorded(renaming: Renaming): ReturnType<typeof unrecordedEdits> {
    const tables = [...this.tables.values()].filter(({ table }) => this.hasRead(table));
    return unrecordedEdits(this.source, renaming, tables, this.context);
  }

  private isLoaded(table: string): boolean {
    const { live, vault } = this.context;
    return (
      live.tables.get(objectKey({ kind: "table", schema: vault.settings.schemas.vault, name: table }))?.loaded ?? false
    );
  }

  /** Adopted rows have no log, and may be from any source. */
  private hasRead(table: string): boolean {
    const { feeders, manifest } = this.context.live;
    const wasAdopted = manifest.tables.get(vaultEntry(table))?.facts.adopted ?? false;
    return this.isLoaded(table) && (wasAdopted || (feeders.get(table)?.has(this.source.name) ?? true));
  }

  private succeededAt(table: string): string | undefined {
    return this.loads
      .flatMap((load) => (load.table === table && load.succeededAt) || [])
      .sort()
      .at(-1);
  }

  private fedTable(name: string): [string, FedTable][] {
    const table = this.tables.get(name);
    const recorded = this.before && Object.hasOwn(this.before.tables, name) ? this.before.tables[name] : undefined;
    const old = recorded && table ? withRenamedAttributes(recorded, table) : recorded;
    const own = table ? uptakeOf(table) : old?.uptake;
    if (!own) return [];
    // An attribute that has left the model is followed too, since it may come back.
    const uptake = { ...own, attributes: { ...old?.uptake.attributes, ...own.attributes } };
    const today = readingOf(this.source, uptake);
    const fresh = { uptake, reading: today, earlier: [], since: this.succeededAt(name) };
    if (!old) return [[name, table ? { ...fresh, earlier: this.takeOver(table) } : fresh]];

    const isGone = (part: string): boolean => !(part in today);
    const changed = [...differences(old.reading, today), ...(table ? [] : Object.keys(old.reading).filter(isGone))];
    // TRY_CAST in place of CAST must reach the earlier rows too, since one of them may be what fails.
    const respelled = (reading: Reading): Reading =>
      mapValues(reading, (text, part) => (sameMeaning(text, today[part]) ? (today[part] ?? text) : text));
    const earlier = old.earlier.map(({ through, reading }) => ({
      through,
      reading: respelled({ ...old.reading, ...reading }),
    }));
    const reading = table ? { ...old.reading, ...today } : today;
    if (changed.length === 0) return [[name, { uptake, reading, earlier, since: old.since }]];
    if (!this.hasRead(name) && !old.earlier.some((some) => some.reading.where === NOTHING.where))
      return [[name, fresh]];

    const kept = this.keep(name, { ...old, earlier }, today, changed);
    return [[name, { ...fresh, reading, earlier: kept }]];
  }

  /** The earlier readings of a table that has read rows, once its reading has changed. */
  private keep(name: string, old: FedTable, today: Reading, changed: readonly string[]): FedTable["earlier"] {
    const table = this.tables.get(name);
    const closedAs = (reading: Reading): FedTable["earlier"] => [...old.earlier, { through: this.closing, reading }];
    // Rows that are dated by their load are news on each read, and say nothing about the past.
    if (!isTimed(old.reading) && !isTimed(today)) return [];
    const manner = changesOfManner(old.reading, today);
    if (manner.length > 0 && isKeyList(old.uptake)) return [];
    if (this.source.origin.kind === "query") {
      if (table && !isKeyList(old.uptake)) this.refuseDerived(changed.join(", "), name);
      return [];
    }
    if (manner.length > 0) {
      if (!table) return [{ through: this.closing, reading: NOTHING }];
      if (this.isEmpty) this.warnOfFirstTime(!isTimed(old.reading));
      else this.refuseManner(manner);
      return [];
    }
    if (table && this.isHeldUp(name)) {
      // What no load has ever got through has read no row.
      if (this.succeededAt(name) === old.since) return old.earlier;
      if (!this.isEmpty) this.refuseWhileFailing();
    }
    if (table) for (const part of changed) this.applied.add(part);
    return closedAs(old.reading);
  }

  /** Whether the table's loader has failed, or has not run since another of the source's has. */
  private isHeldUp(name: string): boolean {
    const succeededAt = this.succeededAt(name) ?? "";
    const upstream = this.loads.filter(({ table }) => table === name || isKeyList(this.uptakeOf(table)));
    return upstream.some(
      (load) => this.tables.has(load.table) && isFailing(load) && (load.failedAt ?? "") > succeededAt,
    );
  }

  private uptakeOf(name: string): Uptake {
    const table = this.tables.get(name);
    return table ? uptakeOf(table) : { attributes: {}, heeds: [] };
  }

  /** A table whose history came from another source takes only the rows that arrive from now on. */
  private takeOver(table: LoadedTable): FedTable["earlier"] {
    const { source, context } = this;
    const { manifest } = context.live;
    const others = Object.keys(manifest.tables.get(vaultEntry(table.table))?.facts.identity.sources ?? {});
    const isSwitched = !isKeyList(uptakeOf(table)) && others.length > 0 && !others.includes(source.name);
    if (!isSwitched || !this.isLoaded(table.table) || !source.appliedAt) return [];
    const readings = others.map((other) => manifest.sources.get(other)?.facts.tables[table.table]?.reading);
    this.warnOfFirstTime(readings.some((reading) => reading && !isTimed(reading)));
    if (this.isEmpty) return [];
    if (source.origin.kind === "query") {
      this.refuseDerived("place as a source", table.table);
      return [];
    }
    this.notes.change(
      "update",
      `${table.table} has its history from ${others.join(", ")}, so it takes none of the rows that this source's table ` +
        "holds now. If it is the same source, say so with renamedFrom. To add those rows, dv backload them.",
      "warning",
    );
    return [{ through: this.closing, reading: NOTHING }];
  }

  /** A new table is back-filled by today's model, but not with rows that were filtered out, whose keys no hub has. */
  private admitted(today: Reading, editions: SourceFacts["editions"]): FedTable["earlier"] {
    if (!isTimed(today) || editions.every(({ where }) => sameMeaning(where, this.where))) return [];
    return editions.map(({ number, where }) => ({
      through: number,
      reading: { ...today, where: `(${where}\n) AND (${this.where}\n)` },
    }));
  }

  /** A derived source has no rows to keep apart: its query gives the whole past again on each run. */
  private rule(): SourceFacts["rule"] {
    const { origin, appliedAt, recordSource } = this.source;
    if (origin.kind !== "query") return undefined;
    const before = this.before?.rule;
    const restated = [...this.tables.values()].flatMap((table) =>
      table.type !== "hub" && table.type !== "link" && this.hasRead(table.table) ? table : [],
    );
    if (before && appliedAt && !extendsQuery(origin.query, before.query)) {
      const isRaised = recordSource !== before.recordSource;
      for (const table of restated) {
        if (kindOf(table) === "nonHistorized") this.refuseDerived("query", table.table);
        else if (!isRaised)
          this.refuseDerived("query", table.table, ", or raise its version to correct the past on purpose");
        else {
          const reason = `Its new version applies to the past too. What differs is stored in ${table.table} as corrections.`;
          this.notes.change("update", reason, "warning");
        }
      }
    }
    return { query: origin.query, recordSource };
  }

  private checkReadable({ editions, tables, columns }: SourceFacts): void {
    const needed = new Set(editions.flatMap((edition) => edition.columns.map(({ name }) => name)));
    for (const [name, table] of this.tables) {
      const parts = new Set(Object.keys(readingOf(this.source, uptakeOf(table))));
      for (const { reading } of tables[name]?.earlier ?? []) {
        if (reading.where === NOTHING.where) continue;
        const used = Object.entries(reading).flatMap(([part, text]) => (parts.has(part) ? columnsIn(text) : []));
        for (const column of used) if (this.before?.columns.some((old) => old.name === column)) needed.add(column);
        for (const column of overloadedColumns(this.source, table, reading)) {
          this.refuseOnce(
            `${name} would take two things from ${column} that its earlier rows have in different columns. ` +
              `Give the new use a column of its own, as in derive: {${column.toLowerCase()}_2: {type: …, sql: ${column.toLowerCase()}}}.`,
          );
        }
      }
    }
    const gone = [...needed].filter((name) => !columns.some((column) => column.name === name));
    if (gone.length === 0) return;
    this.refuseOnce(
      `Rows from before an edit are known and read by ${gone.join(", ")}, so that must stay among its columns. ` +
        `If it has a new name, say so with renamedFrom. If it is gone: ${AFRESH}.`,
    );
  }

  private refuseManner(parts: readonly string[]): void {
    const emptied = this.isOwned ? "run dv run, delete the landing table's rows, and deploy again" : AFRESH;
    this.refuseOnce(
      `This change of its ${parts.join(", ")} would make loaders read the rows that it already holds in another way, ` +
        `and change the past. To apply it to new rows: ${emptied}. To have all history read anew, declare its ` +
        "satellites under new names.",
    );
  }

  private refuseWhileFailing(): void {
    this.refuseOnce(
      "Its last load failed, and an edit holds only for rows that arrive after it, so the same rows would fail again. " +
        "Get them through first, without this edit: mend or delete them, set badRows: quarantine, or convert with " +
        "TRY_CAST or TRY_TO_…, which changes no meaning. Then dv run, and deploy the edit.",
    );
  }

  private refuseDerived(what: string, table: string, otherwise = ""): void {
    this.refuseOnce(
      `It is derived and has appliedAt, so this change of its ${what} would rewrite the past of ${table}. ` +
        `Declare that table under a new name, and it is filled by the new rule${otherwise}.`,
    );
  }

  private warnOfFirstTime(wasLoadTimed: boolean): void {
    const reason =
      "Its stored rows are dated by their loads. A row whose appliedAt is earlier than its key's last load is filed " +
      "before that, and does not become current. Declare its satellites under new names to keep the two apart.";
    if (wasLoadTimed && !this.hasSaid(reason)) this.notes.change("update", reason, "warning");
  }

  private refuseOnce(reason: string): void {
    if (!this.hasSaid(reason)) this.notes.refuse(reason);
  }

  private hasSaid(reason: string): boolean {
    return this.notes.findings.some((finding) => finding.reason === reason);
  }
}

const AFRESH = "run dv run, and then declare the source under a new name, without renamedFrom";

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
