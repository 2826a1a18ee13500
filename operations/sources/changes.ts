import { tableLabel } from "../../compiler/model/identifiers";
import type { Layout } from "../../components/harvest-file";

export interface LayoutChange {
  readonly table: string;
  /** Null where the change is to the whole table. */
  readonly column: string | null;
  readonly change: "added" | "removed" | "retyped";
  readonly from: string | null;
  readonly to: string | null;
}

export function layoutChanges(before: Layout | undefined, after: Layout): LayoutChange[] {
  const table = tableLabel(after.table);
  if (!before?.columns || !after.columns) {
    const change = after.columns ? "added" : before?.columns ? "removed" : undefined;
    return change ? [{ table, column: null, change, from: null, to: null }] : [];
  }
  const was = new Map(before.columns.map(({ name, type }) => [name, type]));
  const is = new Map(after.columns.map(({ name, type }) => [name, type]));
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((column): LayoutChange[] => {
    const [from, to] = [was.get(column) ?? null, is.get(column) ?? null];
    const change = from === null ? "added" : to === null ? "removed" : "retyped";
    return from === to ? [] : [{ table, column, change, from, to }];
  });
}

export function formatChange({ table, column, change, from, to }: LayoutChange): string {
  if (column === null) return `${table}: ${change === "added" ? "harvested for the first time" : "the table is gone"}`;
  return `${table}: ${column} ${change === "retyped" ? `changed from ${from} to ${to}` : `${from ?? to} was ${change}`}`;
}
