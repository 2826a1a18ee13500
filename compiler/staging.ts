// A staging view shows a source's rows with their hashes. Unless it flattens, it holds nothing that bars a stream on it.
import { BOOLEAN, TIMESTAMP_NTZ, VARCHAR, type DataType } from "../syntax/data-types";
import { quoteName } from "../syntax/quoting";
import { chosenHashdiff } from "./adopted/stored-rows";
import { NEVER_EDITED, rowHash, type Edition, type Editions, type SourceEditions } from "./editions/editions";
import {
  HELD_FOR,
  NEVER_PASSED,
  REFUSED,
  UNSET,
  carriers,
  columnSql,
  isBroken,
  readingOf,
  type Reading,
} from "./editions/reading";
import { allTables } from "./graph/dependencies";
import type { BusinessKey, Hashing, Value } from "./hashing";
import { convert, inUtc } from "./hashing/value-text";
import { hashedAttributes, tracksOf, type Versioned } from "./layout";
import { inLayers, modelName } from "./model/derive";
import { inVault } from "./names";
import type { Settings } from "./settings";
import { flattened, INDEX, isNoArray } from "./sources/flatten";
import { BAD_VALUE, guardedRule, marksBadValues, misfitIn } from "./sources/json-casts";
import { expression, id, join, list, objectId, raw, sql, text, typeName, type Sql } from "./sql";
import type {
  Column,
  DerivedColumn,
  Hub,
  HubKey,
  Link,
  LinkKey,
  LoadedTable,
  ObjectName,
  QueryOrigin,
  RowCheck,
  Source,
  Vault,
} from "./vault";

interface Computed extends Column {
  readonly value: () => Sql;
}

interface Input {
  /** Whether the rows' columns have yet to get their declared types. */
  readonly cast: boolean;
  /** A column of the rows that overrides the applied time. */
  readonly applied?: string;
  /** Whether the rows come from elsewhere than the source's table, and so belong to none of its editions. */
  readonly isReplay?: boolean;
  /** More columns of the rows to pass on. */
  readonly kept?: readonly Sql[];
}

/** The columns of one source's staging view. Asking for a hash adds it. */
export class Staging {
  /** In UTC. Null where the source has no `appliedAt`, which the loaders read as the load time. */
  readonly applied: Column;
  readonly deleted?: Column;
  /** Whether a row is a delete that the satellites with attributes do not take. */
  readonly withheld?: Column;
  /** The reason why a row is bad, if one of its JSON values does not fit. */
  readonly badValue?: Column;
  /** The reason for which a row still waits in the quarantine, if it broke a rule of an earlier edition. */
  readonly waitsFor?: Column;
  private readonly computed = new Map<string, Computed>();
  private readonly editionHashes = new Map<Column, Edition>();
  private readonly taken: Set<string>;

  constructor(
    readonly source: Source,
    private readonly hashing: Hashing,
    readonly editions: SourceEditions = NEVER_EDITED,
  ) {
    const { appliedAt, deletedWhen } = source;
    this.taken = new Set([...source.columns, ...source.derived].map(({ name }) => name));
    this.applied = this.add("applied", "DV_APPLIED_TIMESTAMP", TIMESTAMP_NTZ, () =>
      appliedAt ? inUtc(valueOf(appliedAt)) : sql`NULL::TIMESTAMP_NTZ`,
    );
    const readings = Object.values(editions.earlier).flat();
    if (deletedWhen !== undefined || readings.some(({ reading }) => (reading.deletedWhen ?? UNSET) !== UNSET)) {
      this.deleted = this.add("deleted", "DV_DELETED", BOOLEAN, () => isTrue(deletedWhen ?? "FALSE"));
    }
    const wasWithheld = readings.some(({ reading }) => (reading.deletedWhen ?? UNSET) !== UNSET);
    if (!source.keepDeleted) this.withheld = this.deleted;
    else if (wasWithheld) this.withheld = this.add("withheld", "DV_WITHHELD", BOOLEAN, () => sql`FALSE`);
    if (marksBadValues(source)) {
      this.badValue = this.add("bad value", "DV_BAD_VALUE", VARCHAR, () =>
        firstBadValue(
          source,
          (rule) => guardedRule(source, rule),
          source.flatten && isNoArray(source.flatten.array, id(source.flatten.index.name)),
        ),
      );
    }
    for (const check of source.checks) this.breaks(check);
    if (readings.some(({ reading }) => REFUSED in reading)) {
      this.waitsFor = this.add("waits", "DV_WAITS_FOR", VARCHAR, () => sql`NULL::VARCHAR`);
    }
    for (const edition of editions.editions) this.editionHashes.set(this.editionHash(edition), edition);
  }

