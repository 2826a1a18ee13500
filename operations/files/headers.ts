import { closest, distance } from "fastest-levenshtein";
import { listNames } from "../format";
import { type FileColumn, FileError, shown } from "./table";

const folded = (name: string): string => name.normalize("NFC").trim().toUpperCase();
const loose = (name: string): string => folded(name).replace(/[\s_\uFEFF-]+/g, "");

/** Counts how many of the columns a row of fields names. */
export function nameCounter(columns: readonly FileColumn[]): (fields: readonly string[]) => number {
  const wanted = new Set(columns.map(({ name }) => loose(name)));
  return (fields) => new Set(fields.map(loose).filter((name) => wanted.has(name))).size;
}

/**
 * For each column, the places of the headers that name it: in any letter case, or else with other spaces, dashes and
 * underscores. Columns whose own names differ only in that way need their exact spelling.
 */
export function matchHeaders(headers: readonly string[], columns: readonly FileColumn[]): number[][] {
  const spellings = [(name: string): string => name.trim(), folded, loose].map((spell) => ({
    headers: headers.map(spell),
    columns: columns.map(({ name }) => spell(name)),
  }));
  return columns.map((_, column) => {
    const usable = spellings.filter(
      ({ columns: names }) => names.filter((name) => name === names[column]).length === 1,
    );
    const found = usable.map((spelling) =>
      spelling.headers.flatMap((header, index) => (header === spelling.columns[column] ? [index] : [])),
    );
    const [exact = [], ...others] = found;
    return others.find((places) => places.length > 0) ?? exact;
  });
}

/** The place of each column among the headers, which are at `where`. */
export function placeColumns(headers: readonly string[], columns: readonly FileColumn[], where: string): number[] {
  const matches = matchHeaders(headers, columns);
  const repeated = columns.find((_, index) => (matches[index]?.length ?? 0) > 1);
  if (repeated) throw new FileError(`${where} has the column ${repeated.name} twice. Rename or remove one.`);
  const missing = columns.filter((_, index) => matches[index]?.length === 0);
  if (missing.length > 0) throw missingColumns(missing, headers, unusedHeaders(headers, columns), where);
  return matches.flat();
}

export function unusedHeaders(headers: readonly string[], columns: readonly FileColumn[]): string[] {
  const used = new Set(matchHeaders(headers, columns).flat());
  return headers.filter((header, index) => !used.has(index) && header.trim() !== "");
}

function missingColumns(
  missing: readonly FileColumn[],
  headers: readonly string[],
  spare: string[],
  where: string,
): FileError {
  const names = missing.map(({ name }) => {
    const nearest = spare.length > 0 ? closest(folded(name), spare.map(folded)) : undefined;
    return nearest && distance(nearest, folded(name)) <= 2 ? `${name} (is it ${shown(nearest)}?)` : name;
  });
  const found = listNames(headers.map(shown), 30);
  return new FileError(
    `${where} lacks the ${names.length > 1 ? "columns" : "column"} ${names.join(", ")}. It has ${found || "none"}.\n` +
      `Add what is missing, or give every row one value with --set ${missing[0]?.name.toLowerCase()}=VALUE (no value for null).`,
  );
}
