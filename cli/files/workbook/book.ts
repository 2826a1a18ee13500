// What all the sheets of a workbook share.
import { posix } from "node:path";
import { FileError } from "../table";
import { type CellFormat, cellFormat } from "./cells";
import { damaged, type WorkbookPackage, type XmlEvent } from "./package";

const MAIN_PART = "xl/workbook.xml";
/** These parts are held in memory. */
const LARGEST_SHARED_PART = 256 * 1024 ** 2;

export interface Sheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

export interface Book {
  readonly sheets: readonly Sheet[];
  readonly strings: readonly string[];
  /** By a cell's style. */
  readonly formats: readonly CellFormat[];
  readonly countsFrom1904: boolean;
  /** The program that wrote it left the formulas for Excel to calculate. */
  readonly isUncalculated: boolean;
}

const isOn = (flag: string | undefined): boolean => flag === "1" || flag === "true";

export async function readBook(parts: WorkbookPackage): Promise<Book> {
  if (parts.sizeOf(MAIN_PART) === undefined)
    throw new FileError("it is a zip archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.");
  const visit = async (part: string | undefined, visitor: (event: XmlEvent) => void): Promise<void> => {
    if (part === undefined) return;
    if ((parts.sizeOf(part) ?? 0) > LARGEST_SHARED_PART)
      throw new FileError(`its ${part} has more than ${LARGEST_SHARED_PART / 1024 ** 2} MB, which is the limit.`);
    await parts.each(part, visitor);
  };

  const related: { id?: string; type: string; part: string }[] = [];
  await visit("xl/_rels/workbook.xml.rels", ({ attributes: { Id, Type, Target } }) => {
    if (Type && Target)
      related.push({ id: Id, type: posix.basename(Type), part: posix.resolve("/xl", Target).slice(1) });
  });
  const partOf = (wanted: string): string | undefined =>
    related.find(({ type, part }) => type === wanted && parts.sizeOf(part) !== undefined)?.part;

  const sheets: Sheet[] = [];
  let [countsFrom1904, isUncalculated] = [false, false];
  await visit(MAIN_PART, ({ kind, name, attributes }) => {
    countsFrom1904 ||= isOn(attributes.date1904);
    isUncalculated ||= isOn(attributes.fullCalcOnLoad);
    if (kind !== "open" || name !== "sheet") return;
    const [, id] = Object.entries(attributes).find(([key]) => key.endsWith(":id")) ?? [];
    const { type, part = "" } = related.find((other) => other.id === id) ?? {};
    if (type === undefined) throw damaged(`it lacks the sheet ${attributes.name}`);
    const isHidden = (attributes.state ?? "visible") !== "visible";
    if (type === "worksheet") sheets.push({ name: attributes.name ?? "", part, isHidden });
  });

  const strings: string[] = [];
  const text = new RichText();
  await visit(partOf("sharedStrings"), (event) => {
    text.add(event);
    if (event.kind === "close" && event.name === "si") strings.push(text.take());
  });

  const [patterns, formats] = [new Map<string | undefined, string | undefined>(), [] as CellFormat[]];
  let section = "";
  await visit(partOf("styles"), ({ kind, name, attributes: { numFmtId, formatCode } }) => {
    if (name === "numFmts" || name === "cellXfs") section = kind === "close" ? "" : name;
    if (kind !== "open") return;
    if (section === "numFmts" && name === "numFmt") patterns.set(numFmtId, formatCode);
    if (section === "cellXfs" && name === "xf") formats.push(cellFormat(Number(numFmtId), patterns.get(numFmtId)));
  });
  return { sheets, strings, formats, countsFrom1904, isUncalculated };
}

/** Joins the runs of a text, without the hints on how to pronounce it. */
export class RichText {
  private text = "";
  private isHint = false;

  add({ kind, name, text }: XmlEvent): void {
    if (name === "rPh") this.isHint = kind !== "close";
    if (name === "t" && !this.isHint) this.text += text;
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return unescaped(text);
  }
}

/** A control character is written as `_x000D_`. */
export function unescaped(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
