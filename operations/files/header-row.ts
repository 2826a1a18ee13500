// Finds the header among the first rows of a CSV file or a sheet.
import { count, listNames } from "../format";
import { nameCounter } from "./headers";
import { type FileColumn, FileError, type FileOptions, NULL_TEXTS, shown } from "./table";

/** How many rows are searched. */
export const HEAD_ROWS = 100;

type Fields = readonly string[];

export interface Head {
  readonly rows: readonly Fields[];
  /** What the user's editor calls a row. */
  readonly unit: "line" | "row";
}

export interface HeaderRow {
  /** How many rows come before the header, or before the data where there is none. */
  readonly above: number;
  /** How many rows come before the data. */
  readonly beforeData: number;
  readonly headers: Fields;
  readonly warnings: readonly string[];
}

export const isBlank = (field: string): boolean => !/[^ \t]/.test(field);
const isEmpty = (row: Fields): boolean => row.every(isBlank);
export const widthOf = (row: Fields): number => row.findLastIndex((field) => !isBlank(field)) + 1;
const filledIn = (row: Fields): number => row.filter((field) => !isBlank(field)).length;

/** The commonest number of fields, and how many rows have it. */
export function usualLength(rows: readonly Fields[]): { length: number; rows: number } {
  const lengths = rows.filter((row) => !isEmpty(row)).map((row) => row.length);
  const tallies = [...new Set(lengths)].map((length) => ({ length, rows: lengths.filter((n) => n === length).length }));
  return tallies.sort((a, b) => b.rows - a.rows || b.length - a.length)[0] ?? { length: 0, rows: 0 };
}

/** `wanted` are the columns to look for, where they are known. */
export function findHeaderRow(head: Head, options: FileOptions, wanted?: readonly FileColumn[]): HeaderRow {
  const { rows, unit } = head;
  const first = rows.findIndex((row, index) => index >= (options.skip ?? 0) && !isEmpty(row));
  if (first < 0) throw new FileError("it has no header. The first row must name the columns.");
  const skipped = (above: number, what: string): string[] =>
    above > 0 ? [`Skipped ${count(above, unit)} above the ${what}.`] : [];
  if (options.header === false) {
    const headers = byPosition(head, first, wanted);
    return { above: first, beforeData: first, headers, warnings: skipped(first, "data") };
  }

  const search = (): number => (wanted ? namingRow(head, first, wanted) : firstBelowTitles(rows, first));
  const above = options.skip === undefined ? search() : first;
  const doubts = wanted || options.header ? [] : checkNames(head, above);
  if (options.skip === undefined) refuseDataAbove(head, above);
  const warnings = [...skipped(above, "header"), ...doubts];
  return { above, beforeData: above + 1, headers: rows[above] ?? [], warnings };
}

const sampleOf = (row: Fields = []): string => listNames(row.slice(0, widthOf(row)).map(shown), 8);

function byPosition({ rows, unit }: Head, first: number, wanted?: readonly FileColumn[]): string[] {
  const row = rows[first] ?? [];
  const { data, names } = evidence(row, rows.slice(first + 1));
  if (wanted ? nameCounter(wanted)(row) === wanted.length : names > 1 && data === 0) {
    throw new FileError(
      `${unit} ${first + 1} looks like a header, though there is said to be none: ${sampleOf(row)}. Pass --header.`,
    );
  }
  // Some programs end each row with a separator.
  const length = row.length - Number(rows.slice(first).every((other) => isBlank(other.at(-1) ?? "")));
  return wanted?.map(({ name }) => name) ?? Array.from({ length }, (_, index) => `column_${index + 1}`);
}

function namingRow({ rows, unit }: Head, first: number, wanted: readonly FileColumn[]): number {
  const scores = rows.map(nameCounter(wanted));
  if (Math.max(...scores) > 0) return scores.indexOf(Math.max(...scores));
  const names = listNames(
    wanted.map(({ name }) => name),
    30,
  );
  throw new FileError(
    `it lacks the columns ${names}: ${unit} ${first + 1} has ${sampleOf(rows[first])}. ` +
      "Put the header at the top, or pass --no-header if there is none and the columns are in that order.",
  );
}

