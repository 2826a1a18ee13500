import type { Cell, Result } from "../../syntax/connection";
import { count, formatTable, unmistakable } from "../format";
import { canonical, textFor, type Written } from "./values";

const MOST_SHOWN = { differing: 20, matching: 5 };

/** How a result differs from the expected rows, in any order. Undefined if it does not. */
export function difference({ columns, rows }: Result, expected: readonly (readonly Written[])[]): string | undefined {
  const names = columns.map(({ name }) => name);
  const misshapen = expected.findIndex((row) => row.length !== columns.length);
  if (misshapen >= 0) {
    const given = count(expected[misshapen]?.length ?? 0, "value");
    return `Expected row ${misshapen + 1} has ${given}, but the query gives ${count(names.length, "column")}: ${names.join(", ")}.`;
  }

  const unreadable = new Set<string>();
  const keyOf = (row: readonly Cell[]): string =>
    JSON.stringify(
      columns.map(({ name, type }, index) => {
        const cell = row[index] ?? null;
        const value = cell === null ? null : canonical(cell, type);
        if (value === undefined) unreadable.add(`${JSON.stringify(cell)} is not a ${type.kind}, as ${name} is.`);
        return value === undefined ? [cell] : value;
      }),
    );

  const unmatched = new Map<string, Cell[][]>();
  for (const written of expected) {
    const row = columns.map(({ type }, index) => textFor(written[index] ?? null, type));
    const key = keyOf(row);
    unmatched.set(key, [...(unmatched.get(key) ?? []), row]);
  }
  const matching: (readonly Cell[])[] = [];
  const unexpected: (readonly Cell[])[] = [];
  for (const row of rows) (unmatched.get(keyOf(row))?.pop() ? matching : unexpected).push(row);
  const missing = [...unmatched.values()].flat();
  if (missing.length === 0 && unexpected.length === 0) return undefined;

  const section = (label: string, all: readonly (readonly Cell[])[], most: number): Cell[][] => [
    ...all.slice(0, most).map((row) => [label, ...row.map(unmistakable)]),
    ...(all.length > most ? [[`${label}: ${all.length - most} more`]] : []),
  ];
  const table = formatTable(
    ["", ...names],
    [
      ...section("missing", missing, MOST_SHOWN.differing),
      ...section("unexpected", unexpected, MOST_SHOWN.differing),
      ...section("as expected", matching, MOST_SHOWN.matching),
    ],
  );
  return [`Expected ${count(expected.length, "row")}, and got ${rows.length}:`, table, ...unreadable].join("\n");
}
