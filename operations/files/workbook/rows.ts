import { checkGrowth } from "../unpacking";
import { type Book, RichText, type Sheet, unescaped } from "./book";
import { type Cell, numberCell } from "./cells";
import { damaged, type WorkbookPackage } from "./package";

export interface SheetRow {
  /** From 1, as Excel shows it. */
  readonly number: number;
  /** The filled ones, by their place from 0. */
  readonly cells: ReadonlyMap<number, Cell>;
}

interface Address {
  readonly row: number;
  readonly place: number;
}

export interface Merge {
  readonly range: string;
  readonly from: Address;
  readonly to: Address;
}

function parseAddress(written = ""): Address {
  const [, letters, row] = /^([A-Z]{1,3})(\d{1,7})$/.exec(written) ?? [];
  if (!letters) throw damaged("a cell has no address");
  return { row: Number(row), place: [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1 };
}

export function columnLetters(place: number): string {
  return (place < 26 ? "" : columnLetters(Math.floor(place / 26) - 1)) + String.fromCharCode(65 + (place % 26));
}

/** A cell as the sheet's XML has it. */
interface Stored {
  readonly type: string;
  readonly style: number;
  value: string;
  hasFormula: boolean;
}

function cellOf({ type, style, value, hasFormula }: Stored, book: Book): Cell {
  // Programs that cannot calculate store nothing, or 0, as the result.
  if (hasFormula && ((value === "" && type !== "str") || (value === "0" && type === "n" && book.isUncalculated)))
    return { text: "=", fault: "is a formula that was never calculated. Open the workbook in Excel, and save it." };
  if (value === "") return { text: "" };
  switch (type) {
    case "s": {
      const text = book.strings[Number(value)];
      if (text === undefined) throw damaged("a cell's text is missing");
      return { text };
    }
    case "b":
      return { text: String(value === "1" || value === "true") };
    case "e":
      return { text: value, fault: `is an error. Correct it, or pass --null '${value}' if it stands for no value.` };
    case "n":
      if (!Number.isFinite(Number(value))) throw damaged("a cell's number is none");
      return numberCell(Number(value), book.formats[style] ?? { shows: "number" }, book.countsFrom1904);
    default:
      return { text: type === "str" ? unescaped(value) : value };
  }
}

/** The rows that are not empty. A sheet lists its merged cells after them. */
export async function* sheetRows(
  parts: WorkbookPackage,
  book: Book,
  sheet: Sheet,
  onMerge?: (merge: Merge) => void,
): AsyncGenerator<SheetRow> {
  const inline = new RichText();
  let [number, place, characters, cells] = [0, -1, 0, new Map<number, Cell>()];
  let stored: Stored | undefined;
  for await (const events of parts.events(sheet.part)) {
    for (const event of events) {
      const { kind, name, attributes } = event;
      if (stored) {
        inline.add(event);
        if (name === "v") stored.value += event.text;
        if (name === "f") stored.hasFormula = true;
        if (name !== "c" || kind !== "close") continue;
        const cell = cellOf({ ...stored, value: inline.take() || stored.value }, book);
        // Any number of cells can share one long text.
        checkGrowth(parts.bytes, (characters += cell.text.length));
        if (cell.text !== "") cells.set(place, cell);
        stored = undefined;
      } else if (kind === "open" && name === "c") {
        place = attributes.r ? parseAddress(attributes.r).place : place + 1;
        stored = { type: attributes.t ?? "n", style: Number(attributes.s ?? 0), value: "", hasFormula: false };
      } else if (kind === "open" && name === "row") {
        [number, place, cells] = [Number(attributes.r ?? number + 1), -1, new Map<number, Cell>()];
      } else if (kind === "close" && name === "row") {
        if ([...cells.values()].some(({ text }) => text.trim() !== "")) yield { number, cells };
      } else if (kind === "open" && name === "mergeCell") {
        const { ref: range = "" } = attributes;
        const [from, to = from] = range.split(":");
        onMerge?.({ range, from: parseAddress(from), to: parseAddress(to) });
      }
    }
  }
}