  /** A stream's view cannot look a row's edition up, so it shows the hash by which a loader does. */
  editionHash({ number }: Edition): Column {
    return this.add(`edition ${number}`, `DV_ROW_HASH_${number}`, VARCHAR, () => sql`''`);
  }

  breaks(check: RowCheck): Column {
    return this.add(check.code, `DV_BREAKS_${check.name}`, BOOLEAN, () => expression(isBroken(check.sql)));
  }

  hubKey(hub: Hub, key: HubKey): Column {
    return this.addHash(["hub", hub.name, identity(key)], `DV_HASHKEY_HUB_${hub.name}`, () =>
      this.hashing.hubKey(businessKey(key)),
    );
  }

  linkKey(link: Link, { roles, childKeys, hashedColumns }: LinkKey): Column {
    const mapping = ["link", link.name, roles.map(identity), childKeys.map(({ name }) => name)];
    return this.addHash(mapping, `DV_HASHKEY_LNK_${link.name}`, () =>
      hashedColumns
        ? this.hashing.keyOver(hashedColumns.map(valueOf))
        : this.hashing.linkKey(roles.map(businessKey), childKeys.map(valueOf)),
    );
  }

  /** The hub keys of a link's roles, in their order. */
  roleKeys(link: Link, key: LinkKey): Column[] {
    return link.roles.flatMap((role, index) => {
      const hubKey = key.roles[index];
      return hubKey ? this.hubKey(role.hub, hubKey) : [];
    });
  }

  hashdiff(table: Versioned): Column {
    return this.addHash(["hashdiff", table.table], `DV_HASHDIFF_${table.table}`, () =>
      table.hashedColumns
        ? chosenHashdiff(
            table,
            this.hashing,
            table.hashedColumns.map((column) => ({ ...column, ...valueOf(column) })),
          )
        : this.hashing.hashdiff(
            hashedAttributes(table).map(({ name, type, from }) => ({ name, type, sql: convert(valueOf(from), type) })),
          ),
    );
  }

  /** The view's query over `rows`. */
  query(rows: Sql, { cast, applied, isReplay, kept = [] }: Input): Sql {
    const { columns, derived, where, flatten } = this.source;
    const hashes = isReplay ? new Map<Column, Edition>() : this.editionHashes;
    const carried = [
      ...(applied === undefined ? [] : [id(applied)]),
      ...[...hashes.keys()].map(({ name }) => id(name)),
      ...kept,
    ];
    const hashed = [...hashes].map(([{ name }, edition]) => sql`${rowHash(this.source, edition)} AS ${id(name)}`);
    const declared = columns.map(({ name }) => id(name));
    const typed = columns.map(({ name, type }) => sql`CAST(${id(name)} AS ${typeName(type)}) AS ${id(name)}`);

    let from = hashed.length > 0 ? subquery([...declared, ...hashed, ...kept], rows) : rows;
    if (cast) from = subquery([...typed, ...carried], from);
    if (flatten) from = flattened(from, flatten.array, [...declared, ...carried]);
    const known = [...declared];
    for (const layer of inLayers(derived)) {
      const rules = layer.map(
        (rule) =>
          sql`CAST(${expression(guardedRule(this.source, rule) ?? rule.sql)} AS ${typeName(rule.type)}) AS ${id(rule.name)}`,
      );
      from = subquery([...known, ...rules, ...carried], from);
      known.push(...layer.map(({ name }) => id(name)));
    }
    const computed = [...this.computed.values()].map((column) => {
      if (hashes.has(column)) return id(column.name);
      const value = column === this.applied && applied !== undefined ? id(applied) : column.value();
      return sql`${value} AS ${id(column.name)}`;
    });
    return sql`
      SELECT
        ${join([...declared, ...derived.map(({ name }) => id(name)), ...computed, ...kept], ",\n")}
      FROM ${from}
      ${where !== undefined && sql`WHERE ${expression(where)}`}`;
  }

