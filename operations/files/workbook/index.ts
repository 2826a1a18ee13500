/** Reads the sheets of an Excel workbook as tables. */
import { listNames } from "../../format";
import { findHeaderRow, HEAD_ROWS, type HeaderRow, isBlank, widthOf } from "../header-row";
import { placeColumns } from "../headers";
import { type FileColumn, FileError, type FileOptions, type OpenFile, shown } from "../table";
import type { Row } from "../workspace";
import { type Book, readBook, type Sheet } from "./book";
import { readAs } from "./cells";
import { WorkbookPackage } from "./package";
import { columnLetters, type Merge, type SheetRow, sheetRows } from "./rows";

export interface SheetSummary {
  readonly name: string;
  /** Why it is read only if it is asked for. */
  readonly passedOver?: "empty" | "hidden";
}

async function summarize(parts: WorkbookPackage, book: Book): Promise<SheetSummary[]> {
  const summaries: SheetSummary[] = [];
  for (const sheet of book.sheets) {
    const rows = sheetRows(parts, book, sheet);
    const passedOver = sheet.isHidden ? "hidden" : (await rows.next()).done ? "empty" : undefined;
    await rows.return(undefined);
    summaries.push({ name: sheet.name, passedOver });
  }
  return summaries;
}

export function listSheets(path: string): Promise<SheetSummary[]> {
  return WorkbookPackage.use(path, async (parts) => summarize(parts, await readBook(parts)));
}

async function chooseSheet(parts: WorkbookPackage, book: Book, given: string | undefined): Promise<Sheet> {
  const usable = given === undefined ? (await summarize(parts, book)).filter(({ passedOver }) => !passedOver) : [];
  const wanted = usable.length === 1 ? usable[0]?.name : given;
  const sheet = book.sheets.find(({ name }) => name.toLowerCase() === wanted?.toLowerCase());
  if (sheet) return sheet;
  const names = listNames(
    book.sheets.map(({ name }) => shown(name)),
    30,
  );
  if (given !== undefined) throw new FileError(`it has no sheet ${shown(given)}. Its sheets are ${names}.`);
  if (usable.length === 0) throw new FileError(`each of its sheets is empty or hidden: ${names}.`);
  throw new FileError(`it has the sheets ${names}. Pick one with --sheet.`);
}

/** The first rows as text, all of one length, and with the empty ones among them. */
async function headOf(rows: AsyncIterable<SheetRow>, length: number): Promise<string[][]> {
  const found = new Map<number, SheetRow["cells"]>();
  for await (const { number, cells } of rows) {
    if (number > length) break;
    found.set(number, cells);
  }
  const width = Math.max(0, ...[...found.values()].map((cells) => Math.max(...cells.keys()) + 1));
  return Array.from({ length: Math.max(0, ...found.keys()) }, (_, index) =>
    Array.from({ length: width }, (_, place) => found.get(index + 1)?.get(place)?.text ?? ""),
  );
}

export async function openSheet(path: string, options: FileOptions, wanted?: readonly FileColumn[]): Promise<OpenFile> {
  const { book, sheet, head } = await WorkbookPackage.use(path, async (parts) => {
    const book = await readBook(parts);
    const sheet = await chooseSheet(parts, book, options.sheet);
    return { book, sheet, head: await headOf(sheetRows(parts, book, sheet), HEAD_ROWS + (options.skip ?? 0)) };
  });
  const title = `sheet ${shown(sheet.name)}`;
  if (head.length === 0) throw new FileError(`${title} is empty, or has nothing in its first ${HEAD_ROWS} rows.`);
  const layout = findHeaderRow({ rows: head, unit: "row" }, options, wanted);
  const { headers, warnings } = layout;
  return {
    describe: () => Promise.resolve(headers.map((name) => ({ name }))),
    read: (columns, workspace) =>
      WorkbookPackage.use(path, async (parts) => {
        const places = placeColumns(headers, columns, `the header on row ${layout.above + 1} of ${title}`);
        const rows = sheetRows(parts, book, sheet, (merge) => refuseMerge(merge, title, layout, places));
        const fields = fieldsOf(rows, { title, layout, places, columns, nulls: options.null ?? [] });
        const stored = await workspace.store(fields, columns.length, `${title}, row`);
        return { ...stored, headers, warnings, impliesPoint: false };
      }),
  };
}

/** Only the first of merged cells holds the value that all of them show. */
function refuseMerge({ range, from, to }: Merge, title: string, layout: HeaderRow, places: readonly number[]): void {
  if (from.row <= layout.beforeData || !places.some((place) => place >= from.place && place <= to.place)) return;
  throw new FileError(`${title} merges the cells ${range}. Unmerge them, and give each its value.`);
}

interface Selection {
  readonly title: string;
  readonly layout: HeaderRow;
  readonly places: readonly number[];
  readonly columns: readonly FileColumn[];
  readonly nulls: readonly string[];
}

async function* fieldsOf(rows: AsyncIterable<SheetRow>, selection: Selection): AsyncGenerator<Row> {
  const { title, layout, places, columns, nulls } = selection;
  const width = widthOf(layout.headers);
  for await (const { number, cells } of rows) {
    if (number <= layout.beforeData) continue;
    const refuse = (place: number, text: string, fault: string): never => {
      throw new FileError(`${title}, cell ${columnLetters(place)}${number}: ${shown(text)} ${fault}`);
    };
    for (const [place, { text }] of cells)
      if (place >= width && !isBlank(text)) refuse(place, text, "is in no column. Name its column, or empty it.");
    const fields = columns.map(({ type }, index) => {
      const place = places[index] ?? 0;
      const cell = cells.get(place);
      if (!cell || nulls.includes(cell.text)) return null;
      const { text, fault } = readAs(cell, type);
      return fault ? refuse(place, text, fault) : text;
    });
    yield { line: number, fields };
  }
}
