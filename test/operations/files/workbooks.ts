import { posix } from "node:path";
import { strToU8, zipSync } from "fflate";

/** A text, a number, nothing, or the XML of a cell from its attributes on. */
export type SheetCell = string | number | null | { readonly xml: string };

const FORMATS = { date: 14, time: 21, stamp: 164, zip: 165, days: 166, hours: 46 };
const CUSTOM = ["yyyy\\-mm\\-dd\\ hh:mm", "00000", "0&quot; days&quot;"];

export function formatted(value: number, format: keyof typeof FORMATS): SheetCell {
  return { xml: `s="${Object.keys(FORMATS).indexOf(format) + 1}"><v>${value}</v>` };
}

/** An .xlsx file. `settings` is XML for the workbook, and `ending` for each sheet. */
export function workbook(sheets: Record<string, SheetCell[][]>, { settings = "", ending = "" } = {}): Buffer {
  const strings: string[] = [];
  const content = (cell: NonNullable<SheetCell>): string => {
    if (typeof cell === "string") return `t="s"><v>${strings.push(cell) - 1}</v>`;
    return typeof cell === "number" ? `><v>${cell}</v>` : cell.xml;
  };
  const row = (cells: SheetCell[], index: number): string => {
    const filled = cells.map((cell, at) =>
      cell === null ? "" : `<c r="${"ABCDEF"[at]}${index + 1}" ${content(cell)}</c>`,
    );
    return `<row r="${index + 1}">${filled.join("")}</row>`;
  };
  const related = (type: string, name: string): string =>
    `<Relationship Id="${name}" Type="x/${type}" Target="${name}.xml"/>`;
  const names = Object.keys(sheets);
  const parts = {
    "../_rels/.rels": `<Relationships>${related("officeDocument", "xl/workbook")}</Relationships>`,
    ...Object.fromEntries(
      Object.values(sheets).map((rows, at) => [
        `s${at}.xml`,
        `<worksheet><sheetData>${rows.map(row).join("")}</sheetData>${ending}</worksheet>`,
      ]),
    ),
    "workbook.xml": `<workbook>${settings}<sheets>${names.map((name, at) => `<sheet name="${name}" r:id="s${at}"/>`).join("")}</sheets></workbook>`,
    "_rels/workbook.xml.rels": `<Relationships>${names.map((_, at) => related("worksheet", `s${at}`)).join("")}
      ${related("styles", "styles")}${related("sharedStrings", "strings")}</Relationships>`,
    "strings.xml": `<sst>${strings.map((text) => `<si><t>${text}</t></si>`).join("")}</sst>`,
    "styles.xml": `<styleSheet><numFmts>${CUSTOM.map((code, at) => `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>`).join("")}</numFmts>
      <cellXfs>${[0, ...Object.values(FORMATS)].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`,
  };
  return Buffer.from(
    zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [posix.join("xl", name), strToU8(xml)]))),
  );
}
