import { type DataType, isSemiStructured, parseDataType } from "../../syntax/data-types";
import { messageOf } from "../errors";
import { placeColumns } from "./headers";
import { type FileColumn, FileError, type OpenFile } from "./table";
import { pathLiteral, type Workspace } from "./workspace";

const NESTED = /^(STRUCT|MAP|VARIANT|JSON)|\]$/;

/** Text may hold anything, and is left to be judged by its values. */
const TYPES: readonly (readonly [stored: RegExp, type: string])[] = [
  [NESTED, "VARIANT"],
  [/^(FLOAT|DOUBLE)$/, "FLOAT"],
  [/^BLOB$/, "BINARY"],
  [/^TIMESTAMP WITH/, "TIMESTAMP_TZ"],
  [/^TIMESTAMP/, "TIMESTAMP_NTZ"],
  [/INT(EGER)?$/, "NUMBER"],
];

function typeFor(stored: string): DataType | undefined {
  const [, type = /^(DECIMAL.*|DATE|TIME|BOOLEAN)$/.exec(stored)?.[0]] =
    TYPES.find(([form]) => form.test(stored)) ?? [];
  return type === undefined ? undefined : parseDataType(type);
}

/** A Parquet value as the text that a CSV file would hold for it, so that one set of checks serves both. */
function asText(field: string, stored: string, { type }: FileColumn): string {
  if (stored === "BLOB") return type.kind === "BINARY" ? `hex(${field})` : `decode(${field})`;
  if (stored === "TIMESTAMP WITH TIME ZONE") return `CAST(timezone('UTC', ${field}) AS VARCHAR) || 'Z'`;
  const needsJson = NESTED.test(stored) || (isSemiStructured(type) && /^(DATE|TIME|UUID)/.test(stored));
  return `CAST(${needsJson ? `to_json(${field})` : field} AS VARCHAR)`;
}

export async function openParquet(path: string, workspace: Workspace): Promise<OpenFile> {
  const file = `read_parquet(${pathLiteral(path)}, hive_partitioning = false)`;
  const described = await workspace.query(`DESCRIBE FROM ${file}`).catch((error: unknown) => {
    throw new FileError(`it is not a whole Parquet file (${messageOf(error).split("\n")[0]}). Export it again.`);
  });
  const headers = described.map(([name]) => String(name));
  const stored = described.map(([, type]) => String(type));
  return {
    describe: () => Promise.resolve(headers.map((name, place) => ({ name, type: typeFor(stored[place] ?? "") }))),
    read(columns) {
      const places = placeColumns(headers, columns, "its schema");
      const selected = columns.map((column, index) => {
        const place = places[index] ?? 0;
        return `${asText(`#${place + 1}`, stored[place] ?? "", column)} AS c${index}`;
      });
      const query = `SELECT ${selected.join(", ") || 1} FROM ${file}`;
      return Promise.resolve({ query, headers, impliesPoint: true, locate: (row) => Promise.resolve(`row ${row}`) });
    },
  };
}
