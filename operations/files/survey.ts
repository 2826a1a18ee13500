/** Decides each column's style from its values, and finds the value that keeps a file from landing. */
import { formatDataType } from "../../syntax/data-types";
import { type Field, isFilled, valueOr } from "./fields";
import { DECIMAL_MARKS } from "./readers/numbers";
import { type Style, stylesOf } from "./readers/reader";
import { FileError, type FileTable, shown } from "./table";
import type { Workspace } from "./workspace";

/** What a column's values say about its style. */
interface Evidence {
  /** The styles that read the most values. Where none reads them all, only the first of those. */
  readonly likeliest: readonly Style[];
  /** Whether they read any value differently. */
  readonly isAmbiguous: boolean;
}

/** A SQL list of the field's text in each style. It is null for the common spellings, which say nothing. */
function readingsOf({ sql, reader }: Field): string {
  const readings = reader.choice ? stylesOf(reader.choice).map((style) => reader.standardize(sql, style)) : [];
  return `(CASE WHEN ${sql} IS NOT NULL AND ${reader.shortcut?.(sql, undefined) ?? "NULL"} IS NULL THEN [${readings.join(", ")}] END)`;
}

const isOpen = ({ reader, style, isPlain }: Field): boolean =>
  reader.choice !== undefined && style === undefined && !isPlain;

export interface Measures {
  readonly rows: number;
  readonly bytesPerRow: number;
  /** The fields, each marked if it is plain in these rows. */
  readonly marked: readonly Field[];
}

export async function measure(fields: readonly Field[], { query }: FileTable, workspace: Workspace): Promise<Measures> {
  const plain = fields.map(
    ({ sql, reader, style }) => `count(${sql}) = count(${reader.shortcut?.(sql, style) ?? "NULL"})`,
  );
  const width = `avg(strlen(concat(${fields.map(({ sql }) => sql).join(", ")})))`;
  const [[rows, bytes, ...arePlain] = []] = await workspace.query(
    `SELECT count(*), ${width}, ${plain.join(", ")} FROM (${query})`,
  );
  const marked = fields.map((field, index) => ({ ...field, isPlain: arePlain[index] === true }));
  return { rows: Number(rows), bytesPerRow: Number(bytes), marked };
}

async function gather(fields: readonly Field[], query: string, workspace: Workspace): Promise<Map<Field, Evidence>> {
  if (fields.length === 0) return new Map();
  const readings = fields.map((field, index) => `${readingsOf(field)} AS r${index}`);
  const counts = fields.map(({ candidates }, index) => {
    const read = candidates.map((style) => `r${index}[${style + 1}]`);
    const differing = read.flatMap((a) => read.map((b) => `count(nullif(${a} = ${b}, TRUE))`));
    return `[[count(coalesce(${read.join(", ")}))], [${read.map((one) => `count(${one})`).join(", ")}], [${differing.join(", ")}]]`;
  });
  const [row = []] = await workspace.query(
    `SELECT ${counts.join(", ")} FROM (SELECT ${readings.join(", ")} FROM (${query}))`,
  );
  return new Map(
    fields.map((field, index) => {
      const [[readable] = [], read = [], differing = []] = (row[index] as string[][]).map((list) => list.map(Number));
      const most = Math.max(...read);
      const best = [...read.keys()].filter((at) => read[at] === most).slice(0, most === readable ? undefined : 1);
      const isAmbiguous = best.some((a) => best.some((b) => differing[a * read.length + b] !== 0));
      return [field, { likeliest: field.candidates.filter((_, at) => best.includes(at)), isAmbiguous }];
    }),
  );
}

const shownStyle = ({ likeliest }: Evidence): Style | undefined => (likeliest.length === 1 ? likeliest[0] : undefined);

/** The fields with the styles that these rows show, or else that the user or the file's format prefers. */
export async function decideStyles(fields: readonly Field[], table: FileTable, workspace: Workspace): Promise<Field[]> {
  const evidence = await gather(fields.filter(isOpen), table.query, workspace);
  const hasDecimalComma = [...evidence].some(
    ([{ reader }, found]) => reader.choice === DECIMAL_MARKS && shownStyle(found) === 1,
  );
  return fields.map((field) => {
    const found = evidence.get(field);
    if (!found) return field;
    const implied = field.reader.choice === DECIMAL_MARKS && table.impliesPoint && !hasDecimalComma ? 0 : undefined;
    const chosen = found.likeliest.find((style) => found.isAmbiguous && style === (field.preferred ?? implied));
    return { ...field, style: shownStyle(found) ?? chosen, candidates: found.likeliest };
  });
}

/** The error for the first value that does not fit, if there is one. */
export async function findMisfit(
  fields: readonly Field[],
  table: FileTable,
  workspace: Workspace,
): Promise<FileError | undefined> {
  const misfits = fields.map((field, index) => {
    const found = `['${index}', ${field.sql}]`;
    const readings = field.reader.choice ? readingsOf(field) : "[]";
    return `WHEN ${valueOr(field, "NULL")} IS NULL AND ${isFilled(field)} THEN list_concat(${found}, ${readings})`;
  });
  const [[row, details] = []] = await workspace.query(`
    SELECT position, misfit FROM (SELECT row_number() OVER () AS position, CASE ${misfits.join(" ")} END AS misfit FROM (${table.query}))
    WHERE misfit IS NOT NULL LIMIT 1`);
  if (row === undefined) return undefined;
  const [index, value, ...readings] = details as (string | null)[];
  const field = fields[Number(index)] as Field;
  const [where, column] = [await table.locate(Number(row)), field.column.name];
  return new FileError(`${where}, column ${column}: ${shown(value ?? "")} ${explain(field, readings)}`);
}

function explain({ column, reader, style, candidates }: Field, readings: readonly (string | null)[]): string {
  const { choice } = reader;
  const possible = candidates.filter((candidate) => readings[candidate]);
  const meanings = new Set(possible.map((candidate) => readings[candidate]?.replace(/\|.*/, "")));
  if (choice && style === undefined && meanings.size > 1) {
    const flags = possible.map((candidate) => `--${choice.flag} ${choice.styles[candidate]}`);
    return `is ambiguous: it could be ${[...meanings].join(" or ")}, and no other value of the column tells. Pass ${flags.join(" or ")}.`;
  }
  const other = choice?.styles[readings.findIndex(Boolean)];
  if (choice && style !== undefined && !readings[style] && other) {
    return `is written ${other}, but the column is ${choice.styles[style]}. Write all its values one way; --${choice.flag} ${column.name.toLowerCase()}=${other} reads them the other.`;
  }
  return `does not fit ${formatDataType(column.type)}, which takes ${reader.expects}. Correct it, change the column's type, or pass --null TEXT if it stands for no value.`;
}
