// Which columns identify a table's rows. Names suggest it, and values confirm it where rows are at hand.
import { appliedAt, isCalled, keyColumns, subjectOf, tableMeant } from "./names";
import { findReferences } from "./references";
import type { Finding, FoundTable, Reference } from "./tables";

export type Key = Finding<readonly string[]>;

export interface KeyedTable extends FoundTable {
  /** The key of its hub. A table whose key only points at others has none, and is a link or a satellite. */
  readonly key?: Key;
  readonly references: readonly Finding<Reference>[];
  /** Whether that key, or else all its references, have one row at a time. */
  readonly isSingle: boolean;
}

/** Keys of several parts are looked for among this many columns. */
const MOST_CANDIDATES = 6;

export async function findStructure(tables: readonly FoundTable[]): Promise<KeyedTable[]> {
  const keys = new Map<FoundTable, Key>();
  const known = (): Map<FoundTable, readonly string[]> => new Map([...keys].map(([table, key]) => [table, key.value]));
  const open: { table: FoundTable; isPlain: boolean }[] = [];
  for (const table of tables) {
    const key = await namedKey(table, tables);
    if (key) keys.set(table, key);
    else open.push({ table, isPlain: (await table.rows?.isUnique(usableIn(table).slice(0, 1))) ?? false });
  }
  // Tables whose first column is unique are likely to be pointed at by the rest.
  for (const { table } of open.sort((a, b) => Number(b.isPlain) - Number(a.isPlain))) {
    const pointers = (await findReferences(table, known(), tables)).flatMap(({ value }) => value.columns);
    const key = await likeliestKey(table, pointers);
    if (key && !key.value.every((name) => pointers.includes(name))) keys.set(table, key);
  }
  for (const table of tables.filter(({ declaredKey }) => declaredKey)) {
    const key = table.declaredKey ?? [];
    const pointers = (await findReferences(table, known(), tables)).map(({ value }) => value.columns);
    const within = pointers.filter((columns) => columns.every((name) => key.includes(name))).flat();
    if (key.every((name) => within.includes(name))) keys.delete(table);
  }

  const keyed: KeyedTable[] = [];
  for (const table of tables) {
    const [key, references] = [keys.get(table), await findReferences(table, known(), tables)];
    const identity = key?.value ?? references.flatMap(({ value }) => value.columns);
    const isSingle = table.rows ? await isUniqueAtATime(table, identity) : Boolean(key ?? table.declaredKey);
    keyed.push({ ...table, key, references, isSingle });
  }
  return keyed;
}

const usableIn = (table: FoundTable): string[] =>
  keyColumns(table)
    .filter(({ hasNulls }) => !hasNulls)
    .map(({ name }) => name);

async function isUniqueAtATime(table: FoundTable, columns: readonly string[]): Promise<boolean> {
  const time = table.connector?.appliedAt ?? appliedAt(table);
  return (await table.rows?.isUnique(time && columns.length > 0 ? [...columns, time] : columns)) ?? false;
}

/** A key that the table declares, or that a column's name gives away. */
async function namedKey(table: FoundTable, tables: readonly FoundTable[]): Promise<Key | undefined> {
  if (table.declaredKey) return { value: table.declaredKey };
  const having = (test: (subject: string | undefined) => boolean): string[] =>
    usableIn(table).filter((name) => test(subjectOf(table, name)));
  const clear = [...having((subject) => isCalled(table, subject)), ...having((subject) => subject === "")];
  const hinted = having((subject) => tableMeant(subject, tables) === table);
  for (const name of new Set([...clear, ...hinted])) {
    if (await table.rows?.isUnique([name]))
      return { value: [name], guess: "it is named like one and no two rows share a value" };
  }
  const [name] = table.rows ? clear : [...clear, ...hinted];
  if (name === undefined) return undefined;
  // A key that repeats, and not over time, may be the first part of a longer one.
  const others = having((subject) => subject !== undefined).filter((other) => other !== name);
  const parts = others.filter((other) => !tableMeant(subjectOf(table, other), tables)).slice(0, MOST_CANDIDATES);
  const longer = (await isUniqueAtATime(table, [name])) ? [] : parts.map((other) => [name, other]);
  return (await firstUnique(table, longer)) ?? { value: [name], guess: "it is named like one" };
}

/** For a table whose columns' names say nothing of its own key. `pointers` are those that point at other tables. */
async function likeliestKey(table: FoundTable, pointers: readonly string[]): Promise<Key | undefined> {
  const usable = usableIn(table);
  const keyLike = usable.filter((name) => pointers.includes(name) || subjectOf(table, name) !== undefined);
  const [first] = [...keyLike, ...usable];
  if (first === undefined) return undefined;
  const isOwn = (columns: readonly string[]): boolean => columns.some((name) => !pointers.includes(name));
  const lead = usable.filter((name) => name === table.columns[0]?.name);
  const single = await firstUnique(table, combinations([...new Set([...lead, ...keyLike])], 1));
  if (single) return single;
  if (appliedAt(table) && isOwn([first]) && (await isUniqueAtATime(table, [first])))
    return { value: [first], guess: "no two rows share a value at one time" };

  // An order and its line number make a better key than an order and a product that happen not to repeat.
  const ofKeys = (size: number): string[][] =>
    combinations(keyLike.slice(0, MOST_CANDIDATES), size).sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
  const leading = [2, 3].filter((size) => size < table.columns.length).map((size) => usable.slice(0, size));
  const others = pointers.length > 0 ? [] : [...leading, ...combinations(usable, 1)];
  const found = await firstUnique(table, [...ofKeys(2), ...ofKeys(3), ...others]);
  return found ?? { value: [first], guess: "no column looks more like one" };
}

async function firstUnique({ rows }: FoundTable, candidates: readonly string[][]): Promise<Key | undefined> {
  for (const value of candidates) {
    const guess = `no two rows share ${value.length > 1 ? "these values" : "a value"}`;
    if (await rows?.isUnique(value)) return { value, guess };
  }
  return undefined;
}

function combinations(names: readonly string[], size: number): string[][] {
  if (size === 0) return [[]];
  return names.flatMap((name, index) => combinations(names.slice(index + 1), size - 1).map((rest) => [name, ...rest]));
}