/** A sentence has a space after each comma, and a label ends in a colon. */
function isProse(row: Fields, other: Fields): boolean {
  const isSpaced = (fields: Fields): boolean =>
    widthOf(fields) > 1 && fields.slice(1, widthOf(fields)).every((field) => field.startsWith(" "));
  return (isSpaced(row) && !isSpaced(other)) || /^[^\d:]+:( |$)/.test(row[0] ?? "");
}

function firstBelowTitles(rows: readonly Fields[], first: number): number {
  const { length } = usualLength(rows);
  const width = Math.min(length, Math.max(...rows.map(filledIn)));
  const isTitle = (row: Fields, index: number): boolean => {
    const [filled, below] = [filledIn(row), rows.slice(index + 1)];
    const next = below.findIndex((other) => filledIn(other) > Math.max(width / 2, filled - 1));
    if (next < 0) return false;
    if (filled < width / 2 || (filled === 1 && width > 1 && !isBlank(row[0] ?? ""))) return true;
    const { data, names } = evidence(below[next] ?? [], below.slice(next + 1));
    const [isFuller, isNames] = [filledIn(below[next] ?? []) > filled, names > 0 && data === 0];
    const isSetOff = below.slice(0, next).some(isEmpty) || isProse(row, below[next] ?? []);
    return (isFuller && isNames) || (isSetOff && (isFuller || isNames));
  };
  return Math.max(
    first,
    rows.findIndex((row, index) => !isEmpty(row) && !isTitle(row, index)),
  );
}

/** Refuses a header that looks like data, and gives a warning for one that might be. */
function checkNames({ rows, unit }: Head, above: number): string[] {
  const [row = [], ...below] = rows.slice(above);
  const { data, names } = evidence(row, below);
  if (data > 0 && data >= names) {
    throw new FileError(
      `${unit} ${above + 1} looks like data, not like a header: ${sampleOf(row)}. Pass --no-header if there is none, ` +
        "or --header if these are the columns' names. If the file was sorted, move its header back to the top.",
    );
  }
  if (names > 0 || below.every(isEmpty)) return [];
  return [`The header is taken to be ${sampleOf(row)}. If that is data, pass --no-header.`];
}

function refuseDataAbove({ rows, unit }: Head, above: number): void {
  const [header = [], ...below] = rows.slice(above);
  const width = widthOf(header);
  const found = rows.slice(0, above).findIndex((row, index) => {
    if (isEmpty(row) || row.length < width || widthOf(row) > width) return false;
    const { data, names } = evidence(row, below);
    const isSetOff = rows.slice(index, above).some(isEmpty);
    if (data > 0) return isSetOff ? data > names : data >= names;
    return names === 0 && filledIn(row) > width / 2 && !isSetOff && !isProse(row, header);
  });
  if (found < 0) return;
  throw new FileError(
    `${unit} ${found + 1} looks like data, but is above the header on ${unit} ${above + 1}: ${sampleOf(rows[found])}. ` +
      `Move the header to the top, or pass --skip ${above} if nothing above it is data.`,
  );
}

const NUMBER = /^[+-]?[\d.,]*\d$/;
const isPatterned = (value: string): boolean => /[\d@]/.test(value);
const shapeOf = (value: string): string =>
  NUMBER.test(value) ? "9" : value.replace(/\p{L}+/gu, "a").replace(/\d+/g, "9");

/** How many of a row's fields are like the values below them, and how many are words above numbers, dates or codes. */
function evidence(row: Fields, below: readonly Fields[]): { data: number; names: number } {
  const others = below.filter((other) => other.join() !== row.join());
  const isValue = (text: string): boolean => text !== "" && !NULL_TEXTS.includes(text);
  const verdicts = row.map((field, place) => {
    const value = field.trim();
    const values = others.map((other) => other[place]?.trim() ?? "").filter(isValue);
    const isInRunOfYears =
      /^(19|20)\d\d$/.test(value) &&
      [place - 1, place + 1].some((at) => Math.abs(Number(row[at]) - Number(value)) === 1);
    if (!isValue(value) || values.length === 0 || isInRunOfYears) return undefined;
    if (isPatterned(value) ? values.map(shapeOf).includes(shapeOf(value)) : values.includes(value)) return "data";
    const unlike = values.filter((other) => (isPatterned(value) ? NUMBER.test(other) : isPatterned(other)));
    return unlike.length >= 0.8 * values.length ? "name" : undefined;
  });
  const tally = (verdict: string): number => verdicts.filter((found) => found === verdict).length;
  return { data: tally("data"), names: tally("name") };
}
