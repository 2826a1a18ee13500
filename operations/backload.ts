import { storedName, storedParts } from "../compiler/model/identifiers";
import type { Plan } from "../compiler/plan";
import { stagedFrom } from "../compiler/replay";
import { id, list, objectId, sql, typeName } from "../compiler/sql";
import type { Column, ObjectName, Source, Vault } from "../compiler/vault";
import type { Connection } from "../syntax/connection";
import { isTimestamp, TIMESTAMP_NTZ } from "../syntax/data-types";
import { OperationError, UsageError } from "./errors";
import { type FileOptions, withDefaults } from "./files/table";
import { count } from "./format";
import { lookUpPart } from "./lookup";
import { concealing } from "./privacy/conceal";
import type { Reporter } from "./reporter";
import type { RunControl } from "./runs/follow";
import { catchUp, requireDeployedStaging, runOver, scratchTable } from "./runs/input";
import { openForRuns, type OpenVault, refuseIfNothingLoads } from "./runs/open";
import type { RunReport } from "./runs/report";
import type { TargetConnection } from "./session";
import { missingColumns } from "./sources/describe";

export interface BackloadOptions extends FileOptions {
  readonly table?: string;
  readonly recordSource: string;
  readonly appliedAt?: string;
  readonly ticket?: string;
  readonly user?: string;
}

/** Loads old history under the newer rows, from a file or else from `options.table`. */
export async function backload(
  connection: TargetConnection,
  plan: Plan,
  { source: name, file, ...options }: BackloadOptions & { readonly source: string; readonly file?: string },
  control: RunControl,
): Promise<RunReport> {
  const { recordSource, ticket, user } = options;
  refuseIfNothingLoads(plan);
  const { vault } = plan;
  const source = lookUpPart("source", name, vault.sources);
  const applied = appliedColumn(source, options.appliedAt);
  const columns = applied && !source.columns.includes(applied) ? [...source.columns, applied] : source.columns;

  const open = await openForRuns(connection, plan);
  if (!open.graph.tasks.some((task) => task.source === source.name)) {
    throw new OperationError(`No deployed task loads from "${source.label}", so its rows would go nowhere.`);
  }
  const editions = await requireDeployedStaging(connection, plan, source);
  const rows =
    file === undefined
      ? await existingTable(connection, vault, options.table ?? "", columns)
      : await tableFromFile(open, control.reporter, source, file, columns, withDefaults(options, source.file));
  const staged = stagedFrom(vault, source, rows, applied && (await asStored(connection, rows, applied)), editions);
  const report = await runOver(open, control, staged, { source: source.name, recordSource, ticket, user });
  const after = report.status === "failed" ? undefined : await catchUp(open, control, source);
  return after?.status === "failed" ? after : report;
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
  { connection, plan }: OpenVault,
  reporter: Reporter,
  source: Source,
  file: string,
  columns: readonly Column[],
  options: FileOptions,
): Promise<ObjectName> {
  const scratch = scratchTable(plan.vault.settings);
  const table = String(objectId(scratch));
  const definitions = list(columns.map(({ name, type }) => sql`${id(name)} ${typeName(type)}`));
  await connection.execute(`CREATE TEMPORARY TABLE ${table} (${definitions})`);
  const { landFile } = await import("./files");
  const { isLocal = false } = connection;
  const warn = (message: string): void => reporter.warn(message);
  reporter.activity(`Reading ${file}`);
  const rows = await concealing(plan.vault, source, warn, (warn) =>
    landFile(connection, { file, table, columns, options, isLocal, warn }),
  );
  reporter.progress(`Read ${count(rows, "row")} from ${file}.`);
  return scratch;
}
