import type { DataType } from "./data-types";

// Every name here is as Snowflake stores it: folded to upper case unless it was quoted.

export type Expression =
  | Literal
  | ColumnReference
  | Variable
  | Call
  | Case
  | { readonly kind: "position"; readonly table: readonly string[]; readonly position: number }
  | { readonly kind: "identifier"; readonly name: IndirectName }
  | { readonly kind: "interval"; readonly text: string }
  | { readonly kind: "unary"; readonly operator: "-" | "+" | "NOT"; readonly operand: Expression }
  | {
      readonly kind: "binary";
      readonly operator: BinaryOperator;
      readonly left: Expression;
      readonly right: Expression;
    }
  | { readonly kind: "isNull"; readonly negated: boolean; readonly operand: Expression }
  | Between
  | Like
  | {
      readonly kind: "in";
      readonly negated: boolean;
      readonly operand: Expression;
      readonly list: readonly Expression[];
    }
  | Quantified
  | { readonly kind: "exists" | "subquery"; readonly query: Query }
  | { readonly kind: "cast"; readonly operand: Expression; readonly type: DataType; readonly try: boolean }
  /** One step into a semi-structured value: `v:a`, `v.a` after a colon, `v['a']` or `v[0]`. */
  | { readonly kind: "element"; readonly operand: Expression; readonly key: Expression }
  | { readonly kind: "row"; readonly items: readonly Expression[] }
  | Star;

export type Comparison = "=" | "<>" | "<" | "<=" | ">" | ">=";
export type BinaryOperator =
  Comparison | "+" | "-" | "*" | "/" | "%" | "||" | "AND" | "OR" | "IS DISTINCT FROM" | "IS NOT DISTINCT FROM";

export interface Literal {
  readonly kind: "literal";
  readonly type: "string" | "number" | "binary" | "boolean" | "null";
  /** The text, the digits as written, the hex digits, `TRUE`, `FALSE` or `NULL`. */
  readonly value: string;
}

export interface ColumnReference {
  readonly kind: "column";
  /** What stands before the column's name, if anything. */
  readonly table: readonly string[];
  readonly name: string;
  readonly offset: number;
}

/** `:name` of a scripting block, `$name` of the session, or a placeholder: `?` and `:1` are named by their number. */
export interface Variable {
  readonly kind: "variable";
  readonly sigil: ":" | "$";
  readonly name: string;
}

/** Also what has syntax of its own but is a function: `EXTRACT(… FROM …)`, `[…]`, `{…}`, `CURRENT_DATE`, `COLLATE`. */
export interface Call {
  readonly kind: "call";
  readonly name: readonly string[];
  readonly args: readonly Expression[];
  readonly named?: readonly NamedArgument[];
  readonly distinct?: boolean;
  readonly nulls?: "IGNORE" | "RESPECT";
  readonly withinGroup?: readonly Ordering[];
  readonly over?: Window;
}

export interface NamedArgument {
  readonly name: string;
  readonly value: Expression;
}

export interface Case {
  readonly kind: "case";
  readonly operand?: Expression;
  readonly branches: readonly { readonly when: Expression; readonly then: Expression }[];
  readonly otherwise?: Expression;
}

export interface Between {
  readonly kind: "between";
  readonly negated: boolean;
  readonly operand: Expression;
  readonly low: Expression;
  readonly high: Expression;
}

export interface Like {
  readonly kind: "like";
  readonly operator: "LIKE" | "ILIKE" | "RLIKE";
  readonly negated: boolean;
  readonly operand: Expression;
  /** Only `LIKE ANY` and `LIKE ALL` have several patterns. */
  readonly quantifier: "ANY" | "ALL";
  readonly patterns: readonly Expression[];
  readonly escape?: Expression;
}

/** `x > ALL (query)`. `IN (query)` is `= ANY`, and `NOT IN (query)` is `<> ALL`. */
export interface Quantified {
  readonly kind: "quantified";
  readonly operator: Comparison;
  readonly quantifier: "ANY" | "ALL";
  readonly operand: Expression;
  readonly query: Query;
}

export interface Star {
  readonly kind: "star";
  readonly table: readonly string[];
  readonly ilike?: string;
  readonly exclude: readonly string[];
  readonly replace: readonly NamedArgument[];
  readonly rename: readonly { readonly from: string; readonly to: string }[];
}

export interface Ordering {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nulls?: "FIRST" | "LAST";
}

export interface Window {
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly Ordering[];
  readonly frame?: { readonly unit: "ROWS" | "RANGE"; readonly from: FrameBound; readonly to: FrameBound };
}

export interface FrameBound {
  readonly side: "PRECEDING" | "CURRENT ROW" | "FOLLOWING";
  /** Left out: unbounded. */
  readonly distance?: Expression;
}

/** What stands in `IDENTIFIER(…)` or `TABLE(…)`. */
export type IndirectName = Literal | Variable;
export type ObjectName = readonly string[] | IndirectName;

export interface Query {
  readonly kind: "query";
  readonly with: readonly CommonTable[];
  readonly body: QueryBody;
  readonly orderBy: readonly Ordering[];
  readonly limit?: Expression;
  readonly offset?: Expression;
}

