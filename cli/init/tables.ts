// What `dv init --from` learns about its input, from CSV files or from a schema.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { storedParts, writtenName } from "../../compiler/model/identifiers";
import { readableType } from "../../compiler/model/layouts";
import { type Connection, records } from "../../syntax/connection";
import type { DataType } from "../../syntax/data-types";
import { quoteName } from "../../syntax/quoting";
import type { Context } from "../context";
import { CliError } from "../errors";
import { describeTable } from "../sources/describe";

/** All names are spelled as a model spells them. */
export interface FoundTable {
  readonly name: string;
  readonly origin: { readonly file: string } | { readonly table: string };
  readonly columns: readonly FoundColumn[];
  readonly declaredKey?: readonly string[];
  readonly declaredReferences: readonly Reference[];
}

export interface FoundColumn {
  readonly name: string;
  readonly type: DataType;
  /** Known for files only. */
  readonly isUnique?: boolean;
  readonly hasNulls?: boolean;
}

export interface Reference {
  readonly columns: readonly string[];
  readonly table: FoundTable["name"];
  /** The columns of that table, in the same order. */
  readonly targets: readonly string[];
}

const TEXT_TABLE = /\.(csv|tsv|txt)$/i;

/** A name for a source or hub: words in lower case, joined by underscores. */
export function label(text: string): string {
  const words = text
    .normalize("NFC")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2")
    .toLowerCase();
  return words.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "") || "unnamed";
}

export async function findTables(context: Context, inputs: readonly string[]): Promise<FoundTable[]> {
  const tables = new Map<string, FoundTable>();
  for (const input of inputs) {
    const isPath = existsSync(input) || TEXT_TABLE.test(input) || /[\\/]/.test(input);
    for (const table of isPath ? await readFiles(context, input) : await readSchema(context, input)) {
      if (!tables.has(table.name)) tables.set(table.name, table);
      else
        context.out.warn(
          `${Object.values(table.origin)[0]} is left out, since there already is a source named ${table.name}.`,
        );
    }
  }
  return [...tables.values()];
}

async function readFiles(context: Context, path: string): Promise<FoundTable[]> {
  const { guessColumns } = await import("../files");
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const inFolder = (): string[] =>
    readdirSync(path)
      .filter((name) => /^[^.].*\.[ct]sv$/i.test(name))
      .sort();
  const files = isFolder ? inFolder().map((name) => join(path, name)) : [path];
  if (files.length === 0) throw new CliError(`${path} holds no CSV file.`);
  const tables: FoundTable[] = [];
  for (const file of files) {
    context.out.activity(`Reading ${file}`);
    const columns = (await guessColumns(file)).map((column) => ({ ...column, name: column.name.replace(/\s+/g, " ") }));
    tables.push({ name: label(basename(file, extname(file))), origin: { file }, columns, declaredReferences: [] });
  }
  return tables;
}

type Row = Record<string, string | null>;

/** The rows of each constraint, in key order. */
async function constraints(connection: Connection, kind: string, schema: string, name: string): Promise<Row[][]> {
  const groups = new Map<string, Row[]>();
  for (const row of records(await connection.execute(`SHOW ${kind} KEYS IN SCHEMA ${schema}`))) {
    const key = JSON.stringify([row.table_name ?? row.fk_table_name, row[name]]);
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  return [...groups.values()].map((rows) => rows.sort((a, b) => Number(a.key_sequence) - Number(b.key_sequence)));
}

async function readSchema(context: Context, input: string): Promise<FoundTable[]> {
  const [database, schema, ...more] = storedParts(input);
  if (database === undefined || schema === undefined || more.length > 0) {
    throw new CliError(`"${input}" is neither a file, a folder, nor a schema. Write a schema as DATABASE.SCHEMA.`);
  }
  const connection = await context.connect();
  const quoted = quoteName(database, schema);
  const names = records(await connection.execute(`SHOW TERSE TABLES IN SCHEMA ${quoted}`)).map(
    ({ name }) => name ?? "",
  );
  if (names.length === 0) throw new CliError(`${input} has no table that this role can see.`);
  const keys = [
    ...(await constraints(connection, "PRIMARY", quoted, "constraint_name")),
    ...(await constraints(connection, "UNIQUE", quoted, "constraint_name")),
  ];
  const foreignKeys = await constraints(connection, "IMPORTED", quoted, "fk_name");
  const listed = (rows: readonly Row[], field: string): string[] => rows.map((row) => writtenName(row[field] ?? ""));

  const tables: FoundTable[] = [];
  for (const name of names) {
    context.out.activity(`Reading ${name}`);
    const columns = ((await describeTable(connection, { database, schema, name })) ?? []).flatMap((column) => {
      const type = readableType(column.type);
      if (!type) context.out.warn(`${name}.${column.name} is left out, since a vault cannot store ${column.type}.`);
      return type ? { name: writtenName(column.name), type } : [];
    });
    const key = keys.find(([first]) => first?.table_name === name);
    const declaredReferences = foreignKeys
      .filter(
        ([first]) =>
          first?.fk_table_name === name && first.pk_database_name === database && first.pk_schema_name === schema,
      )
      .map((rows) => ({
        columns: listed(rows, "fk_column_name"),
        table: label(rows[0]?.pk_table_name ?? ""),
        targets: listed(rows, "pk_column_name"),
      }));
    const table = [database, schema, name]
      .map((part) => (/^[A-Z0-9_$]+$/.test(part) ? part : quoteName(part)))
      .join(".");
    tables.push({
      name: label(name),
      origin: { table },
      columns,
      declaredKey: key && listed(key, "column_name"),
      declaredReferences,
    });
  }
  return tables;
}
