// Finds a wrong column in a derived source's query, which the database would report halfway through a deployment.
import type { Query, QueryBody } from "../../syntax/ast";
import { VARCHAR } from "../../syntax/data-types";
import { type Node, outputName, walk } from "../../syntax/references";
import { APPLIED_END, names, tableColumns } from "../layout";
import type { LoadedTable } from "../vault";
import type { Path, Problems } from "./problems";
import type { SourceEntry } from "./sources";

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
      return node.items
        .filter(({ alias, expression }) => alias !== undefined || expression.kind !== "column")
        .map(outputName);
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

/** The query must give each declared column once, where its text says which it gives. */
export function checkQueryOutput(query: Query, { path, given, source }: SourceEntry, problems: Problems): void {
  const outputs = outputsOf(query);
  if (!outputs) return;
  const labels = Object.keys(given.columns ?? {});
  source.columns.forEach(({ name }, index) => {
    const at = [...path, "columns", labels[index] ?? name];
    if (!outputs.includes(name)) {
      const fix = problems.suggest(name, outputs, "Name one of its results so, with AS.");
      problems.add("unknown-name", at, `The query gives no column named ${name}.`, fix);
    } else if (outputs.indexOf(name) !== outputs.lastIndexOf(name)) {
      problems.add("duplicate", at, `The query gives several columns named ${name}.`, "Rename all but one, with AS.");
    }
  });
}

function outputsOf(body: QueryBody): string[] | undefined {
  while (body.kind === "query" || (body.kind === "set" && !body.byName)) {
    body = body.kind === "query" ? body.body : body.left;
  }
  if (body.kind !== "select" || body.items.some(({ expression }) => expression.kind === "star")) return undefined;
  return body.items.map(outputName);
}
