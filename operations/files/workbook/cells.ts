// A cell holds a date, a time and a code with leading zeros alike as a number. Only its format tells them apart.
import { format, getFormatInfo } from "numfmt";
import type { DataType } from "../../../syntax/data-types";

export type CellFormat =
  | { readonly shows: "number" | "date" | "time" | "duration" | "unknown" }
  | { readonly shows: "code"; readonly pattern: string };

export interface Cell {
  /** As a CSV file would have it. */
  readonly text: string;
  readonly number?: number;
  /** Why the text is not the cell's value, and what to do. */
  readonly fault?: string;
}

/** Excel keeps, and shows, this many digits of a number. */
const DIGITS = 15;
const DAY = 24 * 60 * 60 * 1000;

/** The formats below 164 are built in, and a workbook need not spell them out. */
export function cellFormat(id: number, pattern: string | undefined): CellFormat {
  const isIn = (...ranges: [number, number][]): boolean => ranges.some(([from, to]) => id >= from && id <= to);
  if (pattern === undefined) {
    if (id === 46) return { shows: "duration" };
    if (isIn([18, 21], [32, 33], [45, 47])) return { shows: "time" };
    return { shows: isIn([14, 22], [27, 36], [50, 58], [71, 81]) ? "date" : "number" };
  }
  try {
    const { isDate, type } = getFormatInfo(pattern);
    if (/\[(h+|m+|s+)\]/i.test(pattern)) return { shows: "duration" };
    if (isDate) return { shows: type === "time" ? "time" : "date" };
    return /^[^.,#%]*00[^.,#%]*$/.test(pattern) && type !== "scientific"
      ? { shows: "code", pattern }
      : { shows: "number" };
  } catch {
    return { shows: "unknown" };
  }
}

export function numberCell(number: number, cellFormat: CellFormat, countsFrom1904: boolean): Cell {
  const text = String(Number(number.toPrecision(DIGITS)));
  switch (cellFormat.shows) {
    case "number":
      return { text, number };
    case "code":
      return { text: Number.isInteger(number) ? format(cellFormat.pattern, number) : text, number };
    case "unknown":
      return { text, fault: "has a format that cannot be read, and may be a date. Give it a standard format." };
    case "duration":
      return { text: format("[hh]:mm:ss.000", number).replace(".000", "") };
    default:
      return instantCell(number, cellFormat.shows === "time", countsFrom1904);
  }
}

function instantCell(days: number, showsTime: boolean, countsFrom1904: boolean): Cell {
  const isTime = showsTime && days >= 0 && days < 1;
  // Excel counts a 29 February 1900, which there never was.
  const isDate = countsFrom1904 ? days >= 0 : days >= 1 && Math.floor(days) !== 60;
  const start = countsFrom1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, days < 60 ? 31 : 30);
  const instant = new Date(start + Math.round(days * DAY));
  if (!(isTime || isDate) || !(instant.getUTCFullYear() <= 9999))
    return { text: String(days), fault: "is formatted as a date, but is none. Correct or empty it." };
  const [date = "", time = ""] = instant
    .toISOString()
    .replace(/(\.000)?Z$/, "")
    .split("T");
  return { text: isTime ? time : time === "00:00:00" ? date : `${date} ${time}` };
}

/** The cell as a column of this type is to read it. */
export function readAs(cell: Cell, { kind }: DataType): Cell {
  const { number } = cell;
  if (number === undefined) return cell;
  if (kind !== "FLOAT" && Math.abs(number) >= 10 ** DIGITS)
    return { ...cell, fault: `has more than the ${DIGITS} digits that Excel keeps of a number. Export it as text.` };
  if (kind !== "FLOAT" && kind !== "NUMBER") return cell;
  // With a fourth decimal, nothing can take the point in 1.234 for a thousands separator.
  return { text: String(kind === "FLOAT" ? number : Number(number.toPrecision(DIGITS))).replace(/\.\d{3}$/, "$&0") };
}
