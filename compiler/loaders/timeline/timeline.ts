// Most satellites are timelines: per key, a state at each instant. Each kind says what its key and its state are.
import { TIMESTAMP_NTZ, VARCHAR, type DataType } from "../../../syntax/data-types";
import { and, id, join, list, raw, sql, typeName, type Part, type Sql } from "../../sql";
import type { Column } from "../../vault";
import type { Load } from "../load";
import type { Payload } from "../payload";

/** Keeps the rows whose first key column, given here, is among those of interest. */
export type KeyFilter = (firstKey: Sql) => Sql;

export interface TimelineShape {
  /** The first is never null. The others, such as a dependent child's keys, may be. */
  readonly keys: readonly Column[];
  /** What a version says. */
  readonly state: Column;
  readonly sequenceType?: DataType;
  /** Whether a delete may name the link that it closes. */
  readonly namesLinks: boolean;
}

/** The words that the steps use for columns of their own. A key of such a name is passed on under another. */
const TAKEN = new RegExp(
  `^(${[
    "APPLIED|BASE|CLOSES|DECISION|EFFECT|EXTRACTED|HASHDIFF|HELD|LINK|LOADED|OPEN_LINK|RIVALS|SINCE|TURN|VERSIONS|CODE",
    "(ADDED|HAS|IS|MAY|STORED|VALUE)_.*|.*_(AT|LOADED|SEQUENCE)|SEQUENCE_NO",
  ].join("|")})$`,
);

/**
 * Names the columns that the steps pass on: the table's keys, `applied`, the state, `sequence_no` where `orderBy` or
 * `extractedAt` ranks the rows of an instant, and `closes` for the link that a delete names.
 */
export class TimelineColumns {
  readonly keyNames: readonly Sql[];
  readonly firstKey: Sql;
  readonly state: Sql;
  private readonly keys: readonly Column[];

  constructor(private readonly shape: TimelineShape) {
    this.keys = shape.keys.map(({ name, type }) => ({ name: TAKEN.test(name) ? `${name} KEY` : name, type }));
    this.keyNames = this.keys.map(({ name }) => id(name));
    this.firstKey = list(this.keyNames.slice(0, 1));
    this.state = raw(shape.state.name.toLowerCase());
  }

  get isOrdered(): boolean {
    return this.shape.sequenceType !== undefined;
  }

  get namesLinks(): boolean {
    return this.shape.namesLinks;
  }

  key(alias?: string): Sql {
    return qualified(this.keyNames, alias);
  }

  /** The key and the applied time. */
  instant(alias?: string): Sql {
    return qualified([...this.keyNames, sql`applied`], alias);
  }

  /** The instant, and what a row says of it. */
  version(alias?: string): Sql {
    return qualified([...this.keyNames, sql`applied`, this.state, this.namesLinks && sql`closes`], alias);
  }

  /** The version and the sequence. */
  all(alias?: string): Sql {
    return list([this.version(alias), this.isOrdered && qualified([sql`sequence_no`], alias)]);
  }

  /** A select list that gives values these names. */
  named(key: readonly Sql[], applied: Sql, state: Sql, sequence: Sql | undefined, closes?: Sql): Sql[] {
    const { sequenceType } = this.shape;
    const as = (value: Sql | undefined, name: Sql): Sql =>
      value && String(value).slice(1) === `.${name}` ? value : sql`${value} AS ${name}`;
    return [
      ...this.keyNames.map((name, index) => as(key[index], name)),
      as(applied, sql`applied`),
      as(state, this.state),
      ...(this.namesLinks ? [as(closes ?? sql`NULL::${typeName(this.shape.state.type)}`, sql`closes`)] : []),
      ...(sequenceType ? [as(sequence ?? sql`NULL::${typeName(sequenceType)}`, sql`sequence_no`)] : []),
    ];
  }

  sameKey(alias: string, other: string | readonly Sql[]): Sql {
    return and(
      this.keyNames.map((name, index) => {
        const left = qualified([name], alias);
        const right = typeof other === "string" ? qualified([name], other) : other[index];
        return index === 0 ? sql`${left} = ${right}` : sql`EQUAL_NULL(${left}, ${right})`;
      }),
    );
  }

