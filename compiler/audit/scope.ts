import type { ReadOptions } from "../adopted/stored-rows";
import { Context } from "../context";
import type { TableFacts } from "../deployment/manifest";
import { hasHashKey } from "../layout";
import type { Plan } from "../plan";
import { columnOf, join, sql, type Sql } from "../sql";
import type { Hub, LoadedTable } from "../vault";

export type CheckName =
  "duplicate" | "orphan" | "ghost" | "overlap" | "presence" | "hash" | "snapshot" | "grain" | "erasure";

export interface Check {
  readonly name: CheckName;
  /** What it says of the rows that it finds. */
  readonly fault: string;
  /** For the rows at fault, with one column KEY that says which they are. */
  readonly query: Sql;
  /** What it finds may be as it should be. */
  readonly isAllowed?: boolean;
}

/** The collision codes that a hub's keys may have been hashed with. */
export type Codes = (hub: Hub) => readonly string[];

/** What all checks of one vault share. */
export class Scope extends Context {
  constructor(
    readonly plan: Plan,
    readonly codes: Codes,
    readonly factsOf: (table: LoadedTable) => Partial<TableFacts> | undefined = () => undefined,
  ) {
    super(plan.vault);
  }

  protected override readOptions(table: LoadedTable): ReadOptions {
    return { retired: this.factsOf(table)?.retired };
  }

  /** The key of a row of the table with the alias `t`, for people. */
  key(table: LoadedTable): Sql {
    if (hasHashKey(table)) return this.hashing.hex(columnOf("t", table.hashKey));
    const parts = table.keys.map(({ name }) => sql`TO_VARCHAR(${columnOf("t", name)})`);
    return join(parts, " || ', ' || ");
  }
}