  /** A query with the view's columns, in which `table` finds what an earlier reading took from `rows`. */
  queryAsEarlier(rows: Sql, table: LoadedTable, earlier: Reading): Sql {
    const { source, applied, deleted } = this;
    const reading = { ...readingOf(source, { attributes: {}, heeds: ["deletedWhen", "extract"] }), ...earlier };
    const carried = new Map(carriers(source, table).map(([part, column]) => [column, earlier[part]]));
    const columns = [...source.columns, ...source.derived];
    const sqlOf = ({ name }: Column): string => carried.get(name) ?? columnSql(source, name) ?? UNSET;
    const values = columns.map(
      (column) => sql`CAST(${expression(sqlOf(column))} AS ${typeName(column.type)}) AS ${id(column.name)}`,
    );
    // Rows from before a `flatten` had no array that could be wrong.
    const noArray = earlier.flatten === undefined ? undefined : isNoArray(earlier.flatten, id(INDEX));
    const given = new Map<Column | undefined, Sql>([
      [applied, expression(reading.appliedAt ?? UNSET)],
      [deleted, isTrue(reading.deletedWhen ?? UNSET)],
      [this.withheld, isTrue(reading.deletedWhen ?? UNSET)],
      [this.badValue, firstBadValue(source, sqlOf, noArray)],
      [
        this.waitsFor,
        sql`IFF(${expression(earlier[REFUSED] ?? "FALSE")}, ${expression(earlier[HELD_FOR] ?? UNSET)}, NULL)::VARCHAR`,
      ],
    ]);
    // A row that the rules have once let in is not kept out by later ones.
    const barring = source.checks.flatMap((check) => (check.onFail === "warn" ? [] : this.breaks(check)));
    const isJudged = barring.length > 0 && sql`${expression(earlier[NEVER_PASSED] ?? "FALSE")} AS "DV$JUDGED"`;
    const outerValue = (column: Computed): Sql =>
      barring.includes(column) ? sql`IFF("DV$JUDGED", ${column.value()}, FALSE)` : column.value();
    const computed = [...this.computed.values()];
    const inner = [
      ...values,
      ...(isJudged ? [isJudged] : []),
      ...computed.flatMap((column) => (given.has(column) ? sql`${given.get(column)} AS ${id(column.name)}` : [])),
    ];
    const outer = computed.map((column) =>
      given.has(column) ? id(column.name) : sql`${outerValue(column)} AS ${id(column.name)}`,
    );
    return sql`
      SELECT
        ${join([list(columns.map(({ name }) => id(name))), ...outer], ",\n")}
      FROM ${subquery([...inner, sql`${expression(reading.where ?? "TRUE")} AS "DV$ADMITTED"`], reading.flatten === undefined ? rows : flattened(rows, reading.flatten))}
      WHERE "DV$ADMITTED"`;
  }

  private addHash(mapping: unknown, name: string, value: () => Sql): Column {
    return this.add(JSON.stringify(mapping), name, this.hashing.type, value);
  }

