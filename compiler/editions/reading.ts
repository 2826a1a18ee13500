// What a table takes from a row of its source, as SQL over the columns of the source's table alone.
import { quoteName } from "../../syntax/quoting";
import { inUtc } from "../hashing/value-text";
import { hashedAttributes, isChained, sourceKey } from "../layout";
import { guardedRule } from "../sources/json-casts";
import { expression, id, raw, sql, typeName } from "../sql";
import type { Column, LoadedTable, Source } from "../vault";
import { replaceColumns, sameMeaning, widest } from "./user-sql";

/** By the model's word for each part: `where`, `appliedAt`, `deletedWhen`, `orderBy`, `flatten`, `attribute TIER`. */
export type Reading = Readonly<Record<string, string>>;

/** What a table takes from its source: for each attribute its column, and which of the source's keys it heeds. */
export interface Uptake {
  readonly attributes: Readonly<Record<string, string>>;
  readonly heeds: readonly ("deletedWhen" | "orderBy" | "extractedAt" | "extract")[];
}

/** The part of a reading for a key that the source does not have. */
export const UNSET = "NULL";

/** The part that holds for a row that a check quarantines or fails on. A reading without it has no such check. */
export const REFUSED = "checks";
/** Not stored: it holds for a row that the checks of its edition and of every later one refuse. */
export const NEVER_PASSED = "checks since";

/** Not stored: why a row waits in the quarantine, if it does. */
export const HELD_FOR = "held for";

export const isBroken = (condition: string): string => `NOT COALESCE(${expression(condition)}::BOOLEAN, TRUE)`;

/** It admits no row. */
export const NOTHING: Reading = { where: "FALSE" };

export const attributePart = (name: string): string => `attribute ${name}`;

export function uptakeOf(table: LoadedTable): Uptake {
  if ("feeds" in table) return { attributes: {}, heeds: [] };
  return {
    attributes: Object.fromEntries(hashedAttributes(table).map(({ name, from }) => [name, from.name])),
    heeds: [
      ...(isChained(table) ? [] : (["orderBy"] as const)),
      ...(table.kind.hasTimeline ? (["deletedWhen", "extractedAt"] as const) : []),
      ...(table.kind.recordsPresence ? (["extract"] as const) : []),
    ],
  };
}

/** An attribute whose column the source no longer has is left out. */
export function readingOf(source: Source, { attributes, heeds }: Uptake): Reading {
  const value = (column: Column | undefined): string => (column && columnSql(source, column.name)) ?? UNSET;
  const { appliedAt } = source;
  // A query's rows have no editions, and a check takes nothing away that is stored.
  const refusing = source.origin.kind === "table" ? source.checks.filter(({ onFail }) => onFail !== "warn") : [];
  const keys = {
    // Only a table that records presence heeds `extract`.
    deletedWhen:
      source.keepDeleted && !heeds.includes("extract") ? UNSET : overColumns(source, source.deletedWhen ?? UNSET),
    orderBy: value(source.orderBy),
    extractedAt: value(source.extractedAt),
    extract: `'${source.extract}'`,
  };
  return {
    where: overColumns(source, source.where ?? "TRUE"),
    appliedAt: appliedAt ? String(inUtc({ sql: raw(value(appliedAt)), type: appliedAt.type })) : UNSET,
    ...(source.flatten && { flatten: overColumns(source, source.flatten.array) }),
    ...(refusing.length > 0 && {
      [REFUSED]: refusing.map((check) => isBroken(overColumns(source, check.sql))).join(" OR "),
    }),
    ...Object.fromEntries(heeds.map((key) => [key, keys[key]])),
    ...Object.fromEntries(
      Object.entries(attributes).flatMap(([name, column]) => {
        const text = columnSql(source, column);
        return text === undefined ? [] : [[attributePart(name), text]];
      }),
    ),
  };
}

/** A declared or derived column. */
export function columnSql(source: Source, name: string): string | undefined {
  const { origin, columns, derived } = source;
  const rule = derived.find((column) => column.name === name);
  if (rule) {
    const before = { ...source, derived: derived.slice(0, derived.indexOf(rule)) };
    const text = replaceColumns(guardedRule(source, rule) ?? rule.sql, (used) => columnSql(before, used));
    return String(sql`CAST(${expression(text)} AS ${typeName(widest(rule.type))})`);
  }
  const column = columns.find((candidate) => candidate.name === name);
  if (!column) return undefined;
  const isTyped = origin.kind === "table" && origin.owned;
  return isTyped ? quoteName(name) : String(sql`CAST(${id(name)} AS ${typeName(widest(column.type))})`);
}

function overColumns(source: Source, text: string): string {
  return replaceColumns(text, (name) => columnSql(source, name));
}

/** The parts that both readings have, and in which they differ. Checks also differ from none. */
export function differences(before: Reading, after: Reading): string[] {
  const shared = Object.keys(after).filter((part) => part in before && part !== REFUSED);
  return [...shared, REFUSED].filter((part) => !sameMeaning(before[part], after[part]));
}

export function withChecks(reading: Reading, checks: string | undefined): Reading {
  const others = Object.entries(reading).filter(([part]) => part !== REFUSED);
  return Object.fromEntries(checks === undefined ? others : [...others, [REFUSED, checks]]);
}

/** The source's columns through which a table's loader sees the parts of a reading. */
export function carriers(source: Source, table: LoadedTable): [part: string, column: string][] {
  const { attributes, heeds } = uptakeOf(table);
  return [
    ...Object.entries(attributes).map(([name, column]): [string, string] => [attributePart(name), column]),
    ...(["orderBy", "extractedAt"] as const).flatMap((key): [string, string][] => {
      const column = source[key];
      return column && heeds.includes(key) ? [[key, column.name]] : [];
    }),
  ];
}

/** The columns that would have to hold two values at once, for a table to read rows in an earlier way. */
export function overloadedColumns(source: Source, table: LoadedTable, earlier: Reading): string[] {
  const uses = [
    ...carriers(source, table).map(([part, column]) => ({ column, value: earlier[part] ?? columnSql(source, column) })),
    ...("feeds" in table ? [] : sourceKey(table)).map(({ name }) => ({ column: name, value: columnSql(source, name) })),
  ];
  const clashes = uses.filter((a) => uses.some((b) => a.column === b.column && !sameMeaning(a.value, b.value)));
  return [...new Set(clashes.map(({ column }) => column))];
}
