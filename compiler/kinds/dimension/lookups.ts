// How a dimension's row gets its labels, and never two of one.
import { VARCHAR, isSemiStructured, isTimestamp, type DataType } from "../../../syntax/data-types";
import type { Context } from "../../context";
import { convert } from "../../hashing/value-text";
import { names } from "../../layout";
import type { Dimension, Lookup } from "../../marts/types";
import { and, columnOf, id, list, raw, sql, type Sql } from "../../sql";
import type { Column } from "../../vault";
import { isLatest } from "../../views";

interface Labels {
  readonly joins: readonly Sql[];
  /** By the dimension's column. */
  readonly values: readonly (readonly [string, Sql])[];
}

/** Codes of different types are compared as text, which for these is the text that a source would write. */
export function areComparable(one: DataType, other: DataType): boolean {
  if (one.kind === other.kind || (isTimestamp(one) && isTimestamp(other))) return true;
  const types = [one, other];
  return (
    types.some(({ kind }) => kind === "VARCHAR") &&
    !types.some((type) => type.kind === "FLOAT" || isSemiStructured(type))
  );
}

export function labelsOf(context: Context, { hub, lookups }: Dimension, valueOf: (column: Column) => Sql): Labels {
  const all = lookups.map((lookup, index) => labels(context, lookup, `r${index + 1}`, hub.keys, valueOf));
  return { joins: all.flatMap(({ joins }) => joins), values: all.flatMap(({ values }) => values) };
}

function labels(
  context: Context,
  lookup: Lookup,
  alias: string,
  businessKeys: readonly string[],
  valueOf: (column: Column) => Sql,
): Labels {
  const parts = lookup.reference.keys.map((key, index) => {
    const code = lookup.by[index] ?? key;
    // Compared as numbers, the codes 1 and 01 would both match.
    const compared = ({ type }: Column, value: Sql): Sql =>
      key.type.kind === code.type.kind ? value : convert({ type, sql: value }, VARCHAR);
    return {
      stored: (table: string) => compared(key, columnOf(table, key.name)),
      own: compared(code, valueOf(code)),
      hasSpellings: businessKeys.includes(code.name) && key.type.kind === "VARCHAR",
    };
  });
  const codes = currentCodes(context, lookup);
  const exact = sql`LEFT JOIN ${codes} ${raw(alias)} ON ${and(parts.map(({ stored, own }) => sql`${stored(alias)} = ${own}`))}`;
  if (!parts.some(({ hasSpellings }) => hasSpellings)) {
    return { joins: [exact], values: lookup.attributes.map(({ name, from }) => [name, columnOf(alias, from)]) };
  }

  // A hub keeps whichever spelling of a key came first, which need not be the reference table's.
  const other = `${alias}_respelled`;
  const plain = (part: (typeof parts)[number], value: Sql): Sql =>
    part.hasSpellings ? context.hashing.plainPart(value) : value;
  const respelled = sql`
    LEFT JOIN (
      SELECT * FROM ${codes} c
      QUALIFY COUNT(*) OVER (PARTITION BY ${list(parts.map((part) => plain(part, part.stored("c"))))}) = 1
    ) ${raw(other)} ON ${and(parts.map((part) => sql`${plain(part, part.stored(other))} = ${plain(part, part.own)}`))}`;
  return {
    joins: [exact, respelled],
    values: lookup.attributes.map(({ name, from }) => [
      name,
      sql`COALESCE(${columnOf(alias, from)}, ${columnOf(other, from)})`,
    ]),
  };
}

function currentCodes(context: Context, { reference, attributes }: Lookup): Sql {
  const read = new Set([...names(reference.keys), ...attributes.map(({ from }) => from)]);
  return sql`
    (
      SELECT ${list([...read].map(id))}
      FROM ${context.table(reference)}
      ${reference.kind.keepsHistory && sql`QUALIFY ${isLatest(reference)}`}
    )`;
}
