/** Creating, altering, renaming and dropping, as far as they are the same for every kind of object. */
import type { Result } from "../../../syntax/connection";
import type { Cursor } from "../../../syntax/cursor";
import { readObjectName } from "../../../syntax/parse";
import {
  heldBy,
  keyOf,
  nameOf,
  withHeld,
  type CatalogObject,
  type Grants,
  type ObjectKind,
  type Path,
} from "../catalog";
import { alreadyExists, capitalized, compilationError, displayName } from "../errors";
import type { Binds } from "../extension";
import {
  DATABASE,
  isKind,
  isTemporary,
  LAST_CHANGE,
  LOAD_HISTORY,
  OFFSET,
  RELATION_KINDS,
  ROLE,
  SCHEMA,
  SYSTEM_ROLES,
  TABLE,
} from "../objects";
import type { Configurable } from "../objects";
import { status } from "../results";
import type { LocalSession } from "../session";
import { changed, readSettingChanges, RETENTION, text, type SettingChanges, type SettingRules } from "../settings";
import { dropStorage } from "../storage";
import { expiredOffsets } from "../stream-state";
import { expectKind, pathOf, type Creation, type Handler } from "./grammar";

/** A change to the catalog, and the DuckDB statements that go with it. */
export interface Definition {
  readonly put?: readonly CatalogObject[];
  readonly remove?: readonly CatalogObject[];
  readonly sql?: readonly string[];
}

export const COMMENT: SettingRules = { COMMENT: text() };

/** Makes the change in one transaction. */
export function define(session: LocalSession, definition: Definition): Promise<void> {
  return session.atomically(async () => stage(session, definition));
}

/** Like `define`, within a statement that has more to do. Its SQL runs only at the commit. */
export function stage(session: LocalSession, { put = [], remove = [], sql = [] }: Definition): void {
  const kept = new Set(put.map(({ id }) => id));
  const { catalog } = session.account;
  const gone = remove.filter(({ id }) => !kept.has(id));
  const apart = gone.flatMap(({ id }) =>
    [OFFSET, LAST_CHANGE, LOAD_HISTORY].flatMap((kind) => catalog.get<CatalogObject>(kind, [String(id)]) ?? []),
  );
  const drops = gone.flatMap((object) => (isKind(TABLE, object) ? dropStorage(object) : []));
  session.transaction.record({ catalog: { put, remove: [...remove, ...apart] }, sql: [...sql, ...drops] });
}

function withContents(session: LocalSession, object: CatalogObject): CatalogObject[] {
  const holds = object.kind === DATABASE.name || object.kind === SCHEMA.name;
  return holds ? [object, ...session.account.catalog.contents(object.path)] : [object];
}

/** What holds the name that an object of this kind would take. */
function occupant(session: LocalSession, kind: string, path: Path, temporary: boolean): CatalogObject | undefined {
  const catalog = temporary ? session.temporary : session.account.catalog;
  const rivals = RELATION_KINDS.some(({ name }) => name === kind)
    ? RELATION_KINDS
    : [{ name: kind, depth: 1 } as const];
  return rivals.map((rival) => catalog.get<CatalogObject>(rival, path)).find(Boolean);
}

/** Applies OR REPLACE and IF NOT EXISTS, and has `build` make the object from the fields that all objects share. */
export async function create(
  session: LocalSession,
  binds: Binds,
  kind: ObjectKind<CatalogObject>,
  creation: Creation,
  build: (base: CatalogObject, replaced: readonly CatalogObject[]) => Promise<void>,
): Promise<Result> {
  const path = session.qualify(kind, pathOf(creation.name, session, binds));
  const temporary = creation.modifier === "TEMPORARY";
  const base = session.newObject(kind, path, temporary);
  const existing = occupant(session, kind.name, path, temporary);
  if (existing && existing.kind !== kind.name) throw alreadyExists(path, existing.kind);
  if (existing && creation.ifNotExists) return status(`${nameOf(base)} already exists, statement succeeded.`);
  if (existing && !creation.orReplace) throw alreadyExists(path);
  if (existing) session.requirePrivilege("OWNERSHIP", existing);
  const grants = creation.copyGrants && existing ? existing.grants : base.grants;
  await build({ ...base, grants, comment: creation.comment ?? null }, existing ? withContents(session, existing) : []);
  return status(`${capitalized(kind.name)} ${nameOf(base)} successfully created.`);
}

export function dropStatement(kind: ObjectKind<CatalogObject>): Handler {
  return {
    starts: [`DROP ${kind.name}`],
    ddl: true,
    parse(cursor) {
      cursor.expect("DROP");
      expectKind(cursor, kind);
      const ifExists = cursor.accept("IF", "EXISTS");
      const name = readObjectName(cursor);
      if (kind.hasSignature) readSignature(cursor);
      cursor.acceptAny("CASCADE", "RESTRICT");
      return async (session, binds) => {
        const path = pathOf(name, session, binds);
        const object = findToChange(session, kind, path, ifExists);
        if (!object) return status(`Drop statement executed successfully (${displayName(path)} already dropped).`);
        session.requirePrivilege("OWNERSHIP", object);
        if (kind === ROLE && SYSTEM_ROLES.includes(nameOf(object)))
          throw compilationError("A system role cannot be dropped.");
        const put = kind === ROLE ? withoutRole(session, nameOf(object)) : [];
        await define(session, { remove: withContents(session, object), put });
        return status(`${nameOf(object)} successfully dropped.`);
      };
    },
  };
}

