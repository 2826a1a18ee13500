// The DDL of tables. None of it can lose a row of the vault: only empty and disposable tables are ever replaced.
import type { StoredColumn, TableChange } from "../../deployment/manifest";
import type { ColumnPlan, TablePlan } from "../../plan";
import { id, immediate, join, objectId, raw, sql, text, typeName, type Sql } from "../../sql";
import { commentClause } from "../ddl";
import { inlineMask, maskedColumns, setMask } from "../masking-policy/attached";

function columnDefinition(table: TablePlan, { name, type, required, description }: ColumnPlan): Sql {
  const comment = description !== undefined && sql`COMMENT ${text(description)}`;
  return join([id(name), typeName(type), required && sql`NOT NULL`, inlineMask(table, name), comment], " ");
}

/** `kept` is given for a table that replaces another, whose grants it then takes over. */
function tableDefinition(table: TablePlan, kept?: readonly StoredColumn[]): Sql {
  const columns = [...table.columns, ...(kept ?? []).map((column) => ({ ...column, required: false }))];
  const options = [
    table.changeTracking && sql`CHANGE_TRACKING = TRUE`,
    kept && sql`COPY GRANTS`,
    commentClause(table.comment),
  ];
  return sql`
    ${objectId(table.name)} (
      ${join(
        columns.map((column) => columnDefinition(table, column)),
        ",\n",
      )}
    ${join([sql`)`, ...options], " ")}`;
}

export function changeDdl(table: TablePlan, change: TableChange): Sql {
  const name = objectId(table.name);
  switch (change.kind) {
    case "create":
      return sql`CREATE TABLE IF NOT EXISTS ${tableDefinition(table)}`;
    case "rebuild":
      return sql`CREATE OR REPLACE TABLE ${tableDefinition(table, change.keep)}`;
    case "empty":
      return sql`DELETE FROM ${name}`;
    case "add":
      return sql`ALTER TABLE ${name} ADD COLUMN IF NOT EXISTS ${columnDefinition(table, { ...change.column, required: false })}`;
    case "widen":
      return sql`ALTER TABLE ${name} ALTER COLUMN ${id(change.column.name)} SET DATA TYPE ${typeName(change.column.type)}`;
    case "rename":
      return sql`ALTER TABLE ${name} RENAME COLUMN ${id(change.from)} TO ${id(change.to)}`;
    case "move":
      return sql`ALTER TABLE IF EXISTS ${objectId({ ...table.name, name: change.from })} RENAME TO ${name}`;
    case "relax":
      return sql`ALTER TABLE ${name} ALTER COLUMN ${id(change.column)} DROP NOT NULL`;
    case "mask":
      return join(
        maskedColumns(table).map((each) => each.column === change.column && setMask("table", table.name, each)),
        "",
      );
    case "unmask":
      return sql`ALTER TABLE ${name} MODIFY COLUMN ${id(change.column)} UNSET MASKING POLICY`;
    case "track":
      return sql`ALTER TABLE ${name} SET CHANGE_TRACKING = TRUE`;
    case "describe": {
      if (change.column === undefined) return sql`COMMENT ON TABLE ${name} IS ${text(table.comment ?? "")}`;
      const description = table.columns.find((column) => column.name === change.column)?.description;
      return sql`COMMENT ON COLUMN ${name}.${id(change.column)} IS ${text(description ?? "")}`;
    }
  }
}

export function tableDdl(table: TablePlan, changes: readonly TableChange[]): Sql[] {
  return changes.flatMap((change) => {
    const mustBeEmpty = change.kind === "rebuild" && table.role !== "snapshot";
    return [...(mustBeEmpty ? [failIfLoaded(table, change.dated)] : []), changeDdl(table, change)];
  });
}

/** True of every row but ghosts and sentinels, whatever recipe made their keys. `dated` is the load time's column. */
export function holdsData(dated: string | undefined): Sql {
  return dated === undefined ? sql`TRUE` : sql`YEAR(${id(dated)}) > 1900 OR ${id(dated)} IS NULL`;
}

/** Rows may arrive between the look at a table and its rebuild, so the rebuild looks again. */
function failIfLoaded(table: TablePlan, dated: string | undefined): Sql {
  return raw(
    immediate(sql`
      DECLARE
        loaded EXCEPTION (-20103, 'Rows have reached a table that was empty and was to be rebuilt. Deploy again.');
      BEGIN
        IF (EXISTS (SELECT 1 FROM ${objectId(table.name)} WHERE ${holdsData(dated)})) THEN
          RAISE loaded;
        END IF;
      END`),
  );
}

/** Comments, change tracking and policies are no reason to refuse a deployment, and emptying a table is no DDL. */
export function altersShape({ kind }: TableChange): boolean {
  return !["describe", "track", "mask", "unmask", "empty"].includes(kind);
}
