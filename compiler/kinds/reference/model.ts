import { resolveHashedColumns } from "../../adopted/model";
import { APPLIED_END, SEQUENCE } from "../../layout";
import { checkAppliedColumn, resolveAttributes, resolveKeyAttributes } from "../../model/attributes";
import { columnsOf, loadedTable, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { Reference } from "../../vault";
import { REFERENCE, REFERENCE_WITH_HISTORY } from ".";

/** Null if the source is unknown. */
export function resolveReference(draft: Draft<"references">, scope: Scope): Reference | null {
  const { path, given } = draft;
  const from = scope.sources.find(given.source, [...path, "source"]);
  const kind = given.history ? REFERENCE_WITH_HISTORY : REFERENCE;
  const base = loadedTable("reference", kind, draft, from ? [from.source] : [], scope);
  const hashdiff = scope.naming.column("hashdiff", base.name, given.columnNames?.hashdiff, path);
  const columns = columnsOf(base, path, scope.problems);
  columns.claim(hashdiff, "the hashdiff", path);
  for (const name of [SEQUENCE, APPLIED_END]) columns.claim(name, "a column of the vault's own", path);
  if (given.keys && Object.keys(given.keys).length === 0) {
    scope.problems.add("invalid-value", [...path, "keys"], "The code has no column.", "Name at least one.");
  }
  const keys = resolveKeyAttributes(given.keys ?? [], [...path, "keys"], from, columns, scope);
  const attributes = resolveAttributes(
    draft,
    from,
    keys.map((key) => key.from),
    columns,
    scope,
  );
  if (!from) return null;
  checkAppliedColumn(base, path, from, scope);
  return {
    ...base,
    type: "reference",
    kind,
    source: from.source,
    keys,
    hashdiff,
    attributes,
    hashedColumns: resolveHashedColumns(given.hashedColumns, from, [...path, "hashedColumns"], scope),
    childKeys: [],
    drivingKey: [],
    lateRows: "keep",
  };
}
