// Walks over a syntax tree, and finds the columns and tables that it names.
import type { Call, ColumnReference, Dml, Expression, ObjectName, Query, SelectItem, Source } from "./ast";
import { wordSet } from "./keywords";
import { parseName } from "./parse";

export type Node = Expression | Query | Query["body"] | Source | Dml;

const DATE_PART_FIRST = wordSet("DATEADD TIMEADD TIMESTAMPADD DATEDIFF TIMEDIFF TIMESTAMPDIFF DATE_PART DATE_TRUNC");

/** Which argument of a call is a date part, where a bare word such as `day` names no column. */
export function datePartIndex({ name, args }: Call): number | undefined {
  const [only = ""] = name;
  const index = DATE_PART_FIRST.has(only) ? 0 : only === "LAST_DAY" ? 1 : undefined;
  const argument = index === undefined ? undefined : args[index];
  return argument?.kind === "column" && argument.table.length === 0 ? index : undefined;
}

/** These have a `kind`, yet only group the nodes that they hold. */
const GROUPS = wordSet("grouping rows default");

/** The nodes directly inside a node, in the order of its fields. */
export function children(node: Node): Node[] {
  if (node.kind === "column" || node.kind === "literal") return [];
  if (node.kind === "cast") return [node.operand];
  const found: Node[] = [];
  collectNodes(node, found);
  const datePart = node.kind === "call" ? datePartIndex(node) : undefined;
  return datePart === undefined ? found : found.toSpliced(datePart, 1);
}

function collectNodes(holder: object, found: Node[]): void {
  const values: unknown[] = Array.isArray(holder) ? holder : Object.values(holder);
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    if ("kind" in value && !GROUPS.has(value.kind as string)) found.push(value as Node);
    else collectNodes(value, found);
  }
}

/** Visits a node and all that it holds, parents first. Returning `false` skips what is inside a node. */
export function walk(root: Node, visit: (node: Node) => unknown): void {
  const pending = [root];
  for (let node; (node = pending.pop());) {
    if (visit(node) !== false) for (const child of children(node).reverse()) pending.push(child);
  }
}

/** The columns that an expression names, outside its subqueries. */
export function columnsUsed(expression: Expression): ColumnReference[] {
  const columns: ColumnReference[] = [];
  walk(expression, (node) => {
    if (node.kind === "column") columns.push(node);
    return node.kind !== "query";
  });
  return columns;
}

/** The name of the column that an item of a select list gives. */
export function outputName({ alias, expression, text }: SelectItem): string {
  return alias ?? (expression.kind === "column" ? expression.name : text.toUpperCase());
}

/** The parts of a name, unless a variable holds it. */
export function writtenName(name: ObjectName): readonly string[] | undefined {
  if (!("kind" in name)) return name;
  return name.kind === "literal" ? parseName(name.value) : undefined;
}

/** The tables and views that a node reads, once each, named as written. Common table expressions are not among them. */
export function tablesRead(root: Node): (readonly string[])[] {
  const tables = new Map<string, readonly string[]>();
  const search = (start: Node, hidden: ReadonlySet<string>): void =>
    walk(start, (node) => {
      const name = node.kind === "table" ? writtenName(node.name) : undefined;
      if (name && !(name.length === 1 && hidden.has(name[0] ?? ""))) tables.set(JSON.stringify(name), name);
      if (node.kind !== "query" || node.with.length === 0) return true;
      const visible = new Set(hidden);
      for (const { name, query } of node.with) {
        if (query.body.kind === "set" && query.body.operator === "UNION ALL") {
          // Only after its anchor does a common table's own name mean itself.
          search({ ...query, body: query.body.left }, visible);
          search({ ...query, body: query.body.right }, new Set([...visible, name]));
        } else search(query, visible);
        visible.add(name);
      }
      search({ ...node, with: [] }, visible);
      return false;
    });
  search(root, new Set());
  return [...tables.values()];
}
