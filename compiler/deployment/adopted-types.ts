// Which column types of an adopted table can stay, although the vault would have chosen others.
import type { DataType } from "../../syntax/data-types";
import { sourcesOf } from "../graph/dependencies";
import { fit } from "../model/layouts";
import type { ColumnPlan, TablePlan } from "../plan";
import type { HubKey, LinkKey, LoadedTable } from "../vault";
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
  // Nothing is put into somebody else's table, and its keys are read as text.
  if (owner.readOnly && "feeds" in owner && ("keys" in owner ? owner.keys : owner.childKeys).includes(name))
    return true;
  const { loadedType, appliedType, period } = owner.layout ?? {};
  const date = [period?.start, period?.end].find((column) => column?.name === name);
  if (date) return date.type.kind === stored.kind;
  const declared = name === owner.audit.loaded ? loadedType : name === owner.audit.applied ? appliedType : undefined;
  if (declared)
    return (
      declared.kind === stored.kind &&
      (name !== owner.audit.loaded || !("precision" in stored) || stored.precision >= 3)
    );
  const incoming = incomingTypes(owner, name);
  const sameFamily = (type: DataType): boolean => type.kind === stored.kind || type.kind === "DATE";
  return incoming.length > 0 && incoming.every((type) => sameFamily(type) && fit(type, stored) === "fits");
}

function incomingTypes(table: LoadedTable, name: string): DataType[] {
  if (name === table.audit.loaded) return [LOAD_TIME];
  if (name === table.audit.applied || name === table.audit.lastSeen) {
    return sourcesOf(table).map(({ appliedAt }) => appliedAt?.type ?? LOAD_TIME);
  }
  if (!("feeds" in table)) return [];
  const keys = table.feeds.flatMap<HubKey | LinkKey>((feed) => feed.keys);
  return keys.flatMap((key) => table.kind.columnFor(table, key, name)?.type ?? []);
}
