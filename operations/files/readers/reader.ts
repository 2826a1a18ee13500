/** How text becomes a value of one type. Every function takes and gives DuckDB SQL. */
export interface Reader {
  /** What a value must look like, for messages. */
  readonly expects: string;
  /** The ways in which people write the type, where the same text can mean different values. */
  readonly choice?: Choice;
  /** The text in a standard spelling, or null if this style does not write it so. */
  standardize(field: string, style: Style): string;
  /** The value for the Parquet file, from the standard spelling, or null if it does not fit the type. */
  convert(standard: string): string;
  /** A cheap way to the same value for the commonest spellings, or null. Without a style, only those of all. */
  shortcut?(field: string, style: Style | undefined): string;
}

/** An index into a choice's styles. */
export type Style = number;

export interface Choice {
  readonly flag: "dates" | "decimal";
  readonly styles: readonly string[];
}

export const stylesOf = ({ styles }: Choice): Style[] => [...styles.keys()];

const SPACES = `' ' || chr(9) || chr(160) || chr(8239)`;

/** Spaces around anything but text mean nothing. */
export function trimmed(field: string): string {
  return `trim(${field}, ${SPACES})`;
}

export function matching(field: string, pattern: string, value: string): string {
  return `(CASE WHEN regexp_full_match(${field}, '${pattern}') THEN ${value} END)`;
}
