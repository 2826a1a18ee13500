// Which columns identify a table's rows, point at other tables, and say when a row was true.
import { isInstant } from "../../compiler/model/types";
import { type FoundColumn, type FoundTable, label, type Reference } from "./tables";

/** Something found out. `guess` says why, unless the database declares it. */
export interface Finding<T> {
  readonly value: T;
  readonly guess?: string;
}

const KEY_WORD = "(id|no|nr|num|number|nummer|key|code)";
const CHANGE_TIME =
  /(^|_)(updated?|changed?|modified|extracted|loaded|applied|snapshot|as_of|valid_from|effective_from)(_|$)/;

export function singular(name: string): string {
  return name
    .replace(/ies$/, "y")
    .replace(/(ss|x|ch|sh)es$/, "$1")
    .replace(/([^sui])s$/, "$1");
}

const squeezed = (name: string): string => label(name).replaceAll("_", "");

/** What a column's name says that it identifies: `customer` for `CustomerID`, and nothing for `id`. */
export function subjectOf(column: string): string | undefined {
  return new RegExp(`^(.*?)(?:^|_)${KEY_WORD}$`).exec(label(column))?.[1];
}

function isNamedAfter(table: FoundTable, column: string): boolean {
  return new RegExp(`^(${squeezed(singular(table.name))}|${squeezed(table.name)})${KEY_WORD}$`).test(squeezed(column));
}

function canBeKey({ type }: FoundColumn): boolean {
  return type.kind === "VARCHAR" || (type.kind === "NUMBER" && type.scale === 0);
}

/** A key that the table declares, or that a column's name gives away. */
export function ownKey(table: FoundTable): Finding<readonly string[]> | undefined {
  if (table.declaredKey) return { value: table.declaredKey };
  const usable = table.columns.filter((column) => canBeKey(column) && !column.hasNulls);
  const named =
    usable.find(({ name }) => isNamedAfter(table, name)) ?? usable.find(({ name }) => subjectOf(name) === "");
  return (
    named && {
      value: [named.name],
      guess: `it is named like one${named.isUnique ? " and no two rows share a value" : ""}`,
    }
  );
}

/** For a table whose columns' names say nothing of its own key. */
export function fallbackKey(table: FoundTable): Finding<readonly string[]> | undefined {
  const usable = table.columns.filter((column) => canBeKey(column) && !column.hasNulls);
  const keyLike = usable.filter(({ name }) => subjectOf(name) !== undefined);
  const column =
    keyLike.find(({ isUnique }) => isUnique) ?? keyLike[0] ?? usable.find(({ isUnique }) => isUnique) ?? usable[0];
  return (
    column && {
      value: [column.name],
      guess: column.isUnique ? "no two rows share a value" : "no column looks more like one",
    }
  );
}

/** Those that are declared. A table that declares none gets guesses, from columns named like another table's key. */
export function references(table: FoundTable, keys: ReadonlyMap<FoundTable, readonly string[]>): Finding<Reference>[] {
  if (table.declaredReferences.length > 0) return table.declaredReferences.map((value) => ({ value }));
  return table.columns.filter(canBeKey).flatMap(({ name }) => {
    if (isNamedAfter(table, name)) return [];
    const [other, targets] =
      [...keys].find(([other, [key = "", ...more]]) => {
        const isSameName = subjectOf(key) !== "" && squeezed(key) === squeezed(name);
        return other !== table && more.length === 0 && (isSameName || isNamedAfter(other, name));
      }) ?? [];
    if (!other || !targets) return [];
    return {
      value: { columns: [name], table: other.name, targets },
      guess: `${name} is named like the key of ${other.name}`,
    };
  });
}

export function appliedAt({ columns }: FoundTable): string | undefined {
  return columns.find(({ name, type, hasNulls }) => isInstant(type) && !hasNulls && CHANGE_TIME.test(label(name)))
    ?.name;
}
