// What all the sheets of a workbook share.
import { posix } from "node:path";
import { FileError } from "../table";
import { type CellFormat, cellFormat } from "./cells";
import { damaged, type WorkbookPackage, type XmlEvent } from "./package";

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

interface Relation {
  readonly id?: string;
  readonly type: string;
  readonly part: string;
}

/** The parts that a part refers to. The archive's own are those of the empty name. */
async function relationsOf(parts: WorkbookPackage, owner: string): Promise<Relation[]> {
  const [folder, related] = [posix.dirname(`/${owner}`), [] as Relation[]];
  const list = posix.join(folder, "_rels", `${posix.basename(owner)}.rels`).slice(1);
  await parts.each(list, ({ attributes: { Id, Type, Target } }) => {
    if (Type && Target)
      related.push({ id: Id, type: posix.basename(Type), part: posix.resolve(folder, Target).slice(1) });
  });
  return related;
}

export async function readBook(parts: WorkbookPackage): Promise<Book> {
  const main = (await relationsOf(parts, "")).find(({ type }) => type === "officeDocument")?.part;
  if (main === undefined || !/workbook.*\.xml$/i.test(main))
    throw new FileError("it is a zip archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.");
  const related = await relationsOf(parts, main);
  const partOf = (wanted: string): string => related.find(({ type }) => type === wanted)?.part ?? "";

  const sheets: Sheet[] = [];
  let [countsFrom1904, isUncalculated] = [false, false];
  await parts.each(main, ({ kind, name, attributes }) => {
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
  await parts.each(partOf("sharedStrings"), (event) => {
    text.add(event);
    if (event.kind === "close" && event.name === "si") strings.push(text.take());
  });

  const [patterns, formats] = [new Map<string | undefined, string | undefined>(), [] as CellFormat[]];
  let section = "";
  await parts.each(partOf("styles"), ({ kind, name, attributes: { numFmtId, formatCode } }) => {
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