  sameInstant(alias: string, other: string): Sql {
    return sql`${this.sameKey(alias, other)} AND ${raw(alias)}.applied = ${raw(other)}.applied`;
  }

  sameVersion(alias: string, other: string): Sql {
    const [left, right] = [raw(alias), raw(other)];
    const sameLink = this.namesLinks && sql` AND EQUAL_NULL(${left}.closes, ${right}.closes)`;
    return sql`${this.sameInstant(alias, other)} AND ${left}.${this.state} = ${right}.${this.state}${sameLink}`;
  }

  /** Keeps the rows of the keys that a table of these columns has. */
  keysIn(table: Sql, condition?: Sql): KeyFilter {
    return (key) => sql`${key} IN (SELECT ${this.firstKey} FROM ${table}${condition && sql` WHERE ${condition}`})`;
  }

  /** As the columns of a scratch table. */
  get definitions(): Column[] {
    const { state, sequenceType } = this.shape;
    return [
      ...this.keys,
      { name: "APPLIED", type: TIMESTAMP_NTZ },
      state,
      ...(this.namesLinks ? [{ name: "CLOSES", type: state.type }] : []),
      ...(sequenceType ? [{ name: "SEQUENCE_NO", type: sequenceType }] : []),
    ];
  }
}

/** A version as the batch `b` holds it. */
export interface StagedVersion {
  readonly key: readonly Sql[];
  readonly state: Sql;
  readonly closes?: Sql;
  readonly usable: Sql;
}

/** What earlier loads have read, stored or not. The queries are like a timeline's `stored`. */
export interface Sightings {
  /** Their table, and its columns for a version, its sequence and its load time. */
  readonly into: Sql;
  /** Counted or not, and as they were recorded. */
  readonly all: (filter?: KeyFilter) => Sql;
  /** The versions that counted. Left out where they are the timeline's `stored` itself. */
  readonly counted?: (filter: KeyFilter) => Sql;
  /** The versions that were quarantined as conflicts, where there can be any. */
  readonly contested?: (filter: KeyFilter) => Sql;
  /** Where a correction can overtake a version that waits in the quarantine. `all` then has `held`: since when it waits. */
  readonly held?: {
    /** Holds where a set may have been read as one with its correction, and is then known only by its instant. */
    readonly mayBeMerged?: Sql;
  };
  /** Whether a late row turns a later sighting into a change. */
  readonly repairs: boolean;
}

export interface Timeline {
  readonly columns: TimelineColumns;
  /** The scratch table in which the steps say what becomes of each staged version. */
  readonly decisions: Sql;
  /** A query: what the batch says. */
  readonly observed: Sql;
  /** A query: what the satellite says, with `loaded`. Of several rows for an instant, the last loaded is in force. */
  readonly stored: (filter?: KeyFilter) => Sql;
  /** A query like it for the rows that this load has written, where those can be told without the others. */
  readonly written?: () => Sql;
  readonly sightings?: Sightings;
  /** The state of a key before its first row, where that is a state like any other. */
  readonly initialState?: Sql;
  /** Where both queries also have the payload's traits. */
  readonly payload?: Payload;
}

/**
 * `NEW` is stored. `REPAIR` is an earlier sighting that a late row has made a change. `IGNORED` is a replay, or outranked,
 * and `SUPERSEDED` a replay that is alone at its instant and has been corrected. `OVERRULED` has no effect as things
 * stand, but a late row may give it one. `UNDECIDED` marks a key that needs the load rules in full. A version that merely
 * repeats the row before gets no decision.
 */
export function decisionsTable(load: Load, columns: TimelineColumns): Sql {
  return load.scratch("DECISIONS", [...columns.definitions, { name: "DECISION", type: VARCHAR }]);
}

function qualified(names: readonly Part[], alias: string | undefined): Sql {
  return join(
    names.map((name) => name && (alias ? sql`${raw(alias)}.${name}` : name)),
    ", ",
  );
}
