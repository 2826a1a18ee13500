import { randomUUID } from "node:crypto";
import { type Connection, records } from "../../syntax/connection";
import { formatDataType, isSemiStructured, isTimestamp } from "../../syntax/data-types";
import { quoteName, quoteText } from "../../syntax/quoting";
import { OperationError } from "../errors";
import { convertFile } from "./convert";
import { PART_BYTES, splitIntoParts } from "./parts";
import { type FileColumn, type FileOptions, naming } from "./table";
import { nanosecondWarnings } from "./warnings";
import { withScratch, Workspace } from "./workspace";

export interface Landing {
  readonly file: string;
  /** The table's name as SQL. */
  readonly table: string;
  readonly columns: readonly FileColumn[];
  readonly options: FileOptions;
  /** Deletes the table's rows in the same transaction. */
  readonly replace?: boolean;
  /** Whether the target is the local one, which keeps no nanoseconds. */
  readonly isLocal: boolean;
  readonly warn: (message: string) => void;
  /** About how much is uploaded at a time. */
  readonly partBytes?: number;
}

/** Lands all of a file's rows or none, and gives their number. */
export function landFile(connection: Connection, landing: Landing): Promise<number> {
  const { file, columns, options, warn, partBytes = PART_BYTES } = landing;
  return withScratch(async (folder) => {
    const converted = await Workspace.use(folder, async (workspace) => {
      const result = await naming(file, convertFile(file, columns, options, workspace));
      const tooFine = landing.isLocal ? await nanosecondWarnings(result.path, columns, workspace) : [];
      for (const warning of [...result.warnings, ...tooFine]) warn(warning);
      return { rows: result.rows, parts: await splitIntoParts(result.path, partBytes, workspace) };
    });
    await upload(connection, landing, converted);
    return converted.rows;
  });
}

/** The formats are spelled out, so that no session parameter changes what lands. */
function stagedValue({ type }: FileColumn, index: number): string {
  const field = `$1:C${index}`;
  if (isSemiStructured(type)) return `PARSE_JSON(${field}::VARCHAR)::${type.kind}`;
  if (type.kind === "BINARY") return `TO_BINARY(${field}::VARCHAR, 'HEX')`;
  if (isTimestamp(type) || type.kind === "TIME") return `TO_${type.kind}(${field}::VARCHAR, 'AUTO')`;
  return `${field}::${type.kind === "VARCHAR" ? type.kind : formatDataType(type)}`;
}

/** Goes through the user's own stage, which needs no privilege and no DDL. */
async function upload(
  connection: Connection,
  { table, columns, replace }: Landing,
  { parts, rows }: { readonly parts: readonly string[]; readonly rows: number },
): Promise<void> {
  const stage = `@~/dv-land/${randomUUID()}/`;
  // When the connection is lost, the first error says why, and the server rolls back by itself.
  const tidy = (statement: string): Promise<unknown> => connection.execute(statement).catch(() => undefined);
  try {
    for (const part of parts) {
      const url = quoteText(`file://${part.replaceAll("\\", "/")}`);
      await connection.execute(`PUT ${url} ${stage} AUTO_COMPRESS = FALSE`);
    }
    await connection.execute("BEGIN TRANSACTION");
    if (replace) await connection.execute(`DELETE FROM ${table}`);
    const copied =
      await connection.execute(`COPY INTO ${table} (${columns.map(({ name }) => quoteName(name)).join(", ")})
FROM (SELECT ${columns.map(stagedValue).join(", ")} FROM ${stage})
FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE) ON_ERROR = ABORT_STATEMENT FORCE = TRUE`);
    const loaded = records(copied).reduce((sum, file) => sum + Number(file.rows_loaded ?? 0), 0);
    if (loaded !== rows)
      throw new OperationError(`COPY loaded ${loaded} of ${rows} rows into ${table}, so it was rolled back.`);
    await connection.execute("COMMIT");
  } catch (error) {
    await tidy("ROLLBACK");
    throw error;
  } finally {
    await tidy(`REMOVE ${stage}`);
  }
}
