// What a migration or an undo asks of the mechanism that they share.

import type { Result } from "../../syntax/connection";
import { block } from "../deployment/blocks";
import type { Entry, Place } from "../deployment/manifest";
import { inUtilities } from "../names";
import type { PersonalColumn, TablePlan } from "../plan";
import { immediate, objectId, raw, sql, type Sql } from "../sql";
import type { ObjectName } from "../vault";

export interface NewTable {
  readonly name: ObjectName;
  /** The table that it takes its grants, policies and other columns from. Under another name, that one goes aside. */
  readonly old: ObjectName;
  /** Whether that one stays although it has another name. */
  readonly oldStays?: boolean;
  /** Left out: the columns are those of the old table. */
  readonly plan?: Pick<TablePlan, "columns" | "comment" | "changeTracking">;
  /** The new name of each old column that has one, or null for one that goes. */
  readonly renamed?: ReadonlyMap<string, string | null>;
  readonly personal?: readonly PersonalColumn[];
  /** Old columns whose policy the new table does not take over. */
  readonly unmasked?: readonly string[];
  /** Roles whose grants it does not take over. */
  readonly ungranted?: readonly string[];
  /** The columns that `rows` gives. */
  readonly filled: readonly string[];
  readonly rows: Sql;
  /** A query for how many rows that must be, where that is known beforehand. */
  readonly expected?: Sql;
  /** Ghosts and sentinels, for the table under the name that it is built with. */
  seeds?(built: ObjectName): readonly string[];
  /** It only takes rows that leave the old table, which stays. */
  readonly isExcerpt?: boolean;
}

/** What the stored rows leave open. Nothing is rebuilt while the query counts any. */
export interface Obstacle {
  readonly table: string;
  readonly count: Sql;
  explain(found: number): string;
  /** What it means if the query fails, whose own error may quote a personal value. */
  readonly ifItFails?: string;
}

export interface Work {
  readonly tables: readonly NewTable[];
  /** The entries of the manifest that change with the tables. */
  readonly entries?: readonly Entry<unknown>[];
  /** What the new tables need, and the deployed vault lacks. */
  readonly first?: readonly Sql[];
  /** They commit together with the word that the new tables are whole. */
  readonly whenBuilt?: readonly Sql[];
}

/** Temporary tables, which no other session sees. */
export class Scratch {
  private readonly tables: Sql[] = [];

  constructor(
    private readonly place: Place,
    private readonly execute: (statement: Sql) => Promise<Result>,
  ) {}

  async table(query: Sql): Promise<Sql> {
    const table = this.next();
    await this.execute(sql`
      CREATE OR REPLACE TEMPORARY TABLE ${table} AS
      ${query}`);
    return table;
  }

  /** Like `table`, for a query on a stream, whose offset would move if a table were made from it directly. */
  async copyOf(query: Sql): Promise<Sql> {
    const table = this.next();
    const copy = sql`CREATE OR REPLACE TEMPORARY TABLE ${table} AS SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`;
    await this.execute(raw(immediate(block([query, copy]))));
    return table;
  }

  private next(): Sql {
    const table = objectId(inUtilities(this.place, `DV_REBUILD_WORK_${this.tables.length + 1}`));
    this.tables.push(table);
    return table;
  }

  /** Runs a statement on them. Gives the first column of its result, without nulls. */
  async values(statement: Sql): Promise<string[]> {
    return (await this.execute(statement)).rows.flatMap(([value]) => value ?? []);
  }

  async drop(): Promise<void> {
    for (const table of this.tables.splice(0)) await this.execute(sql`DROP TABLE IF EXISTS ${table}`);
  }
}

/** In the rebuild's own schema a table keeps its name, unless one of another schema has taken it. */
export function sideNames(tables: readonly NewTable[]): (table: ObjectName) => string {
  const all = tables.flatMap(({ name, old }) => [name, old]);
  return ({ schema, name }) =>
    all.find((other) => other.name === name)?.schema === schema ? name : `${schema}_${name}`;
}
