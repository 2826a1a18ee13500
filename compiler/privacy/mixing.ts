// A derived source's query may put one person's value beside another's key, as a manager's name beside an employee.
// An erasure goes by the key, and would miss it. So a query is in doubt unless its form rules that out.
import type { Expression, Join, Query } from "../../syntax/ast";
import { parseQuery } from "../../syntax/parse";
import { walk, writtenName, type Node } from "../../syntax/references";
import { parsed } from "../editions/user-sql";
import type { Dataset, LineageColumn } from "../lineage/graph";
import type { Plan } from "../plan";
import type { Hub, QueryOrigin, Source, VaultTable } from "../vault";
import { distinctPeople, occurrencesOf } from "./people";
import { isShared, reachesOf } from "./reach";

export interface MixedColumn {
  readonly source: Source;
  readonly column: LineageColumn;
  readonly hub: Hub;
}

/** The columns of derived sources that may hold a value of somebody whose key is not in the row. */
export function mixedColumns(plan: Plan): MixedColumn[] {
  return (plan.lineage ?? []).flatMap((dataset) => {
    const { owner: source } = dataset;
    if (!("origin" in source) || source.origin.kind !== "query") return [];
    const { origin } = source;
    return dataset.columns.flatMap((column) =>
      (column.personal?.hubs ?? []).flatMap((hub) =>
        mayMix(plan, origin, { source, column, hub }) ? { source, column, hub } : [],
      ),
    );
  });
}

function mayMix(plan: Plan, origin: QueryOrigin, { source, column, hub }: MixedColumn): boolean {
  const people = distinctPeople(occurrencesOf(plan.vault, source).filter((each) => each.hub === hub));
  const keyNames = people.flatMap(({ key }) => key.columns.map(({ name }) => name));
  const keys = column.dataset.columns.filter(({ name }) => keyNames.includes(name));
  if (people.length === 0 || keys.includes(column) || column.expression !== undefined) return false;
  if (!column.inputs.some((input) => input.column.personal?.hubs.includes(hub))) return false;
  // Among several keys, the model says whose it is.
  if (people.length > 1)
    return !plan.vault.personal?.some((each) => each.source === source && each.column === column.name);

  const query = parsed(origin.query, parseQuery);
  const read = query && tablesIn(query, plan.lineage ?? []);
  if (!query || !read || new Set(read).size < read.length) return true;
  const roles = read.flatMap((table) =>
    "feeds" in table && "roles" in table ? table.roles.filter((role) => role.hub === hub) : [],
  );
  return (
    roles.length > 1 ||
    // A bridge pairs keys too.
    read.some((table) => !("feeds" in table || "source" in table)) ||
    keys.flatMap(queriedFrom).some(({ dataset }) => dataset.owner !== hub) ||
    column.inputs.some((input) => isAnothers(plan, input.column, hub, read)) ||
    !followsHashKeys(query, hashKeysOf(plan), [hub.hashKey, ...hub.keys])
  );
}

/** The vault's columns that a derived source's column is made of, also by way of `derive`. */
function queriedFrom({ dataset, inputs }: LineageColumn): LineageColumn[] {
  return inputs.flatMap(({ column }) => (column.dataset === dataset ? queriedFrom(column) : column));
}

/** Whether a stored value is tied to its person by a link that the query does not take to her. */
function isAnothers(plan: Plan, column: LineageColumn, hub: Hub, read: readonly VaultTable[]): boolean {
  const { owner, kind } = column.dataset;
  if (kind === "view" || kind === "function")
    return column.inputs.some((each) => isAnothers(plan, each.column, hub, read));
  if (!("audit" in owner)) return false;
  const links = reachesOf(plan.vault, owner, column).flatMap((reach) =>
    reach.hub === hub && isShared(reach) ? (reach.through?.link ?? []) : [],
  );
  return links.length > 0 && !links.some((link) => read.includes(link));
}

const hashKeysOf = ({ vault: { hubs, links } }: Plan): Set<string> =>
  new Set([...hubs, ...links].map(({ hashKey }) => hashKey));

/** A table for each time that it is read. Undefined if one is not the vault's, or if a common table is read twice. */
function tablesIn(query: Query, lineage: readonly Dataset[]): VaultTable[] | undefined {
  const [names, common] = [[] as string[], new Set<string>()];
  walk(query, (node) => {
    if (node.kind === "query") for (const { name } of node.with) common.add(name);
    if (node.kind === "table") names.push(writtenName(node.name)?.at(-1) ?? "");
    if (node.kind === "function" && !isFlatten(node)) names.push(node.call.name.at(-1) ?? "");
  });
  const owners = names
    .filter((name) => !common.has(name))
    .map((name) => lineage.find((each) => each.name === name)?.owner);
  const tables = owners.flatMap((owner) => (owner && "type" in owner ? owner : []));
  return tables.length === owners.length && new Set(names).size === names.length ? tables : undefined;
}

/** Whether rows meet only by equal hash keys, and windows stay within one of `person`'s. */
function followsHashKeys(query: Query, hashKeys: ReadonlySet<string>, person: readonly string[]): boolean {
  const holdsNoQuery = (root: Node): boolean => every(root, ({ kind }) => kind !== "query");
  const staysWithHer = (node: Node): boolean =>
    node.kind !== "call" || !node.over || node.over.partitionBy.some((key) => person.includes(nameOf(key) ?? ""));
  return every(query, (node) => {
    if (node.kind === "join") return isFlatten(node.right) || joinsBy(node, hashKeys);
    if (node.kind !== "select") return true;
    return node.items.every(
      ({ expression, alias = "" }) =>
        holdsNoQuery(expression) &&
        every(expression, staysWithHer) &&
        (!hashKeys.has(alias) || nameOf(expression) === alias),
    );
  });
}

const isFlatten = (node: Node): boolean => node.kind === "function" && node.call.name.at(-1) === "FLATTEN";

function joinsBy({ using = [], on }: Join, hashKeys: ReadonlySet<string>): boolean {
  const equates = (condition: Expression): boolean => {
    if (condition.kind !== "binary") return false;
    const { operator, left, right } = condition;
    if (operator === "AND") return equates(left) || equates(right);
    return operator === "=" && hashKeys.has(nameOf(left) ?? "") && nameOf(left) === nameOf(right);
  };
  return using.some((name) => hashKeys.has(name)) || (on !== undefined && equates(on));
}

const nameOf = (expression: Expression): string | undefined =>
  expression.kind === "column" ? expression.name : undefined;

function every(root: Node, holds: (node: Node) => boolean): boolean {
  let all = true;
  walk(root, (node) => (all &&= holds(node)));
  return all;
}
