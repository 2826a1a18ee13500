import type { Result } from "../../syntax/connection";
import { oneLine } from "./text";

/** Numbers are aligned to the right, and `undefined` leaves a cell empty. */
export type TableCell = string | number | null | undefined;

const WIDE = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}]/gu;

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(/\p{Mark}/gu, "")].length + (text.match(WIDE)?.length ?? 0);
}

export function formatTable(
  headers: readonly string[],
  rows: readonly (readonly TableCell[])[],
  alignRight: readonly boolean[] = headers.map((_, index) => rows.some((row) => typeof row[index] === "number")),
): string {
  const show = (cell: TableCell): string => (cell === null ? "NULL" : oneLine(String(cell ?? "")));
  const [titles = [], ...body] = [headers, ...rows].map((row) => row.map(show));
  const widths = titles.map((title, index) =>
    body.reduce((widest, row) => Math.max(widest, widthOf(row[index] ?? "")), widthOf(title)),
  );
  const line = (cells: readonly string[]): string =>
    cells
      .map((cell, index) => {
        const padding = " ".repeat((widths[index] ?? 0) - widthOf(cell));
        return alignRight[index] ? padding + cell : cell + padding;
      })
      .join("  ")
      .trimEnd();
  return [titles, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}

export function formatResult({ columns, rows }: Result): string {
  return formatTable(
    columns.map(({ name }) => name),
    rows,
    columns.map(({ type }) => type.kind === "NUMBER" || type.kind === "FLOAT"),
  );
}
