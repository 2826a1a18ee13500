// Which column types of an adopted table can stay, although the vault would have chosen others.
import type { DataType } from "../../syntax/data-types";
import { fit } from "../model/layouts";
import type { ColumnPlan, TablePlan } from "../plan";
import type { Column, LoadedTable } from "../vault";
import { loadedTableOf } from "./identity";

/** A load time is a whole number of milliseconds. */
const LOAD_TIME: DataType = { kind: "TIMESTAMP_NTZ", precision: 3 };

/**
 * Other tools store business keys and times in their sources' types, where this vault would choose text and
 * timestamps. Such a column can stay, as long as it holds all that the loaders will put into it.
 */
export function servesAsItIs(table: TablePlan, { name }: ColumnPlan, stored: DataType | undefined): boolean {
  const owner = loadedTableOf(table);
  if (!owner || table.role !== "vault" || !stored || stored.kind === "VARCHAR") return false;
  const incoming = incomingTypes(owner, name);
  const sameFamily = (type: DataType): boolean => type.kind === stored.kind || type.kind === "DATE";
  return incoming.length > 0 && incoming.every((type) => sameFamily(type) && fit(type, stored) === "fits");
}

function incomingTypes(table: LoadedTable, name: string): DataType[] {
  const sources = "feeds" in table ? table.feeds.map(({ source }) => source) : [table.source];
  if (name === table.audit.loaded) return [LOAD_TIME];
  if (name === table.audit.applied || name === table.audit.lastSeen) {
    return sources.map(({ appliedAt }) => appliedAt?.type ?? LOAD_TIME);
  }
  const types = (lists: readonly (readonly Column[])[], place: number): DataType[] =>
    lists.flatMap((columns) => columns[place]?.type ?? []);
  if (table.type === "hub") {
    return types(
      table.feeds.flatMap(({ keys }) => keys.map(({ columns }) => columns)),
      table.keys.indexOf(name),
    );
  }
  if (table.type !== "link") return [];
  return types(
    table.feeds.flatMap(({ keys }) => keys.map(({ childKeys }) => childKeys)),
    table.childKeys.indexOf(name),
  );
}
