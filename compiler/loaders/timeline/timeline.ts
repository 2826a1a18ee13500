// Most satellites are timelines: per key, a state at each instant. Each kind says what its key and its state are.
import { TIMESTAMP_NTZ, VARCHAR, type DataType } from "../../../syntax/data-types";
import { and, raw, sql, type Sql } from "../../sql";
import type { Column } from "../../vault";
import type { Load } from "../load";
import type { Payload } from "../payload";

/** Keeps the rows whose first key column, given here, is among those of interest. */
export type KeyFilter = (firstKey: Sql) => Sql;

export interface TimelineShape {
  /** The first is never null. The others, such as a dependent child's keys, may be. */
  readonly keyTypes: readonly DataType[];
  readonly sequenceType?: DataType;
}

/**
 * Names the columns that the steps pass on: `key_1`, `key_2`…, `applied`, `state`, and `sequence_no` where the source
 * has `orderBy`. A user's column never appears under its own name here, so none can clash.
 */
export class TimelineColumns {
  readonly keyNames: readonly string[];

  constructor(
    private readonly shape: TimelineShape,
    private readonly stateType: DataType,
  ) {
    this.keyNames = shape.keyTypes.map((_, index) => `key_${index + 1}`);
  }

  get isOrdered(): boolean {
    return this.shape.sequenceType !== undefined;
  }

  key(alias?: string): Sql {
    return qualified(this.keyNames, alias);
  }

  /** The key and the applied time. */
  instant(alias?: string): Sql {
    return qualified([...this.keyNames, "applied"], alias);
  }

  /** The instant, the state and the sequence. */
  all(alias?: string): Sql {
    return qualified([...this.keyNames, "applied", "state", ...(this.isOrdered ? ["sequence_no"] : [])], alias);
  }

  /** A select list that gives values these names. */
  named(key: readonly Sql[], applied: Sql, state: Sql, sequence: Sql | undefined): Sql[] {
    return [
      ...this.keyNames.map((name, index) => sql`${key[index]} AS ${raw(name)}`),
      sql`${applied} AS applied`,
      sql`${state} AS state`,
      ...(this.isOrdered ? [sql`${sequence ?? sql`NULL`} AS sequence_no`] : []),
    ];
  }

  sameKey(alias: string, other: string | readonly Sql[]): Sql {
    return and(
      this.keyNames.map((name, index) => {
        const [left, right] = [
          raw(`${alias}.${name}`),
          typeof other === "string" ? raw(`${other}.${name}`) : other[index],
        ];
        return index === 0 ? sql`${left} = ${right}` : sql`EQUAL_NULL(${left}, ${right})`;
      }),
    );
  }

  sameInstant(alias: string, other: string): Sql {
    return sql`${this.sameKey(alias, other)} AND ${raw(alias)}.applied = ${raw(other)}.applied`;
  }

  sameVersion(alias: string, other: string): Sql {
    return sql`${this.sameInstant(alias, other)} AND ${raw(alias)}.state = ${raw(other)}.state`;
  }

  /** As the columns of a scratch table. */
  get definitions(): Column[] {
    const { keyTypes, sequenceType } = this.shape;
    return [
      ...keyTypes.map((type, index) => ({ name: `KEY_${index + 1}`, type })),
      { name: "APPLIED", type: TIMESTAMP_NTZ },
      { name: "STATE", type: this.stateType },
      ...(sequenceType ? [{ name: "SEQUENCE_NO", type: sequenceType }] : []),
    ];
  }
}

/** A version as the batch `b` holds it. */
export interface StagedVersion {
  readonly key: readonly Sql[];
  readonly state: Sql;
  readonly usable: Sql;
}

export interface Timeline {
  readonly columns: TimelineColumns;
  /** The scratch table in which the steps say what becomes of each staged version. */
  readonly verdicts: Sql;
  /** A query: what the batch says. */
  readonly observed: Sql;
  /** A query: what the satellite says, with `loaded`. Of several rows for an instant, the last loaded is in force. */
  readonly stored: (filter?: KeyFilter) => Sql;
  /** A query like `stored`: what was seen, stored or not. Its states are null where only its sequences count. */
  readonly sighted?: (filter: KeyFilter) => Sql;
  /** The state of a key before its first row, where that is a state like any other. */
  readonly initialState?: Sql;
  /** Where both queries also have the payload's traits. */
  readonly payload?: Payload;
}

/**
 * `NEW` is stored. `REPAIR` is an earlier sighting that a late row has made a change. `IGNORED` is a replay, or outranked.
 * `OPEN` marks a key whose timeline needs a closer look. A version that merely repeats the row before gets no verdict.
 */
export function verdictsTable(load: Load, columns: TimelineColumns): Sql {
  return load.scratch("VERDICTS", [...columns.definitions, { name: "VERDICT", type: VARCHAR }]);
}

export function keysIn(table: Sql, condition?: Sql): KeyFilter {
  return (key) => sql`${key} IN (SELECT key_1 FROM ${table}${condition && sql` WHERE ${condition}`})`;
}

function qualified(names: readonly string[], alias: string | undefined): Sql {
  return raw(names.map((name) => (alias ? `${alias}.${name}` : name)).join(", "));
}
