import { stagingView } from "../../compiler/names";
import { objectId } from "../../compiler/sql";
import type { Source, TableOrigin, Vault } from "../../compiler/vault";
import { type Connection, records } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import type { Context } from "../context";
import { OperationError } from "../../operations/errors";
import { type FileOptions, landFile } from "../../operations/files";
import { withDefaults } from "../file-flags";
import { lookUpPart } from "../../operations/lookup";
import { count } from "../../operations/format";
import { missingColumns } from "../../operations/sources/describe";

interface Options extends FileOptions {
  readonly replace?: boolean;
}

export async function run(context: Context, [name = "", file = ""]: string[], flags: Options): Promise<void> {
  const { replace = false } = flags;
  const vault = await context.vault();
  const source = lookUpPart("source", name, vault.sources);
  const isLocal = await context.isLocal();
  const origin = landingTable(source, replace, isLocal);
  const connection = await context.connect();
  await checkDeployed(connection, origin, source);
  if (replace && (await isStreamed(connection, vault, source))) {
    throw new OperationError(
      `--replace is refused: in Kappa mode, streams read ${source.label}, and its rows are only ever added. ` +
        "Leave out --replace; each row is loaded once.",
    );
  }
  context.out.activity(`Landing ${file}…`);
  const warn = (message: string): void => context.out.warn(message);
  const table = String(objectId(origin.table));
  const options = withDefaults(flags, source.file);
  const rows = await landFile(connection, { file, table, columns: source.columns, options, replace, isLocal, warn });
  const place = `${origin.table.schema}.${origin.table.name}`;
  context.out.result(
    { rows },
    `Landed ${count(rows, "row")} in ${place}${replace ? ", in place of what it held" : ""}.`,
  );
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
  return streams.some((stream) =>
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
