import type { Context } from "../context";
import { inMarts, tableName } from "../names";
import type { DynamicTablePlan, Plan, ViewPlan } from "../plan";
import { id, objectId, sql, text, type Sql } from "../sql";
import type { Vault, VaultTable } from "../vault";
import type { Mart } from "./types";

/** Dimensions first, since facts read them. */
export const martsOf = ({ dimensions, facts }: Vault): Mart[] => [...dimensions, ...facts];

export function planMarts(context: Context): Pick<Plan, "dynamicTables" | "views"> {
  const { vault, settings } = context;
  const compute = settings.warehouses.snapshots;
  const dynamicTables: DynamicTablePlan[] = [];
  const views: ViewPlan[] = [];
  for (const mart of martsOf(vault)) {
    const { kind, targetLag } = mart;
    const planned = {
      name: inMarts(settings, mart.table),
      owner: mart,
      comment: mart.description,
      query: String(kind.query(context, mart)),
      reads: [...new Set(kind.parents(mart))].map((parent) => tableName(settings, parent)),
    };
    if (targetLag !== undefined && compute.kind !== "serverless") {
      const refreshMode = readsOthersTables(mart) ? undefined : "INCREMENTAL";
      dynamicTables.push({ ...planned, targetLag, warehouse: compute.name, refreshMode });
    } else views.push({ ...planned, role: "mart", changeTracking: false });
  }
  return { dynamicTables, views };
}

/** Snowflake tracks the changes of a table only for its owner. */
function readsOthersTables(table: VaultTable): boolean {
  return "readOnly" in table ? table.readOnly : table.kind.parents(table).some(readsOthersTables);
}

function typeAndName({ settings }: Vault, { table, targetLag }: Mart): Sql {
  return sql`${targetLag === undefined ? sql`VIEW` : sql`DYNAMIC TABLE`} ${objectId(inMarts(settings, table))}`;
}

/** Each by name, since the schema may also hold other people's marts. */
export function martGrants(vault: Vault): Sql[] {
  return martsOf(vault).map((mart) => sql`SELECT ON ${typeAndName(vault, mart)}`);
}

/** The provider cannot describe a dynamic table's columns, and replaces a view to describe one of its. */
export function martComments(vault: Vault): Sql[] {
  return martsOf(vault).flatMap((mart) =>
    mart.columns.flatMap(({ name, description }) =>
      description ? sql`ALTER ${typeAndName(vault, mart)} ALTER COLUMN ${id(name)} COMMENT ${text(description)}` : [],
    ),
  );
}