/** A function's or procedure's argument types. None is overloaded here, so its name alone finds it. */
export function readSignature(cursor: Cursor): void {
  if (!cursor.accept("(", ")")) cursor.parenthesized(() => cursor.dataType());
}

/** The objects that mention a role, with the role under its new name, or with what it owned handed on. */
function withoutRole(session: LocalSession, role: string, renamed?: string): CatalogObject[] {
  const revise = (grants: Grants | undefined): Grants => {
    const others = withHeld(role, [], grants);
    return renamed === undefined ? others : withHeld(renamed, heldBy(role, grants), others);
  };
  return session.account.catalog.contents([]).flatMap((object) => {
    if (object.kind === ROLE.name && nameOf(object) === role) return [];
    const future = "futureGrants" in object ? Object.entries(object.futureGrants as object) : [];
    if (object.owner !== role && heldBy(role, object.grants).length === 0 && future.length === 0) return [];
    const owner = object.owner === role ? (renamed ?? session.role) : object.owner;
    const futureGrants = Object.fromEntries(future.map(([kind, grants]) => [kind, revise(grants)]));
    return { ...object, owner, grants: revise(object.grants), ...(future.length > 0 && { futureGrants }) };
  });
}

/** IF EXISTS forgives a missing object, but neither a missing schema nor an object of another kind. */
export function findToChange<T extends CatalogObject>(
  session: LocalSession,
  kind: ObjectKind<T>,
  name: Path,
  ifExists: boolean,
): T | undefined {
  const path = session.qualify(kind, name);
  const object = session.find(kind, path);
  const other = object ? undefined : occupant(session, kind.name, path, false);
  if (other && other.kind !== kind.name) {
    throw compilationError(`Object found is of type '${other.kind}', not specified type '${kind.name}'.`, "002203");
  }
  return ifExists ? object : session.require(kind, path);
}

export type Alteration<T> = (object: T, session: LocalSession, binds: Binds) => Definition | Promise<Definition>;

export interface AlterRules<T> {
  /** What SET and UNSET take, besides COMMENT. */
  readonly settings?: SettingRules;
  /** For settings that are more than stored. By default they all go into the object's `settings`. */
  configure?(object: T, changes: SettingChanges, session: LocalSession): Definition;
  /** Reads an action that only this kind has. */
  readAction?(cursor: Cursor): Alteration<T> | undefined;
}

export function alterStatement<T extends CatalogObject>(kind: ObjectKind<T>, rules: AlterRules<T> = {}): Handler {
  return {
    starts: [`ALTER ${kind.name}`],
    ddl: true,
    parse(cursor) {
      cursor.expect("ALTER");
      expectKind(cursor, kind);
      const ifExists = cursor.accept("IF", "EXISTS");
      const name = readObjectName(cursor);
      if (kind.hasSignature) readSignature(cursor);
      const alter = readRename<T>(cursor, kind) ?? rules.readAction?.(cursor) ?? readConfiguration(cursor, rules);
      return async (session, binds) => {
        const object = findToChange(session, kind, pathOf(name, session, binds), ifExists);
        if (!object) return status();
        if (!session.names.access.has("MODIFY", object)) session.requirePrivilege("OWNERSHIP", object);
        await define(session, await alter(object, session, binds));
        return status();
      };
    },
  };
}

function readRename<T extends CatalogObject>(cursor: Cursor, kind: ObjectKind<T>): Alteration<T> | undefined {
  if (!cursor.accept("RENAME", "TO")) return undefined;
  const name = readObjectName(cursor);
  return (object, session, binds) => {
    const path = session.qualify(kind, pathOf(name, session, binds));
    if (occupant(session, kind.name, path, isTemporary(object))) throw alreadyExists(path);
    const remove = withContents(session, object);
    const moved = remove.map((each) => ({ ...each, path: [...path, ...each.path.slice(path.length)] }));
    const mentions = kind.name === ROLE.name ? withoutRole(session, nameOf(object), keyOf(path)) : [];
    return { remove, put: [...moved, ...mentions] };
  };
}

function readConfiguration<T extends CatalogObject>(cursor: Cursor, rules: AlterRules<T>): Alteration<T> {
  const { COMMENT: comment, ...changes } = readSettingChanges(cursor, { ...COMMENT, ...rules.settings });
  return (object, session) => {
    const commented = comment === undefined ? object : { ...object, comment };
    const definition = rules.configure?.(commented, changes, session) ?? { put: [configured(commented, changes)] };
    const expired = Object.keys(changes).some((name) => name in RETENTION) ? expiredOffsets(session.account) : [];
    return { ...definition, put: [...(definition.put ?? []), ...expired] };
  };
}

export function configured<T extends CatalogObject & Partial<Configurable>>(object: T, changes: SettingChanges): T {
  return object.settings ? { ...object, settings: changed(object.settings, changes) } : object;
}