export type QueryBody = Select | SetOperation | Values | Query;

export interface CommonTable {
  readonly name: string;
  readonly columns?: readonly string[];
  readonly query: Query;
}

export interface SetOperation {
  readonly kind: "set";
  readonly operator: "UNION" | "UNION ALL" | "INTERSECT" | "EXCEPT";
  readonly byName: boolean;
  readonly left: QueryBody;
  readonly right: QueryBody;
}

export interface Values {
  readonly kind: "values";
  readonly rows: readonly (readonly Expression[])[];
}

export interface Select {
  readonly kind: "select";
  readonly distinct: boolean;
  readonly top?: Expression;
  readonly items: readonly SelectItem[];
  /** The variables of a scripting block's `SELECT … INTO :a, :b`. */
  readonly into?: readonly string[];
  readonly from?: Source;
  readonly where?: Expression;
  readonly groupBy?: "ALL" | readonly Grouping[];
  readonly having?: Expression;
  readonly qualify?: Expression;
}

export interface SelectItem {
  readonly expression: Expression;
  readonly alias?: string;
  /** The expression as written, which names the column when nothing else does. */
  readonly text: string;
}

export type Grouping =
  | Expression
  | {
      readonly kind: "grouping";
      readonly form: "ROLLUP" | "CUBE" | "GROUPING SETS";
      readonly sets: readonly (readonly Expression[])[];
    };

export type Source = TableSource | DerivedSource | FunctionSource | PivotSource | UnpivotSource | Join;

export interface Alias {
  readonly name: string;
  readonly columns?: readonly string[];
}

export interface TableSource {
  readonly kind: "table";
  readonly name: ObjectName;
  readonly alias?: Alias;
  readonly sample?: Sample;
}

export interface Sample {
  readonly size: number;
  readonly unit: "ROWS" | "PERCENT";
}

export interface DerivedSource {
  readonly kind: "derived";
  readonly query: Query;
  readonly lateral: boolean;
  readonly alias?: Alias;
  readonly sample?: Sample;
}

/** `TABLE(f(…))` or `LATERAL f(…)`. */
export interface FunctionSource {
  readonly kind: "function";
  readonly call: Call;
  readonly alias?: Alias;
}

export interface PivotSource {
  readonly kind: "pivot";
  readonly source: Source;
  readonly aggregate: Call;
  readonly column: ColumnReference;
  readonly values: readonly SelectItem[];
  readonly otherwise?: Expression;
  readonly alias?: Alias;
}

export interface UnpivotSource {
  readonly kind: "unpivot";
  readonly source: Source;
  readonly includeNulls: boolean;
  readonly valueColumn: string;
  readonly nameColumn: string;
  readonly columns: readonly ColumnReference[];
  readonly alias?: Alias;
}

export interface Join {
  readonly kind: "join";
  /** A comma is a cross join. */
  readonly type: "INNER" | "LEFT" | "RIGHT" | "FULL" | "CROSS" | "ASOF";
  readonly left: Source;
  readonly right: Source;
  readonly natural?: boolean;
  readonly match?: Expression;
  readonly on?: Expression;
  readonly using?: readonly string[];
}

export type Dml = Insert | MultiInsert | Update | Delete | Merge;

export interface Insert {
  readonly kind: "insert";
  readonly overwrite: boolean;
  readonly table: ObjectName;
  readonly columns?: readonly string[];
  readonly source: Query | InsertedRows;
}

/** The keyword DEFAULT, where a value is stored. */
export type StoredValue = Expression | { readonly kind: "default" };

export interface InsertedRows {
  readonly kind: "rows";
  readonly rows: readonly (readonly StoredValue[])[];
}

export interface MultiInsert {
  readonly kind: "multiInsert";
  readonly overwrite: boolean;
  readonly mode: "ALL" | "FIRST";
  /** An unconditional insert has one branch without `when`. */
  readonly branches: readonly { readonly when?: Expression; readonly into: readonly InsertTarget[] }[];
  readonly otherwise: readonly InsertTarget[];
  readonly source: Query;
}

export interface InsertTarget {
  readonly table: ObjectName;
  readonly columns?: readonly string[];
  readonly values?: readonly StoredValue[];
}

export interface Assignment {
  readonly column: ColumnReference;
  readonly value: StoredValue;
}

export interface Update {
  readonly kind: "update";
  readonly target: TableSource;
  readonly set: readonly Assignment[];
  readonly from?: Source;
  readonly where?: Expression;
}

export interface Delete {
  readonly kind: "delete";
  readonly target: TableSource;
  readonly using?: Source;
  readonly where?: Expression;
}

export interface Merge {
  readonly kind: "merge";
  readonly target: TableSource;
  readonly source: Source;
  readonly on: Expression;
  readonly clauses: readonly MergeClause[];
}

export type MergeClause = { readonly condition?: Expression } & (
  | { readonly action: "UPDATE"; readonly set: readonly Assignment[] }
  | { readonly action: "DELETE" }
  | { readonly action: "INSERT"; readonly columns?: readonly string[]; readonly values: readonly StoredValue[] }
);
