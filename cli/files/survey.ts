/** Decides each column's style from its values, and finds the value that keeps a file from landing. */
import { formatDataType } from "../../syntax/data-types";
import { type Field, isFilled, valueOr } from "./fields";
import { DECIMAL_MARKS } from "./readers/numbers";
import type { Style } from "./readers/reader";
import { FileError, type FileTable, shown } from "./table";
import type { Workspace } from "./workspace";

/** What a column's values say about its style. */
interface Evidence {
  /** For each style, how many values only it can read. */
  readonly only: readonly [number, number];
  /** How many values the two styles read differently. */
  readonly ambiguous: number;
}

/** A SQL list of the field's text in both styles. It is null for the common spellings, which say nothing. */
function bothWays({ sql, reader }: Field): string {
  const readings = `[${reader.standardize(sql, 0)}, ${reader.standardize(sql, 1)}]`;
  return `(CASE WHEN ${sql} IS NOT NULL AND ${reader.shortcut?.(sql, undefined) ?? "NULL"} IS NULL THEN ${readings} END)`;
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
  const readings = fields.map((field, index) => `${bothWays(field)} AS r${index}`);
  const counts = fields.map((_, index) => {
    const [a, b] = [`r${index}[1]`, `r${index}[2]`];
    return `[count(${a}) - count(${a} || ${b}), count(${b}) - count(${a} || ${b}), count(nullif(${a} = ${b}, TRUE))]`;
  });
  const [row = []] = await workspace.query(
    `SELECT ${counts.join(", ")} FROM (SELECT ${readings.join(", ")} FROM (${query}))`,
  );
  return new Map(
    fields.map((field, index) => {
      const [first = 0, second = 0, ambiguous = 0] = (row[index] as string[]).map(Number);
      return [field, { only: [first, second], ambiguous }];
    }),
  );
}

function shownStyle({ only: [first, second] }: Evidence): Style | undefined {
  if (first + second === 0) return undefined;
  return first >= second ? 0 : 1;
}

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
    return { ...field, style: shownStyle(found) ?? (found.ambiguous > 0 ? (field.preferred ?? implied) : undefined) };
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
    const readings = field.reader.choice ? bothWays(field) : "[]";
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

function explain({ column, reader, style }: Field, [first, second]: readonly (string | null)[]): string {
  const { choice } = reader;
  if (choice && style === undefined && first && second && first !== second) {
    const [a, b] = [first, second].map((reading) => reading.replace(/\|.*/, ""));
    const flags = choice.styles.map((name) => `--${choice.flag} ${name}`);
    return `is ambiguous: it could be ${a} or ${b}, and no other value of the column tells. Pass ${flags.join(" or ")}.`;
  }
  if (choice && style !== undefined && ![first, second][style] && [second, first][style]) {
    const [own, other] = [choice.styles[style], choice.styles[1 - style]];
    return `is written ${other}, but the column is ${own}. Write all its values one way; --${choice.flag} ${column.name.toLowerCase()}=${other} reads them the other.`;
  }
  return `does not fit ${formatDataType(column.type)}, which takes ${reader.expects}. Correct it, change the column's type, or pass --null TEXT if it stands for no value.`;
}
