import type { Source } from "../../compiler/vault";
import { formatDataType } from "../../syntax/data-types";
import { OperationError } from "../errors";
import { lookUp } from "../lookup";
import { count } from "../format";
import type { WrittenRow } from "./file";
import { canonical, textFor, type Written } from "./values";

/** Rows with one value for each of the source's columns. A column that a map leaves out is null. */
export function inColumnOrder({ columns, label }: Source, rows: readonly WrittenRow[]): Written[][] {
  return rows.map((row, index) => {
    const which = `Row ${index + 1} of ${label}`;
    if (Array.isArray(row)) {
      if (row.length === columns.length) return row;
      const wanted = `${count(columns.length, "column")}: ${columns.map(({ name }) => name).join(", ")}`;
      throw new OperationError(`${which} has ${count(row.length, "value")}, but the source has ${wanted}.`);
    }
    const named = Object.entries(row).map(
      ([name, value]) => [lookUp(`column of ${label}`, name, columns, (column) => [column.name]), value] as const,
    );
    const values = new Map(named);
    if (values.size < named.length) throw new OperationError(`${which} names a column twice.`);
    return columns.map((column) => values.get(column) ?? null);
  });
}

/** The database names neither row nor column, so this adds a line about the first value that does not look like its type. */
export function suspectIn({ columns }: Source, rows: readonly (readonly Written[])[]): string {
  for (const [index, row] of rows.entries()) {
    for (const [position, { name, type }] of columns.entries()) {
      const text = textFor(row[position] ?? null, type);
      if (text === null) continue;
      const tooLong = type.kind === "VARCHAR" && [...text].length > type.length;
      if (tooLong || canonical(text, type) === undefined)
        return `\nRow ${index + 1} has ${JSON.stringify(text)} for ${name}, which is ${formatDataType(type)}.`;
    }
  }
  return "";
}
