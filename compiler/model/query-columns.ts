// Finds a misspelt column in a derived source's query, which the database would report halfway through a deployment.
import type { Query } from "../../syntax/ast";
import { VARCHAR } from "../../syntax/data-types";
import { walk, type Node } from "../../syntax/references";
import { APPLIED_END, names, tableColumns } from "../layout";
import type { LoadedTable } from "../vault";
import type { Path, Problems } from "./problems";

/** These bring columns whose names the query does not spell out. */
const OPAQUE: readonly Node["kind"][] = ["function", "pivot", "unpivot", "values"];

/** Only a name that none of `tables` has, and that the query itself does not give, is reported. */
export function checkQueryColumns(query: Query, tables: readonly LoadedTable[], path: Path, problems: Problems): void {
  const nodes: Node[] = [];
  walk(query, (node) => nodes.push(node));
  if (nodes.some(({ kind }) => OPAQUE.includes(kind))) return;

  const stored = tables.flatMap((table) => names(tableColumns(table, VARCHAR)));
  const known = new Set([...stored, APPLIED_END, ...nodes.flatMap(namesGiven)]);
  for (const name of new Set(nodes.flatMap(namesUsed))) {
    if (known.has(name)) continue;
    const fix = problems.suggest(name, stored, "Correct it, unless the stored table has more columns than the model.");
    problems.add("unknown-column", path, `No table that the query reads has a column ${name}.`, fix);
  }
}

function namesUsed(node: Node): readonly string[] {
  if (node.kind === "join") return node.using ?? [];
  return node.kind === "column" ? [node.name] : [];
}

function namesGiven(node: Node): readonly string[] {
  switch (node.kind) {
    case "select":
      return node.items.flatMap(
        ({ alias, expression, text }) => alias ?? (expression.kind === "column" ? [] : text.toUpperCase()),
      );
    case "query":
      return node.with.flatMap(({ columns = [] }) => columns);
    case "star":
      return node.rename.map(({ to }) => to);
    case "table":
    case "derived":
      return node.alias?.columns ?? [];
    default:
      return [];
  }
}
