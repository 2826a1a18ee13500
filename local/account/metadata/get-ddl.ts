import { formatDataType } from "../../../syntax/data-types";
import { quoteText } from "../../../syntax/quoting";
import type { CatalogObject, Path } from "../catalog";
import { displayName, notSupported } from "../errors";
import {
  DYNAMIC_TABLE,
  isKind,
  METRIC_FUNCTION,
  RELATION_KINDS,
  STREAM,
  TABLE,
  VIEW,
  type DynamicTable,
  type Key,
  type Table,
  type TableColumn,
  type View,
} from "../objects";
import type { Session } from "../extension";

const names = (columns: readonly string[]): string => columns.map((name) => displayName([name])).join(", ");

function columnDdl(table: Table, column: TableColumn): string {
  return [
    `${displayName([column.name])} ${formatDataType(column.type)}`,
    column.nullable ? "" : " NOT NULL",
    column.default === null ? "" : ` DEFAULT ${column.default}`,
    policiesOn(table, column.name),
    column.comment === null ? "" : ` COMMENT ${quoteText(column.comment)}`,
  ].join("");
}

function keyDdl({ name, kind, columns, references, rely }: Key): string {
  return [
    name.startsWith("SYS_CONSTRAINT_") ? "" : `constraint ${displayName([name])} `,
    `${kind.toLowerCase()} (${names(columns)})`,
    references ? ` references ${displayName(references.table)}(${names(references.columns)})` : "",
    rely ? " rely" : "",
  ].join("");
}

function tableDdl(table: Table, name: string): string {
  const durability = table.durability === "PERMANENT" ? "" : `${table.durability} `;
  const cluster = table.clusterBy ? ` cluster by ${table.clusterBy}` : "";
  const elements = [...table.columns.map((column) => columnDdl(table, column)), ...table.keys.map(keyDdl)];
  const comment = table.comment === null ? "" : `COMMENT=${quoteText(table.comment)}`;
  return `create or replace ${durability}TABLE ${name}${cluster} (\n\t${elements.join(",\n\t")}\n)${policiesOn(table)}${comment};`;
}

function policiesOn({ attachments = [] }: Table | View | DynamicTable, column?: string): string {
  return attachments
    .filter((each) => each.column === column && each.kind !== METRIC_FUNCTION)
    .map(({ kind, path, args }) => {
      const given = column === undefined ? args : [column, ...args];
      const clause = column !== undefined ? "USING" : kind === "AGGREGATION POLICY" ? "ENTITY KEY" : "ON";
      return ` WITH ${kind} ${displayName(path)}${args.length > 0 ? ` ${clause} (${names(given)})` : ""}`;
    })
    .join("");
}

function columnsAndPolicies(object: View | DynamicTable): string {
  const columns = object.columns.map(({ name }) => displayName([name]) + policiesOn(object, name));
  return `(\n\t${columns.join(",\n\t")}\n)${policiesOn(object)}`;
}

function ddlOf(object: CatalogObject, name: string): string {
  if (isKind(TABLE, object)) return tableDdl(object, name);
  if (isKind(VIEW, object)) {
    return `create or replace ${object.secure ? "secure " : ""}view ${name}${columnsAndPolicies(object)} as ${object.query};`;
  }
  if (isKind(STREAM, object)) {
    const source = `${object.source.kind.toLowerCase()} ${displayName(object.source.path)}`;
    return `create or replace stream ${name} on ${source}${object.appendOnly ? " append_only = true" : ""};`;
  }
  if (!isKind(DYNAMIC_TABLE, object)) return "";
  const { TARGET_LAG: lag = "", WAREHOUSE: warehouse = "" } = object.settings;
  const settings = `target_lag = ${quoteText(lag)} warehouse = ${displayName([warehouse])}`;
  return `create or replace dynamic table ${name}${columnsAndPolicies(object)} ${settings} as ${object.query};`;
}

export function getDdl(session: Session, kind: string, name: Path, qualified: boolean): string {
  const wanted = RELATION_KINDS.find((each) => each.name === kind.toUpperCase().replace("_", " "));
  if (!wanted) throw notSupported(`GET_DDL for the kind '${kind}'`);
  // Snowflake takes TABLE and VIEW for each other.
  const other = wanted === TABLE ? VIEW : wanted === VIEW ? TABLE : wanted;
  const object = session.find<CatalogObject>(other, name) ?? session.require<CatalogObject>(wanted, name);
  return ddlOf(object, displayName(qualified ? object.path : object.path.slice(-1)));
}
