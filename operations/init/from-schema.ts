import { storedName, storedParts, writtenName } from "../../compiler/model/identifiers";
import { readableType } from "../../compiler/model/layouts";
import { MOST_SHOWN } from "../../compiler/objects/listings";
import { type Connection, records, SqlError } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { OperationError } from "../errors";
import type { Reporter } from "../reporter";
import { describeTable } from "../sources/describe";
import { type FoundTable, label, type Reference, SAMPLE_SIZE } from "./tables";

type Row = Record<string, string | null>;

/** A model from part of a listing would lack tables or keys, and not say so. */
async function wholeListing(connection: Connection, show: string): Promise<Row[]> {
  const rows = records(await connection.execute(show));
  if (rows.length < MOST_SHOWN) return rows;
  throw new OperationError(
    `${show} stops at ${MOST_SHOWN} rows, and this schema fills them. Start from a smaller schema.`,
  );
}

/** The rows of each constraint, in key order. */
async function constraints(connection: Connection, kind: string, schema: string, name: string): Promise<Row[][]> {
  const groups = new Map<string, Row[]>();
  for (const row of await wholeListing(connection, `SHOW ${kind} KEYS IN SCHEMA ${schema}`)) {
    const key = JSON.stringify([row.table_name ?? row.fk_table_name, row[name]]);
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  return [...groups.values()].map((rows) => rows.sort((a, b) => Number(a.key_sequence) - Number(b.key_sequence)));
}

const listed = (rows: readonly Row[], field: string): string[] => rows.map((row) => writtenName(row[field] ?? ""));

function referenceOf(foreignKey: readonly Row[]): Reference {
  return {
    columns: listed(foreignKey, "fk_column_name"),
    table: label(foreignKey[0]?.pk_table_name ?? ""),
    targets: listed(foreignKey, "pk_column_name"),
  };
}

/** A schema's tables, with the keys that they declare. */
export async function readSchema(connection: Connection, input: string, reporter: Reporter): Promise<FoundTable[]> {
  const [database, schema, ...more] = storedParts(input);
  if (database === undefined || schema === undefined || more.length > 0) {
    throw new OperationError(
      `"${input}" is neither a file, a folder, nor a schema. Write a schema as DATABASE.SCHEMA.`,
    );
  }
  const quoted = quoteName(database, schema);
  const names = (await wholeListing(connection, `SHOW TERSE TABLES IN SCHEMA ${quoted}`)).map(({ name }) => name ?? "");
  if (names.length === 0) throw new OperationError(`${input} has no table that this role can see.`);
  const keys = [
    ...(await constraints(connection, "PRIMARY", quoted, "constraint_name")),
    ...(await constraints(connection, "UNIQUE", quoted, "constraint_name")),
  ];
  const foreignKeys = (await constraints(connection, "IMPORTED", quoted, "fk_name")).filter(
    ([first]) => first?.pk_database_name === database && first.pk_schema_name === schema,
  );

  const tables: FoundTable[] = [];
  for (const name of names) {
    reporter.activity(`Reading ${name}`);
    const columns = ((await describeTable(connection, { database, schema, name })) ?? []).flatMap((column) => {
      const type = readableType(column.type);
      if (!type) reporter.warn(`${name}.${column.name} is left out, since a vault cannot store ${column.type}.`);
      return type ? { name: writtenName(column.name), type } : [];
    });
    const key = keys.find(([first]) => first?.table_name === name);
    const declaredReferences = foreignKeys.filter(([first]) => first?.fk_table_name === name).map(referenceOf);
    const table = [database, schema, name]
      .map((part) => (/^[A-Z0-9_$]+$/.test(part) ? part : quoteName(part)))
      .join(".");
    const firstValues = async (column: string): Promise<string[]> => {
      const value = `TO_JSON(${quoteName(storedName(column))})`;
      const query = `SELECT ${value} FROM ${quoteName(database, schema, name)} WHERE ${value} IS NOT NULL LIMIT ${SAMPLE_SIZE}`;
      try {
        return (await connection.execute(query)).rows.map(([text]) => text ?? "");
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        reporter.warn(`${name} may hold change events, and its rows cannot be read: ${error.message}`);
        return [];
      }
    };
    tables.push({
      name: label(name),
      origin: { table },
      columns,
      firstValues,
      declaredKey: key && listed(key, "column_name"),
      declaredReferences,
    });
  }
  return tables;
}
