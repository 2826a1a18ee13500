// What must hold for the keys of each table and view, in terms that any testing tool has.
import { sourcesOf } from "../../compiler/graph/dependencies";
import { hasHashKey, ownKey, versionKey } from "../../compiler/layout";
import type { Dataset } from "../../compiler/lineage";
import { DATE_KEY } from "../../compiler/marts/keys";
import { isMart, type Mart } from "../../compiler/marts/types";
import { currentView } from "../../compiler/names";
import type { Settings } from "../../compiler/settings";
import type { Hub, Link, LoadedTable, VaultTable } from "../../compiler/vault";

/** A column that is never null. */
export interface KeyTest {
  readonly column: string;
  readonly isUnique?: boolean;
  readonly refersTo?: {
    readonly table: VaultTable;
    readonly column: string;
    /** Whether ghosts and sentinels are among its values, which the other table may lack. */
    readonly hasGhosts?: boolean;
    /** Whether the model lets a value be missing there. */
    readonly mayDangle?: boolean;
  };
}

export function keyTests({ owner, object }: Dataset, settings: Settings): KeyTest[] {
  if (!("type" in owner) || "tables" in owner) return [];
  if (isMart(owner)) return martTests(owner);
  if (object.name === owner.table) return tableTests(owner);
  if (!("source" in owner) || object.name !== currentView(settings, owner.table).name) return [];
  const isUnique = versionKey(owner).length === 1 && !owner.kind.storesSets;
  return ownKey(owner).map((column) => ({ column, isUnique }));
}

function tableTests(table: LoadedTable): KeyTest[] {
  if (!hasHashKey(table)) {
    return ownKey(table).map((column) => ({ column, isUnique: table.keys.length === 1 && !table.kind.keepsHistory }));
  }
  const mayDangle = sourcesOf(table).some((source) => table.kind.orphanPolicy(table, source) === "pass");
  const pointer = (column: string, parent: Hub | Link): KeyTest => ({
    column,
    refersTo: { table: parent, column: parent.hashKey, hasGhosts: true, mayDangle },
  });
  if ("parent" in table) return [pointer(table.hashKey, table.parent.table)];
  const roles = "roles" in table ? table.roles : [];
  return [{ column: table.hashKey, isUnique: true }, ...roles.map(({ hashKey, hub }) => pointer(hashKey, hub))];
}

function martTests(mart: Mart): KeyTest[] {
  if ("key" in mart) return [{ column: mart.key, isUnique: true }];
  const [calendar] = mart.calendars;
  return [
    { column: DATE_KEY.name, refersTo: calendar && { table: calendar, column: calendar.key } },
    ...mart.roles.map(({ key, dimension }) => ({ column: key, refersTo: { table: dimension, column: dimension.key } })),
  ];
}
