/** `COPY INTO` a table: it loads all its files, or none. */
import { join } from "node:path";
import { makeScratch } from "../../common/scratch-folder";
import { SqlError } from "../../syntax/connection";
import type { Cursor } from "../../syntax/cursor";
import { isSemiStructured } from "../../syntax/data-types";
import { compilationError, invalidIdentifier } from "../account/errors";
import type { Executable } from "../account/extension";
import { TABLE, type Column, type Table } from "../account/objects";
import { type Layout, numberColumn, status, tabulate } from "../account/results";
import type { LocalSession } from "../account/session";
import { Translation } from "../account/translation";
import { runDml, write } from "../account/writes";
import { translateInsert } from "../query";
import { readCopy, type Copy } from "./copy-syntax";
import { copiedValues } from "./copy-values";
import { formatOf, type Format } from "./file-format";
import { parquetRows, recordRows, type FileRows } from "./file-rows";
import { listFiles, type StagedFile } from "./folders";
import { LoadedFiles } from "./load-history";
import { openStage, shownName } from "./locations";
import { inLittleMemory } from "./memory";
import { FILE_FORMAT } from "./objects";
import { csvRecords, jsonRecords, RecordError } from "./text-files";

const LOADED: Layout<[file: string, rows: number]> = {
  file: (file) => file,
  status: () => "LOADED",
  rows_parsed: numberColumn((_file, rows) => rows),
  rows_loaded: numberColumn((_file, rows) => rows),
};

interface Loading {
  readonly session: LocalSession;
  readonly copy: Copy;
  readonly format: Format;
  readonly table: Table;
  readonly columns: readonly Column[];
  /** A folder that lasts as long as the transaction. */
  readonly scratch: string;
}

export function parseCopy(cursor: Cursor): Executable<LocalSession> {
  const copy = readCopy(cursor);
  const { location, pattern } = copy;
  return async (session) => {
    const table = session.require(TABLE, copy.table);
    const options =
      "name" in copy.format ? session.require(FILE_FORMAT, copy.format.name).settings : copy.format.options;
    const format = formatOf(options);
    const columns = copy.columns?.map((name) => columnOf(table, name)) ?? table.columns;
    for (const name of copy.nameColumns) columnOf(table, name);
    checkOptions(copy, format, columns);

    const history = new LoadedFiles(session, table, location.stage?.at(-1) ?? "~");
    const files: StagedFile[] = [];
    for (const file of await listFiles(openStage(session, location, "READ"), location.prefix)) {
      if ((pattern?.test(file.name) ?? true) && (copy.force || (await history.isNew(file)))) files.push(file);
    }
    const [largest] = files.toSorted((a, b) => b.size - a.size);
    if (!largest) return status("Copy executed with 0 files processed.");

    const load = (): ReturnType<typeof runDml> =>
      runDml(session, async () => {
        // A transaction does its writes again after a statement has failed, and so reads these files again.
        const scratch = makeScratch("dv-copy-");
        session.transaction.atEnd(() => scratch.remove());
        const loading = { session, copy, format, table, columns, scratch: scratch.folder };
        const loaded: [string, number][] = [];
        for (const file of files) {
          const rows = await loadFile(loading, file, loaded.length).catch((error: unknown) => {
            throw inFile(error, file);
          });
          loaded.push([shownName(location, file.name), rows]);
        }
        // The user stage is gone with the process.
        if (location.stage || !copy.force)
          session.transaction.record({ catalog: { put: [await history.with(files)] } });
        return { ...tabulate(LOADED, loaded), rowsAffected: loaded.reduce((sum, [, rows]) => sum + rows, 0) };
      });
    return format.TYPE === "PARQUET" ? inLittleMemory(session.account.store, largest, load) : load();
  };
}

function columnOf(table: Table, name: string): Column {
  const column = table.columns.find((each) => each.name === name);
  if (!column) throw invalidIdentifier(name);
  return column;
}

function checkOptions({ items, matchByName, nameColumns }: Copy, format: Format, columns: readonly Column[]): void {
  if (format.TYPE !== "CSV") {
    if (items || matchByName || (columns.length === 1 && columns.every(({ type }) => isSemiStructured(type)))) return;
    const problem = "file format can produce one and only one column of type variant, object, or array.";
    throw compilationError(`${format.TYPE} ${problem}`, "002019", "0A000");
  }
  if ((format.PARSE_HEADER === "true") !== (matchByName !== undefined)) {
    throw compilationError("For CSV, PARSE_HEADER = TRUE and MATCH_BY_COLUMN_NAME go only together.");
  }
  if (nameColumns.length > 0 && format.ERROR_ON_COLUMN_COUNT_MISMATCH === "true") {
    throw compilationError(
      "For CSV, INCLUDE_METADATA needs a file format with ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE.",
    );
  }
}

async function rowsOf(loading: Loading, file: StagedFile, place: number): Promise<FileRows> {
  const { session, copy, format, columns, scratch } = loading;
  if (format.TYPE === "PARQUET") return parquetRows(session, file);
  // A transformation counts no fields.
  const records = await (format.TYPE === "JSON"
    ? jsonRecords(file, format, copy.matchByName !== undefined)
    : csvRecords(file, format, copy.items ? undefined : columns.length));
  return recordRows(records, format.TYPE === "JSON", join(scratch, `${place}.json`));
}

/** Gives the number of its rows. */
async function loadFile(loading: Loading, file: StagedFile, place: number): Promise<number> {
  const { session, copy, format, table, columns } = loading;
  const rows = await rowsOf(loading, file, place);
  const translation = new Translation(session);
  const { environment } = translation;
  const values = copiedValues({ copy, format, fileName: file.name, rows, environment }, columns);
  const relation = {
    sql: `(SELECT ${values.map(({ sql }, index) => `${sql} AS c${index}`).join(", ")} FROM ${rows.from})`,
    columns: values.map(({ type }, index) => ({ name: `$${index + 1}`, type, physical: `c${index}` })),
  };
  const target = environment.target(table.path, ["INSERT"]);
  const { rowsAffected = 0 } = await write(translation, translateInsert(target, relation, environment, copy.columns));
  return rowsAffected;
}

function inFile(error: unknown, { name }: StagedFile): unknown {
  if (!(error instanceof SqlError)) return error;
  const line = error instanceof RecordError && error.line !== undefined ? `, line ${error.line}` : "";
  return new SqlError(`${error.message}\n  File '${name}'${line}`, error.code, error.sqlState);
}
