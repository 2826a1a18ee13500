import type { FoundColumn } from "../../compiler/model/layouts";
import { objectId } from "../../compiler/sql";
import type { ObjectName } from "../../compiler/vault";
import { type Connection, records, SqlError } from "../../syntax/connection";

const DOES_NOT_EXIST = "002003";

/** The columns of a table or view, or null if the role sees none of that name. This needs no warehouse. */
export async function describeTable(connection: Connection, table: ObjectName): Promise<FoundColumn[] | null> {
  try {
    const rows = records(await connection.execute(`DESCRIBE TABLE ${objectId(table)}`));
    return rows.map(({ name, type }) => ({ name: name ?? "", type: type ?? "" }));
  } catch (error) {
    if (error instanceof SqlError && error.code === DOES_NOT_EXIST) return null;
    throw error;
  }
}