  private add(mapping: string, wanted: string, type: DataType, value: () => Sql): Column {
    const known = this.computed.get(mapping);
    if (known) return known;
    let name = wanted;
    for (let count = 2; this.taken.has(name); count++) name = `${wanted}__${count}`;
    const column = { name, type, value };
    this.taken.add(name);
    this.computed.set(mapping, column);
    return column;
  }
}

/** Each source's staging view, by the source's name, with every hash that some table needs of it. */
export function planStaging(vault: Vault, hashing: Hashing, editions: Editions): Map<string, Staging> {
  const stagings = new Map(
    vault.sources.map((source) => [source.name, new Staging(source, hashing, editions.get(source.name))]),
  );
  const addKey = (source: Source, table: Hub | Link, key: HubKey | LinkKey): void => {
    const staging = stagings.get(source.name);
    if (staging) table.kind.stagedKey(staging, table, key);
  };
  for (const table of allTables(vault).filter((each) => "feeds" in each)) {
    for (const { source, keys } of table.feeds) for (const key of keys) addKey(source, table, key);
  }
  for (const { source, parent } of vault.satellites.flatMap(tracksOf)) addKey(source, parent.table, parent.key);
  for (const table of allTables(vault).filter((each) => "source" in each)) {
    if (table.kind.hasAttributes) stagings.get(table.source.name)?.hashdiff(table);
  }
  return stagings;
}

/** The query of a source's staging view, and the tables that it reads. */
export function stagingQuery(settings: Settings, staging: Staging): { query: Sql; reads: ObjectName[] } {
  const { origin } = staging.source;
  const rows = originSql(settings, staging.source);
  if (origin.kind === "table") return { query: staging.query(rows, { cast: !origin.owned }), reads: [origin.table] };
  return { query: staging.query(rows, { cast: true }), reads: origin.reads.map((table) => inVault(settings, table)) };
}

/** What a source's staging view selects from. */
export function originSql(settings: Settings, { origin }: Source): Sql {
  if (origin.kind === "table") return objectId(origin.table);
  return sql`
    (
      ${raw(qualified(origin, settings))}
    )`;
}

/** A view looks for unqualified names in its own schema, but a rule's mean the vault's. */
function qualified({ query, unqualifiedAt }: QueryOrigin, { database, schemas }: Settings): string {
  const starts = [0, ...unqualifiedAt.toSorted((a, b) => a - b)];
  const pieces = starts.map((start, index) => query.slice(start, starts[index + 1]));
  return pieces.join(`${quoteName(database, schemas.vault)}.`).trim();
}

/** `sqlOf` gives a rule's SQL with its guard. */
function firstBadValue(
  source: Source,
  sqlOf: (rule: DerivedColumn) => string | undefined,
  noArray: Sql | undefined,
): Sql {
  const element = source.flatten?.element;
  const cases = source.derived.flatMap((rule) => {
    const isBad = rule === element ? noArray : misfitIn(sqlOf(rule) ?? UNSET);
    return isBad ? sql`WHEN ${isBad} THEN ${text(`${BAD_VALUE}${modelName(rule)}`)}` : [];
  });
  if (cases.length === 0) return sql`NULL::VARCHAR`;
  return sql`
    CASE
      ${join(cases, "\n")}
    END`;
}

function isTrue(condition: string): Sql {
  return sql`COALESCE(${expression(condition)}, FALSE)`;
}

function subquery(columns: readonly Sql[], from: Sql): Sql {
  return sql`
    (
      SELECT ${list(columns)}
      FROM ${from}
    )`;
}

function valueOf({ name, type }: Column): Value {
  return { sql: id(name), type };
}

function businessKey({ columns, collisionCode }: HubKey): BusinessKey {
  return { parts: columns.map(valueOf), collisionCode };
}

function identity({ columns, collisionCode }: HubKey): string[] {
  return [collisionCode, ...columns.map(({ name }) => name)];
}
