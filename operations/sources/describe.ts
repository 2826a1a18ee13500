import { names } from "../../compiler/layout";
import type { FoundColumn } from "../../compiler/model/layouts";
import { objectId } from "../../compiler/sql";
import type { Column, ObjectName } from "../../compiler/vault";
import { type Connection, records } from "../../syntax/connection";
import { isMissing } from "../errors";

/** The columns of a table or view, or null if the role sees none of that name. This needs no warehouse. */
export async function describeTable(connection: Connection, table: ObjectName): Promise<FoundColumn[] | null> {
  try {
    const rows = records(await connection.execute(`DESCRIBE TABLE ${objectId(table)}`));
    return rows.map(({ name, type }) => ({ name: name ?? "", type: type ?? "" }));
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
}

/** The names of those columns that a table lacks, or null if the role sees no such table. */
export async function missingColumns(
  connection: Connection,
  table: ObjectName,
  columns: readonly Column[],
): Promise<string[] | null> {
  const found = await describeTable(connection, table);
  return found && names(columns).filter((name) => !found.some((column) => column.name === name));
}
