import type { Cell, Result, ResultColumn } from "../../syntax/connection";
import { INTEGER, VARCHAR, type DataType } from "../../syntax/data-types";

export const TIMESTAMP_LTZ = { kind: "TIMESTAMP_LTZ", precision: 3 } as const satisfies DataType;

export function status(message = "Statement executed successfully."): Result {
  return { columns: [{ name: "status", type: VARCHAR }], rows: [[message]] };
}

/** Milliseconds since 1970 as the cell of a zoned time. */
function timeCell(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.?0*Z$/, "+00:00");
}

type Field = string | number | boolean | null | undefined;

/** How to fill a column from an item. A bare function makes text. */
export type ColumnReader<A extends unknown[]> =
  ((...item: A) => Field) | { readonly type: DataType; readonly read: (...item: A) => Field };

export type Layout<A extends unknown[]> = Readonly<Record<string, ColumnReader<A>>>;

export function numberColumn<A extends unknown[]>(read: (...item: A) => Field): ColumnReader<A> {
  return { type: INTEGER, read };
}

export function timeColumn<A extends unknown[]>(read: (...item: A) => number | null): ColumnReader<A> {
  return {
    type: TIMESTAMP_LTZ,
    read: (...item) => {
      const time = read(...item);
      return time === null ? null : timeCell(time);
    },
  };
}

export function columnsOf<A extends unknown[]>(layout: Layout<A>): ResultColumn[] {
  return Object.entries(layout).map(([name, reader]) => ({ name, type: "type" in reader ? reader.type : VARCHAR }));
}

export function tabulate<A extends unknown[]>(layout: Layout<A>, items: readonly A[]): Result {
  const readers = Object.values(layout).map((reader) => ("type" in reader ? reader.read : reader));
  const rows = items.map((item) => readers.map((read): Cell => read(...item)?.toString() ?? null));
  return { columns: columnsOf(layout), rows };
}
