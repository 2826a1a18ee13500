import { stagingView } from "../compiler/names";
import type { Plan } from "../compiler/plan";
import { objectId } from "../compiler/sql";
import type { Source, TableOrigin, Vault } from "../compiler/vault";
import { type Connection, records } from "../syntax/connection";
import { quoteName } from "../syntax/quoting";
import { OperationError } from "./errors";
import { type FileOptions, withDefaults } from "./files/table";
import { lookUpPart } from "./lookup";
import { concealing } from "./privacy/conceal";
import { QUIET, type Reporter } from "./reporter";
import type { TargetConnection } from "./session";
import { missingColumns } from "./sources/describe";

export interface LandOptions extends FileOptions {
  readonly source: string;
  readonly file: string;
  /** Deletes the table's rows first, in the same transaction. */
  readonly replace?: boolean;
  readonly reporter?: Reporter;
}

export interface Landed {
  readonly rows: number;
  /** As `SCHEMA.TABLE`. */
  readonly table: string;
}

/** Appends a CSV, JSON, Parquet or Excel file to a source's landing table: all of its rows, or none. */
export async function landSource(
  connection: TargetConnection,
  { vault }: Pick<Plan, "vault">,
  { source: name, file, replace = false, reporter = QUIET, ...given }: LandOptions,
): Promise<Landed> {
  const { isLocal = false } = connection;
  const source = lookUpPart("source", name, vault.sources);
  const origin = landingTable(source, replace, isLocal);
  await checkDeployed(connection, origin, source);
  if (replace && (await isStreamed(connection, vault, source))) {
    throw new OperationError(
      `--replace is refused: in Kappa mode, streams read ${source.label}, and its rows are only ever added. ` +
        "Leave out --replace; each row is loaded once.",
    );
  }
  reporter.activity(`Landing ${file}…`);
  const warn = (message: string): void => reporter.warn(message);
  const table = String(objectId(origin.table));
  const options = withDefaults(given, source.file);
  const { landFile } = await import("./files");
  const rows = await concealing(vault, source, warn, (warn) =>
    landFile(connection, { file, table, columns: source.columns, options, replace, isLocal, warn }),
  );
  return { rows, table: `${origin.table.schema}.${origin.table.name}` };
}

function landingTable({ label, origin }: Source, replace: boolean, isLocal: boolean): TableOrigin {
  if (origin.kind === "query")
    throw new OperationError(`${label} is derived from a query, so it has no table to land in.`);
  // A sandbox has nobody else to fill such a table.
  if (origin.owned || (isLocal && !replace)) return origin;
  const action = isLocal ? "--replace would delete its rows" : "dv writes to it only on a local stack";
  throw new OperationError(`${label} reads ${origin.table.name}, which is somebody else's table: ${action}.`);
}

/** The deployment may be in Kappa mode although the model, as it was read here, is not. */
async function isStreamed(connection: Connection, { settings }: Vault, source: Source): Promise<boolean> {
  if (source.streamed) return true;
  const { database, schema, name } = stagingView(settings, source);
  const streams = records(await connection.execute(`SHOW STREAMS IN SCHEMA ${quoteName(database, schema)}`));
  return streams.some(
    (stream) =>
      stream.mode === "APPEND_ONLY" &&
      [`.${name}`, `.${quoteName(name)}`].some((end) => `.${stream.table_name}`.endsWith(end)),
  );
}

/** Finds a table or column that is not deployed before a large file is read. */
async function checkDeployed(connection: Connection, { table, owned }: TableOrigin, source: Source): Promise<void> {
  const missing = await missingColumns(connection, table, source.columns);
  if (missing?.length === 0) return;
  const problem = missing ? `has no column ${missing.join(", ")}` : "does not exist, or this role may not see it";
  const fix = owned ? "Run dv up first." : missing ? "Add it first." : "Create it first.";
  throw new OperationError(`The table ${objectId(table)} ${problem}. ${fix}`);
}
