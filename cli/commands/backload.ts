import { storedName, storedParts } from "../../compiler/model/identifiers";
import { stagedFrom } from "../../compiler/replay";
import { id, list, objectId, sql, typeName } from "../../compiler/sql";
import type { Column, ObjectName, Source, Vault } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { isTimestamp, TIMESTAMP_NTZ } from "../../syntax/data-types";
import type { Context } from "../context";
import { OperationError, UsageError } from "../../operations/errors";
import type { FileOptions } from "../../operations/files";
import { fileFlagsIn, withDefaults } from "../file-flags";
import { lookUpPart } from "../../operations/lookup";
import { count } from "../../operations/format";
import { conclude } from "../../operations/runs/follow";
import { requireDeployedStaging, runOver, scratchTable } from "../../operations/runs/input";
import { openForRuns, refuseIfNothingLoads } from "../../operations/runs/open";
import { missingColumns } from "../../operations/sources/describe";

interface Options extends FileOptions {
  readonly table?: string;
  readonly recordSource: string;
  readonly appliedAt?: string;
  readonly ticket?: string;
  readonly user?: string;
}

export async function run(context: Context, [name = "", file]: string[], options: Options): Promise<number> {
  const { recordSource, ticket, user } = options;
  if ((file === undefined) === (options.table === undefined)) throw new UsageError("Give either a file or --table.");
  const [forFiles] = file === undefined ? fileFlagsIn(options) : [];
  if (forFiles)
    throw new UsageError(`${forFiles} is for a file, and not for --table. Backload a view that does the same.`);
  if (recordSource.trim() === "") throw new UsageError("--record-source must not be empty.");
  const plan = await context.plan();
  refuseIfNothingLoads(plan);
  const { vault } = plan;
  const source = lookUpPart("source", name, vault.sources);
  const applied = appliedColumn(source, options.appliedAt);
  const columns = applied && !source.columns.includes(applied) ? [...source.columns, applied] : source.columns;

  const open = await openForRuns(context);
  if (!open.graph.tasks.some((task) => task.source === source.name)) {
    throw new OperationError(`No deployed task loads from "${source.label}", so its rows would go nowhere.`);
  }
  const editions = await requireDeployedStaging(open.connection, plan, source);
  const rows =
    file === undefined
      ? await existingTable(open.connection, vault, options.table ?? "", columns)
      : await tableFromFile(context, open.connection, file, columns, withDefaults(options, source.file));
  const staged = stagedFrom(vault, source, rows, applied && (await asStored(open.connection, rows, applied)), editions);
  return conclude(context, await runOver(context, open, staged, { source: source.name, recordSource, ticket, user }));
}

/** Under the load time, old rows would go over the newer ones. */
function appliedColumn({ appliedAt, columns, label }: Source, given: string | undefined): Column | undefined {
  if (appliedAt && given !== undefined) throw new UsageError(`"${label}" has appliedAt, so leave out --applied-at.`);
  if (appliedAt) return undefined;
  if (given === undefined) {
    throw new OperationError(
      `"${label}" has no appliedAt, so its old rows would count as the newest. Name the column that says when each ` +
        "was true with --applied-at, or give all of a file's rows one time: --applied-at as_of --set as_of=2020-01-31.",
    );
  }
  return columns.find(({ name }) => name === storedName(given)) ?? { name: storedName(given), type: TIMESTAMP_NTZ };
}

/** The column with the type that it really has. Every row must have a time in it. */
async function asStored(connection: Connection, table: ObjectName, { name }: Column): Promise<Column> {
  const query = sql`SELECT ${id(name)} FROM ${objectId(table)} WHERE ${id(name)} IS NULL LIMIT 1`;
  const { columns, rows } = await connection.execute(String(query));
  const type = columns[0]?.type ?? TIMESTAMP_NTZ;
  if (type.kind !== "DATE" && !isTimestamp(type))
    throw new OperationError(`${name} is a ${type.kind}, not a date or a timestamp.`);
  if (rows.length > 0)
    throw new OperationError(`${name} is null in some rows, so their place in time is unknown. Nothing was loaded.`);
  return { name, type };
}

async function existingTable(
  connection: Connection,
  { settings }: Vault,
  written: string,
  columns: readonly Column[],
): Promise<ObjectName> {
  const [name, schema = settings.schemas.vault, database = settings.database, tooMany] = storedParts(written).reverse();
  if (name === undefined || tooMany) throw new UsageError(`--table takes DATABASE.SCHEMA.TABLE, not "${written}".`);
  const table = { database, schema, name };
  const missing = await missingColumns(connection, table, columns);
  if (!missing)
    throw new OperationError(`Cannot read ${objectId(table)}: it does not exist, or this role may not see it.`);
  if (missing.length === 0) return table;
  throw new OperationError(`${objectId(table)} lacks ${missing.join(", ")}. Backload a view that has every column.`);
}

/** The table is temporary, so it goes with the session. */
async function tableFromFile(
  context: Context,
  connection: Connection,
  file: string,
  columns: readonly Column[],
  options: FileOptions,
): Promise<ObjectName> {
  const scratch = scratchTable((await context.vault()).settings);
  const table = String(objectId(scratch));
  const definitions = list(columns.map(({ name, type }) => sql`${id(name)} ${typeName(type)}`));
  await connection.execute(`CREATE TEMPORARY TABLE ${table} (${definitions})`);
  const { landFile } = await import("../../operations/files");
  const isLocal = await context.isLocal();
  const warn = (message: string): void => context.out.warn(message);
  context.out.activity(`Reading ${file}`);
  const rows = await landFile(connection, { file, table, columns, options, isLocal, warn });
  context.out.progress(`Read ${count(rows, "row")} from ${file}.`);
  return scratch;
}
