/**
 * https://docs.snowflake.com/en/user-guide/object-clone
 *
 * No text is rewritten, so a full name in a view, task or procedure still means the original. Rows are really copied.
 */
import { randomUUID } from "node:crypto";
import type { ObjectName } from "../../../syntax/ast";
import { SqlError } from "../../../syntax/connection";
import type { Cursor } from "../../../syntax/cursor";
import { readObjectName } from "../../../syntax/parse";
import { attachmentsOf, type Bearer } from "../../policies/objects";
import { TASK, type Task } from "../../tasks/task";
import { isWithin, type CatalogObject, type Path } from "../catalog";
import { notSupported } from "../errors";
import { DYNAMIC_TABLE, isKind, OFFSET, STREAM, TABLE, VIEW } from "../objects";
import type { Container, Dependency, DynamicTable, Offset, Stream, Table } from "../objects";
import type { LocalSession } from "../session";
import { createStorage, rowsOf, startTracking } from "../storage";
import { Translation } from "../translation";
import { define, type Definition } from "./lifecycle";

/** Every local stage is an internal one. */
const LEFT_OUT = ["STAGE"];

export function readCloned(cursor: Cursor): ObjectName | undefined {
  if (!cursor.accept("CLONE")) return undefined;
  const name = readObjectName(cursor);
  if (cursor.at("AT") || cursor.at("BEFORE")) throw notSupported("time travel");
  if (cursor.at("IGNORE") || cursor.at("INCLUDE")) throw notSupported(`CLONE … ${cursor.keyword()}`);
  return name;
}

/** The copy has the rows as they are now, and none of their past. */
export function cloneTable(
  original: Table,
  base: CatalogObject & Partial<Table>,
): Required<Omit<Definition, "remove">> {
  const table: Table = { ...original, ...base, trackedSince: original.trackedSince === null ? null : base.id };
  const columns = table.columns.map(({ physical }) => physical).join(", ");
  const sql = [
    createStorage(table),
    `INSERT INTO ${rowsOf(table)} (${columns}) SELECT ${columns} FROM ${rowsOf(original)}`,
    ...(table.trackedSince === null ? [] : startTracking(table)),
  ];
  return { put: [table], sql };
}

/** `container` is the new database or schema. Its contents keep their owners and grants. */
export async function cloneContents(
  session: LocalSession,
  original: Container,
  container: Container,
  remove: readonly CatalogObject[],
): Promise<void> {
  const { catalog, store } = session.account;
  session.requirePrivilege("USAGE", original);
  const contents = catalog.contents(original.path).filter((object) => mayClone(session, object));
  const ids = new Map(contents.map(({ id }) => [id, store.nextId()]));
  const moved = (path: Path): Path =>
    isWithin(path, original.path) ? [...container.path, ...path.slice(original.path.length)] : path;
  const follow = <Target extends { id?: number; path: Path }>(target: Target): Target =>
    ids.has(target.id ?? 0) ? { ...target, id: ids.get(target.id ?? 0), path: moved(target.path) } : target;

  const copies = contents.map((object): Definition => {
    const copy = { ...follow(object), createdOn: container.createdOn };
    const attachments = attachmentsOf(catalog, object as Bearer).map(follow);
    const masked = attachments.length > 0 ? { ...copy, attachments } : copy;
    if (isKind(TABLE, object)) {
      const keys = object.keys.map(({ references, ...key }) =>
        references ? { ...key, references: { ...references, table: moved(references.table) } } : key,
      );
      return cloneTable(object, { ...masked, keys });
    }
    if (isKind(DYNAMIC_TABLE, object)) return { put: [{ ...masked, suspended: true } as DynamicTable] };
    if (isKind(TASK, copy)) return { put: [suspendedCopy(copy)] };
    if (!isKind(STREAM, copy)) return { put: [masked] };
    const stream: Stream = { ...copy, source: follow(copy.source), dependencies: copy.dependencies.map(follow) };
    const position = store.ledger.snapshot();
    const entry = { ...container, kind: OFFSET.name, path: [String(stream.id)], id: store.nextId() };
    return { put: [stream, { ...entry, position, movedOn: container.createdOn, initial: false } as Offset] };
  });
  const put = copies.flatMap((copy) => copy.put ?? []);
  await define(session, { remove, put: [container, ...put], sql: copies.flatMap(({ sql = [] }) => sql) });
  const streams = put.filter((object) => isKind(STREAM, object));
  await define(session, { put: streams.flatMap((stream) => onWhatItsViewReads(session, stream)) });
}

function mayClone({ names: { access } }: LocalSession, object: CatalogObject): boolean {
  if (LEFT_OUT.includes(object.kind) || !access.sees(object)) return false;
  if (isKind(TASK, object) || isKind(STREAM, object)) return access.has("OWNERSHIP", object);
  return !isKind(TABLE, object) || access.has("SELECT", object);
}

function suspendedCopy(task: Task): Task {
  const never = { resumedOn: undefined, lastSuspended: undefined, committed: undefined, failures: undefined };
  return { ...task, ...never, uuid: randomUUID() };
}

/** A copied view may read the original's tables, which only its text can tell. A broken one stays broken. */
function onWhatItsViewReads(session: LocalSession, stream: Stream): Stream[] {
  if (stream.source.kind !== VIEW.name) return [];
  const translation = new Translation(session);
  try {
    translation.environment.relation(stream.source.path);
  } catch (error) {
    if (error instanceof SqlError) return [];
    throw error;
  }
  const dependencies = [...translation.objects.values()].map(
    ({ kind, id, path }) => ({ kind, id, path }) as Dependency,
  );
  return [{ ...stream, dependencies }];
}
