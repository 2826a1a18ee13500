import type { Variable } from "../../syntax/ast";
import type { DataType } from "../../syntax/data-types";
import type { Typed, ValueContext } from "../values/typed";
import type { Feature } from "./features";

/** What a statement's names mean. Each method throws a `SqlError` for what does not exist or is not allowed. */
export interface Environment {
  readonly values: ValueContext;
  /** A table, view or stream to read, by its name as written. Called once for each mention. */
  relation(name: readonly string[]): Relation;
  /** A table to write. Called once for each mention, with what the statement does to it. */
  target(name: readonly string[], actions: readonly Action[]): Target;
  variable(variable: Variable): Typed;
  /** A scalar function that depends on the session, such as `CURRENT_ROLE`. Asked before the built-in ones. */
  sessionFunction(name: readonly string[], args: readonly Typed[]): Typed | undefined;
  /** A function in `TABLE(…)`, other than FLATTEN, SPLIT_TO_TABLE and GENERATOR. */
  tableFunction(name: readonly string[], args: readonly Argument[]): Relation;
  /** Inside a SQL function's body: the argument that a name means when no column has it. */
  argument?(name: string): Typed | undefined;
}

export interface Argument {
  /** Set by `name => value`. */
  readonly name?: string;
  readonly value: Typed;
}

export interface RelationColumn {
  readonly name: string;
  readonly type: DataType;
  /** Its name in DuckDB, which needs no quotes. */
  readonly physical: string;
  /** It holds a bare `NULL`. */
  readonly untyped?: true;
}

export interface Relation {
  /** What can follow FROM and take an alias: a table's name, or a query in parentheses. */
  readonly sql: string;
  readonly columns: readonly RelationColumn[];
  /** The full name, with which columns can be qualified. */
  readonly path?: readonly string[];
  /** Those of the query behind a view. */
  readonly features?: ReadonlySet<Feature>;
  readonly narrowed?: Narrowing;
}

/**
 * Gives what may stand for `sql` where only some columns are used, by their physical names. DuckDB would plan every
 * column before it drops the others, and a view may have hundreds of costly ones.
 */
export type Narrowing = (uses: (physical: string) => boolean) => string;

export interface TargetColumn extends RelationColumn {
  readonly nullable: boolean;
  /** A Snowflake expression. */
  readonly default?: string | null;
}

/** Its `sql` names a DuckDB table. */
export interface Target extends Relation {
  readonly columns: readonly TargetColumn[];
  /** Hidden columns, and the DuckDB expression that every inserted row gets in each. */
  readonly stamps?: readonly { readonly physical: string; readonly sql: string }[];
  readonly screen?: Screen;
}

/** For a table under this alias: by physical name, what stands for each masked column, and which rows show. */
export type Screen = (alias: string) => { readonly masked: ReadonlyMap<string, string>; readonly visible?: string };

export type Action = "INSERT" | "UPDATE" | "DELETE";

export interface TranslatedQuery {
  /** A DuckDB query with exactly these columns, in this order. */
  readonly sql: string;
  readonly columns: readonly RelationColumn[];
  readonly features: ReadonlySet<Feature>;
  readonly narrowed?: Narrowing;
}

export interface TranslatedDml {
  /** The names of the columns of the one row that the statement returns. Each holds a count. */
  readonly counts: readonly string[];
  /** To be run in order, on one connection, in one transaction. */
  readonly steps: readonly Step[];
}

export interface Step {
  readonly sql: string;
  readonly effect?: { readonly target: Target; readonly action: Action };
  /** The step returns one number, which is added to the count at this index. With `effect`, these are rows affected. */
  readonly count?: number;
}
