import type { Expression, ObjectName, Query, QueryBody, Source } from "../../syntax/ast";
import { parseName } from "../../syntax/parse";
import type { Typed, ValueContext } from "../values";
import type { BoundSource } from "./bound-source";
import { Columns, type Field } from "./columns";
import type { Environment, Narrowing, Relation } from "./environment";
import { compilationError } from "./errors";
import type { Feature } from "./features";
import type { Groups } from "./groups";

/** What a query sees of the statement around it. */
export interface Context {
  readonly environment: Environment;
  readonly values: ValueContext;
  readonly features: Set<Feature>;
  readonly commonTables: ReadonlyMap<string, Relation>;
  readonly outer?: Correlation;
  readonly binders: Binders;
}

/** Expressions, queries and sources hold one another. An inner one is bound through these, so no import goes back up. */
interface Binders {
  expression(node: Bindable, scope: Scope): Typed;
  query(query: Query, context: Context): BoundQuery;
  body(body: QueryBody, context: Context): BoundQuery;
  source(source: Source, context: Context, left?: Columns): BoundSource;
}

/** The scope around a subquery, and how the subquery has used it so far. */
export interface Correlation {
  readonly scope: Scope;
  references: number;
  /** The conditions that hold such a reference. */
  readonly conditions: ("equality" | "other")[];
}

/** A query in DuckDB's dialect. */
export interface BoundQuery extends Pick<Relation, "columns"> {
  readonly sql: string;
  /** It gives at most one row, whatever the data. */
  readonly singleRow?: boolean;
  /** By column: the value that every row has, where that is known. */
  readonly constants?: readonly Typed["constant"][];
}

export interface BoundSelect extends BoundQuery {
  readonly narrowed?: Narrowing;
}

/** An expression, or a column that `*` stood for. */
export type Bindable = Expression | { readonly kind: "field"; readonly field: Field };

export interface Item {
  readonly name: string;
  readonly expression: Bindable;
  readonly index: number;
}

/** Where an expression stands, which decides what it may use. */
export interface Scope {
  readonly context: Context;
  readonly columns: Columns;
  /** For messages. */
  readonly clause: string;
  readonly aliases?: Aliases;
  /** Set where the expression is evaluated once per group. */
  readonly groups?: Groups;
  readonly allowsWindows?: boolean;
}

export interface Aliases {
  readonly items: ReadonlyMap<string, readonly Item[]>;
  /** Only the items before this one can be named. */
  readonly before: number;
  /** In ORDER BY an alias hides a column. Everywhere else the column wins. */
  readonly preferred?: boolean;
}

export function bind(node: Bindable, scope: Scope): Typed {
  return scope.context.binders.expression(node, scope);
}

/** The scope of an expression that is evaluated for each row of FROM. */
export function beforeGrouping(scope: Scope, clause: string): Scope {
  const aliases = scope.aliases && { ...scope.aliases, preferred: false };
  return { context: scope.context, columns: scope.columns, aliases, clause };
}

export function scopeOf(context: Context, clause: string, columns = Columns.NONE): Scope {
  return { context, columns, clause };
}

/** The context of a query that may refer to this scope. */
export function inside(scope: Scope): Context & { readonly outer: Correlation } {
  return { ...scope.context, outer: { scope, references: 0, conditions: [] } };
}

/** The parts of a name, which `IDENTIFIER(…)` may hold as text or in a variable. */
export function resolveObjectName(name: ObjectName, environment: Pick<Environment, "variable">): readonly string[] {
  if (!("kind" in name)) return name;
  const text = name.kind === "literal" ? name.value : environment.variable(name).constant;
  if (typeof text !== "string") throw compilationError("IDENTIFIER needs a name, and its variable holds none.");
  return parseName(text);
}

export function wholeConstant({ constant, type }: Typed, what: string): string {
  if (type.kind === "NUMBER" && typeof constant === "string" && /^\d+$/.test(constant)) return constant;
  throw compilationError(`${what} must be a constant whole number that is not negative.`);
}
