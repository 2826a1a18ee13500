/** The pieces that many statements share. */
import type { ObjectName, Variable } from "../../../syntax/ast";
import type { Cursor } from "../../../syntax/cursor";
import { readObjectName } from "../../../syntax/parse";
import { resolveObjectName } from "../../query";
import { fromCell, type Typed } from "../../values";
import type { CatalogObject, ObjectKind, Path } from "../catalog";
import { compilationError, notSupported } from "../errors";
import type { Binds, StatementHandler } from "../extension";
import type { LocalSession } from "../session";

export type Handler = StatementHandler<LocalSession>;

/** Words that can stand between a verb and its kind of object. */
export const MODIFIERS = ["TRANSIENT", "TEMPORARY", "TEMP", "VOLATILE", "LOCAL", "GLOBAL", "SECURE", "TERSE"];

export interface CreateHead {
  readonly name: ObjectName;
  readonly orReplace: boolean;
  readonly ifNotExists: boolean;
  readonly modifier: string | undefined;
}

export interface Creation extends CreateHead {
  readonly comment?: string;
  readonly copyGrants?: boolean;
}

export function expectKind(cursor: Cursor, kind: ObjectKind<CatalogObject>): void {
  cursor.expect(...kind.name.split(" "));
}

export function readCreateHead(cursor: Cursor, kind: ObjectKind<CatalogObject>, ...modifiers: string[]): CreateHead {
  cursor.expect("CREATE");
  if (cursor.at("OR", "ALTER")) throw notSupported(`CREATE OR ALTER ${kind.name}`);
  const orReplace = cursor.accept("OR", "REPLACE");
  if (modifiers.includes("TEMPORARY")) cursor.acceptAny("LOCAL", "GLOBAL");
  const written = cursor.acceptAny(...MODIFIERS);
  const modifier = written === "TEMP" || written === "VOLATILE" ? "TEMPORARY" : written;
  if (modifier && !modifiers.includes(modifier)) throw notSupported(`CREATE ${modifier} ${kind.name}`);
  expectKind(cursor, kind);
  const ifNotExists = cursor.accept("IF", "NOT", "EXISTS");
  if (orReplace && ifNotExists) throw compilationError("options IF NOT EXISTS and OR REPLACE are incompatible.");
  return { name: readObjectName(cursor), orReplace, ifNotExists, modifier };
}

/** One of several kinds, by its name or the plural of it. */
export function acceptKind<K extends ObjectKind<CatalogObject>>(
  cursor: Cursor,
  kinds: readonly K[],
  suffix = "",
): K | undefined {
  return kinds.find(({ name }) => cursor.accept(...`${name}${suffix}`.split(" ")));
}

/** The parts of a name, which `IDENTIFIER(…)` may take from a variable. */
export function pathOf(name: ObjectName, session: LocalSession, binds: Binds): Path {
  const variable = (written: Variable): Typed => {
    const { value, type } = session.variable(written, binds);
    return fromCell(value, type);
  };
  return resolveObjectName(name, { variable });
}

export function readNames(cursor: Cursor): string[] {
  return cursor.parenthesized(() => cursor.identifier());
}

/** The source text of whatever a rule reads. */
export function textOf(cursor: Cursor, rule: (cursor: Cursor) => unknown): string {
  const { offset } = cursor;
  rule(cursor);
  return cursor.sliceFrom(offset);
}

export function requireDistinct(names: readonly string[]): void {
  const seen = new Set<string>();
  const twice = names.find((name) => seen.size === seen.add(name).size);
  if (twice !== undefined) throw compilationError(`duplicate column name '${twice}'`, "002025", "42S21");
}
