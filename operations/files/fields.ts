import { once, text } from "../../common/duckdb-sql";
import { UsageError } from "../errors";
import { matchHeaders } from "./headers";
import { readerFor } from "./readers";
import { DECIMAL_MARKS } from "./readers/numbers";
import { type Choice, type Reader, type Style, stylesOf, trimmed } from "./readers/reader";
import { DATE_ORDERS, YEAR_FIRST } from "./readers/times";
import type { FileColumn, FileOptions } from "./table";

/** A column, and how its text is read. */
export interface Field {
  readonly column: FileColumn;
  /** Its text in the file's query. */
  readonly sql: string;
  readonly reader: Reader;
  /** The column's style, once the user or its values have decided it. */
  readonly style?: Style;
  /** Until then, the styles that its values leave open. */
  readonly candidates: readonly Style[];
  /** The style to take if its values leave the choice open. */
  readonly preferred?: Style;
  /** All its values are known to have the commonest spellings, which spares DuckDB planning for the others. */
  readonly isPlain?: boolean;
}

/** The column that a flag names. */
export function namedColumn(name: string, columns: readonly FileColumn[], flag: string): FileColumn {
  const matches = matchHeaders([name.replace(/^"(.*)"$/, "$1")], columns);
  const column = columns.find((_, index) => matches[index]?.length);
  if (column) return column;
  throw new UsageError(
    `${flag}: there is no column ${name}. The columns are ${columns.map((known) => known.name).join(", ")}.`,
  );
}

/** What a flag says, for single columns and, under `undefined`, for the rest. */
function stylesGiven(
  { flag, styles }: Choice,
  options: FileOptions,
  columns: readonly FileColumn[],
): Map<FileColumn | undefined, Style> {
  const entries = (options[flag] ?? []).map((setting): [FileColumn | undefined, Style] => {
    const [, name, style = ""] = /^(?:(.*)=)?(.*)$/s.exec(setting) ?? [];
    if (!styles.includes(style))
      throw new UsageError(`--${flag} takes ${styles.join(" or ")}, or COLUMN=${styles[0]}, not ${setting}.`);
    return [name === undefined ? undefined : namedColumn(name, columns, `--${flag}`), styles.indexOf(style)];
  });
  return new Map(entries);
}

/** Makes a column's field from its text. */
export type FieldMaker = (column: FileColumn, sql: string) => Field;

export function fieldMaker(columns: readonly FileColumn[], options: FileOptions): FieldMaker {
  const given = new Map([DATE_ORDERS, DECIMAL_MARKS].map((choice) => [choice, stylesGiven(choice, options, columns)]));
  return (column, written) => {
    const reader = readerFor(column.type);
    const styles = reader.choice && given.get(reader.choice);
    const sql = options.null?.length
      ? `(CASE WHEN ${written} NOT IN (${options.null.map(text).join(", ")}) THEN ${written} END)`
      : written;
    const preferred = styles?.get(undefined);
    // One mistyped day must not turn a column year-first against the user's word.
    const isRuledOut = (style: Style): boolean => style === YEAR_FIRST && (preferred ?? style) !== style;
    const candidates = reader.choice ? stylesOf(reader.choice).filter((style) => !isRuledOut(style)) : [0];
    return { column, sql, reader, style: styles?.get(column), candidates, preferred };
  };
}

export function isFilled({ column, sql }: Field): string {
  return column.type.kind === "VARCHAR" ? `${sql} IS NOT NULL` : `${trimmed(sql)} <> ''`;
}

/** The field's value, or null if it does not fit. Without a style, only what all candidates read alike fits. */
function valueOf({ sql, reader, style, candidates }: Field): string {
  const readings = (style === undefined ? candidates : [style]).map((each) => reader.standardize(sql, each));
  const agreed = (first = "", ...others: string[]): string =>
    `(CASE WHEN ${others.map((other) => `${first} = ${other}`).join(" AND ")} THEN ${first} END)`;
  return once(readings.length > 1 ? [once(readings, agreed)] : readings, reader.convert);
}

/** The field's value, or else `misfit` where the field is filled. */
export function valueOr(field: Field, misfit: string): string {
  const shortcut = field.reader.shortcut?.(field.sql, field.style) ?? "NULL";
  if (field.isPlain) return shortcut;
  // DuckDB would compute a first condition for every row, so that one is the cheap test for null.
  const slowly = `CASE WHEN ${field.sql} IS NULL THEN NULL WHEN ${isFilled(field)} THEN coalesce(${valueOf(field)}, ${misfit}) END`;
  return `coalesce(${shortcut}, ${slowly})`;
}
