import { formatDataType } from "../../../syntax/data-types";
import { quoteText } from "../../../syntax/quoting";
import type { CatalogObject, Path } from "../catalog";
import { displayName, notSupported } from "../errors";
import {
  DYNAMIC_TABLE,
  isKind,
  RELATION_KINDS,
  STREAM,
  TABLE,
  VIEW,
  type Key,
  type Table,
  type TableColumn,
} from "../objects";
import type { Session } from "../extension";

const names = (columns: readonly string[]): string => columns.map((name) => displayName([name])).join(", ");

function columnDdl(column: TableColumn): string {
  return [
    `${displayName([column.name])} ${formatDataType(column.type)}`,
    column.nullable ? "" : " NOT NULL",
    column.default === null ? "" : ` DEFAULT ${column.default}`,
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
  const elements = [...table.columns.map(columnDdl), ...table.keys.map(keyDdl)];
  const comment = table.comment === null ? "" : `COMMENT=${quoteText(table.comment)}`;
  return `create or replace ${durability}TABLE ${name}${cluster} (\n\t${elements.join(",\n\t")}\n)${comment};`;
}

function ddlOf(object: CatalogObject, name: string): string {
  if (isKind(TABLE, object)) return tableDdl(object, name);
  if (isKind(VIEW, object)) {
    const columns = object.columns.map((column) => displayName([column.name])).join(",\n\t");
    return `create or replace ${object.secure ? "secure " : ""}view ${name}(\n\t${columns}\n) as ${object.query};`;
  }
  if (isKind(STREAM, object)) {
    const source = `${object.source.kind.toLowerCase()} ${displayName(object.source.path)}`;
    return `create or replace stream ${name} on ${source}${object.appendOnly ? " append_only = true" : ""};`;
  }
  return isKind(DYNAMIC_TABLE, object) ? object.text : "";
}

export function getDdl(session: Session, kind: string, name: Path, qualified: boolean): string {
  const wanted = RELATION_KINDS.find((each) => each.name === kind.toUpperCase().replace("_", " "));
  if (!wanted) throw notSupported(`GET_DDL for the kind '${kind}'`);
  // Snowflake takes TABLE and VIEW for each other.
  const other = wanted === TABLE ? VIEW : wanted === VIEW ? TABLE : wanted;
  const object = session.find<CatalogObject>(other, name) ?? session.require<CatalogObject>(wanted, name);
  return ddlOf(object, displayName(qualified ? object.path : object.path.slice(-1)));
}
