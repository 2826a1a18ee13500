import { isSemiStructured } from "../../syntax/data-types";
import { messageOf } from "../errors";
import { placeColumns } from "./headers";
import { type FileColumn, FileError, type FileTable } from "./table";
import { pathLiteral, type Workspace } from "./workspace";

/** A Parquet value as the text that a CSV file would hold for it, so that one set of checks serves both. */
function asText(field: string, stored: string, { type }: FileColumn): string {
  if (stored === "BLOB") return type.kind === "BINARY" ? `hex(${field})` : `decode(${field})`;
  if (stored === "TIMESTAMP WITH TIME ZONE") return `CAST(timezone('UTC', ${field}) AS VARCHAR) || 'Z'`;
  const isNested = /^(STRUCT|MAP|VARIANT)|\]$/.test(stored);
  const needsJson = isNested || (isSemiStructured(type) && /^(DATE|TIME|UUID)/.test(stored));
  return `CAST(${needsJson ? `to_json(${field})` : field} AS VARCHAR)`;
}

export async function readParquet(
  path: string,
  columns: readonly FileColumn[],
  workspace: Workspace,
): Promise<FileTable> {
  const file = `read_parquet(${pathLiteral(path)}, hive_partitioning = false)`;
  const described = await workspace.query(`DESCRIBE FROM ${file}`).catch((error: unknown) => {
    throw new FileError(`it is not a whole Parquet file (${messageOf(error).split("\n")[0]}). Export it again.`);
  });
  const headers = described.map(([name]) => String(name));
  const places = placeColumns(headers, columns, "its schema");
  const selected = columns.map((column, index) => {
    const place = places[index] ?? 0;
    return `${asText(`#${place + 1}`, String(described[place]?.[1]), column)} AS c${index}`;
  });
  return {
    query: `SELECT ${selected.join(", ") || 1} FROM ${file}`,
    headers,
    impliesPoint: true,
    locate: (row) => Promise.resolve(`row ${row}`),
  };
}
