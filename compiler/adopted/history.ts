// The statement that brings another table's rows into a table of the vault, with their load times and record sources.
import { TIMESTAMP_NTZ, VARCHAR, formatDataType, type DataType } from "../../syntax/data-types";
import type { Context } from "../context";
import { convert } from "../hashing/value-text";
import {
  DRIVING_KEY,
  END_DATE,
  END_OF_TIME,
  SEQUENCE,
  appliedColumn,
  hasHashKey,
  isDrivenByRoles,
  ownKey,
  tableColumns,
} from "../layout";
import { fit } from "../model/layouts";
import { inVault } from "../names";
import { columnOf, expression, id, join, list, objectId, sql, text, typeName, where, and, type Sql } from "../sql";
import type { Column, LoadedTable, ObjectName, Satellite } from "../vault";
import { hashdiffOf, storedRow } from "./stored-rows";

export interface OldTable {
  readonly name: ObjectName;
  readonly columns: ReadonlyMap<string, DataType | undefined>;
  /** For a column of the vault's table, the old one that fills it, where that has another name. */
  readonly renamed: ReadonlyMap<string, string>;
  readonly where?: string;
}

export class HistoryCopy {
  /** Why the old table cannot fill the new one. */
  readonly faults: string[] = [];
  /** The old columns that are read. */
  readonly used = new Set<string>();
  readonly insert: Sql;

  constructor(
    private readonly context: Context,
    private readonly table: LoadedTable,
    private readonly old: OldTable,
  ) {
    const { hashing, settings } = context;
    const columns = tableColumns(table, hashing.type);
    const unknown = [...old.renamed.keys()].filter((name) => !columns.some((column) => column.name === name));
    if (unknown.length > 0) this.faults.push(`${table.table} has no column ${unknown.join(", ")}.`);
    const rehashed = "source" in table && !table.hashedColumns ? table : undefined;
    const copied = columns.filter(({ name }) => name !== rehashed?.hashdiff);
    const names = copied.map(({ name }) => id(name));
    const isReal =
      hasHashKey(table) &&
      sql`COALESCE(${hashing.isReal(this.read({ name: table.hashKey, type: hashing.type }))}, TRUE)`;
    // A tracking table may have a row for each satellite that saw the key.
    const isTracking = rehashed && !rehashed.kind.hasAttributes && !rehashed.kind.hasTimeline;
    let rows = sql`
      SELECT ${isTracking && sql`DISTINCT `}${join(
        copied.map((column) => sql`${this.valueOf(column)} AS ${id(column.name)}`),
        ",\n",
      )}
      FROM (SELECT * FROM ${objectId(old.name)} ${old.where !== undefined && sql`WHERE ${expression(old.where)}`}) o
      ${"parent" in table && isDrivenByRoles(table) && this.linkJoin(table)}
      ${where(and([isReal]))}`;
    if (rehashed) {
      const hashdiff = id(rehashed.hashdiff);
      this.used.add(rehashed.hashdiff);
      rows = sql`SELECT ${list(names)}, ${hashdiffOf(rehashed, hashing)} AS ${hashdiff} FROM (${rows})`;
      if (rehashed.kind.storesSets) {
        const set = [...new Set([...ownKey(rehashed), appliedColumn(table), table.audit.loaded])];
        rows = sql`
          WITH members AS (${rows})
          SELECT ${list(copied.map(({ name }) => columnOf("m", name)))}, s.${hashdiff}
          FROM members m
          JOIN (SELECT ${list(set.map(id))}, ${hashing.setHashdiff(hashdiff)} AS ${hashdiff} FROM members GROUP BY ${list(set.map(id))}) s
            ON ${and(set.map((name) => sql`EQUAL_NULL(${columnOf("m", name)}, ${columnOf("s", name)})`))}`;
      }
    }
    if (table.layout?.period) {
      this.faults.push(
        `${table.table} is in AutomateDV's layout. Take startDate, endDate and roles out of its columnNames.`,
      );
    }
    const row = storedRow(
      table,
      columns.map(({ name }) => [name, id(name)]),
    );
    this.insert = sql`
      INSERT INTO ${objectId(inVault(settings, table.table))} (${list(row.map(([name]) => id(name)))})
      SELECT ${list(row.map(([, value]) => value))}
      FROM (
        ${rows}
      )`;
  }

  private valueOf(column: Column): Sql {
    const { table } = this;
    const { audit, layout } = table;
    const { name, type } = column;
    if (this.old.columns.has(name) || this.old.renamed.has(name)) {
      const value = this.read(column);
      return name === END_DATE.name ? sql`IFF(COALESCE(YEAR(${value}), 9999) = 9999, ${END_OF_TIME}, ${value})` : value;
    }
    if (name === audit.applied) return this.read({ name: audit.loaded, type });
    if (name === audit.loaded && layout?.isLoadTimeAdded) return this.read({ name: appliedColumn(table), type });
    if (name === audit.lastSeen) return this.valueOf({ name: appliedColumn(table), type: TIMESTAMP_NTZ });
    if (name === audit.tenant) return text(this.context.settings.tenant);
    if (name === audit.collisionCode) return text("default");
    if (name === DRIVING_KEY && "parent" in table) return this.drivingKey(table);
    if ([audit.task, audit.ticket, audit.user, SEQUENCE].includes(name)) return sql`NULL::${typeName(type)}`;
    return this.read(column);
  }

  private read({ name, type }: Column): Sql {
    const from = this.old.renamed.get(name) ?? name;
    const stored = this.old.columns.get(from);
    const value = columnOf("o", from);
    this.used.add(from);
    if (stored?.kind === "BOOLEAN" && "source" in this.table && this.table.kind.ownColumns[0]?.name === name) {
      return sql`IFF(${value}, 'I', 'D')`;
    }
    if (!stored) this.fault(`It has no column ${from}. Say which one fills ${name}, with --column ${name}=OLD_NAME.`);
    else if (!isLossless(stored, type)) {
      this.fault(
        `Its ${from} is ${formatDataType(stored)}, which does not fit the ${formatDataType(type)} of ${name}.`,
      );
    }
    return convert({ sql: value, type: stored ?? VARCHAR }, type);
  }

  private fault(text: string): void {
    if (!this.faults.includes(text)) this.faults.push(text);
  }

  private linkJoin({ parent, hashKey }: Satellite): Sql {
    const key = this.read({ name: hashKey, type: this.context.hashing.type });
    return sql`LEFT JOIN ${this.context.table(parent.table)} l ON ${columnOf("l", parent.table.hashKey)} = ${key}`;
  }

  private drivingKey(table: Satellite): Sql {
    if (!isDrivenByRoles(table)) return this.read({ name: table.hashKey, type: this.context.hashing.type });
    const [first, ...more] = table.drivingKey.map(({ hashKey }) => columnOf("l", hashKey));
    return first && more.length === 0 ? first : this.context.hashing.combined(first ? [first, ...more] : []);
  }
}

/** A zoned time becomes UTC, and a text or binary value that is too long fails the insert. */
function isLossless(from: DataType, to: DataType): boolean {
  if (to.kind === "TIMESTAMP_NTZ" && from.kind.startsWith("TIMESTAMP")) return true;
  return (
    fit(from, to) === "fits" ||
    (from.kind === to.kind && "length" in from) ||
    (from.kind === "DATE" && to.kind === "VARCHAR")
  );
}
