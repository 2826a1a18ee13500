import type { Expression, Grouping, Merge, Select, SelectItem } from "../../syntax/ast";
import type { Columns, Field } from "./columns";
import { operandsOf } from "./expressions";

/** Whether a MERGE's text alone proves that no two source rows can meet one target row. */
export function meetsEachRowOnce({ source, on }: Merge, sourceColumns: Columns, targetColumns: Columns): boolean {
  if (source.kind !== "derived" || source.query.body.kind !== "select") return false;
  const key = uniqueKey(source.query.body);
  const fieldIn = (columns: Columns, node: Expression): Field | undefined =>
    node.kind === "column" ? columns.under(node.table)?.find(node.name) : undefined;
  // A conversion could make two different values equal.
  const equated = (sourceSide: Expression, targetSide: Expression): Field[] => {
    const field = fieldIn(sourceColumns, sourceSide);
    return field && field.type.kind === fieldIn(targetColumns, targetSide)?.type.kind ? [field] : [];
  };
  const joined = operandsOf("AND", on).flatMap((part) =>
    part.kind === "binary" && part.operator === "="
      ? [...equated(part.left, part.right), ...equated(part.right, part.left)]
      : [],
  );
  return key?.every((index) => joined.some((field) => field === sourceColumns.all.fields[index])) ?? false;
}

/** The places of the select items in which no two rows agree. One that is not selected is -1. */
function uniqueKey({ items, groupBy, qualify, distinct }: Select): number[] | undefined {
  if (items.some(({ expression }) => expression.kind === "star")) return undefined;
  const partition = qualify && partitionOfFirstRows(qualify);
  if (partition) return partition.map((key) => placeOf(key, items));
  if (groupBy === undefined || groupBy === "ALL") return distinct ? [...items.keys()] : undefined;
  return groupBy.map((key) => (key.kind === "literal" ? Number(key.value) - 1 : placeOf(key, items)));
}

/** The keys of `ROW_NUMBER() OVER (PARTITION BY keys …) = 1`. */
function partitionOfFirstRows(node: Expression): readonly Expression[] | undefined {
  if (node.kind !== "binary" || node.operator !== "=" || node.right.kind !== "literal") return undefined;
  return node.left.kind === "call" && node.left.name[0] === "ROW_NUMBER" ? node.left.over?.partitionBy : undefined;
}

function placeOf(key: Grouping, items: readonly SelectItem[]): number {
  const written = (node: Grouping): string => (node.kind === "column" ? JSON.stringify([node.table, node.name]) : "");
  return key.kind === "column" ? items.findIndex(({ expression }) => written(expression) === written(key)) : -1;
}
