import type { ObjectName } from "../../../syntax/ast";
import type { Cursor } from "../../../syntax/cursor";
import { parseName, readObjectName } from "../../../syntax/parse";
import { streamObstacle } from "../../query";
import type { CatalogObject, Path } from "../catalog";
import { compilationError, notSupported } from "../errors";
import {
  isKind,
  isTemporary,
  OFFSET,
  STREAM,
  TABLE,
  VIEW,
  type Dependency,
  type Offset,
  type Stream,
} from "../objects";
import type { LocalSession } from "../session";
import { flag, readSettings } from "../settings";
import { trackingMissing } from "../stream-state";
import { Translation } from "../translation";
import { pathOf, readCreateHead, type Handler } from "./grammar";
import { alterStatement, COMMENT, create, findToChange, stage } from "./lifecycle";
import { trackAll } from "./views";

function readSource(cursor: Cursor): { kind: typeof TABLE | typeof VIEW; name: ObjectName; at?: Path } {
  cursor.expect("ON");
  const kind = cursor.expectAny("TABLE", "VIEW") === "TABLE" ? TABLE : VIEW;
  const name = readObjectName(cursor);
  if (!cursor.acceptAny("AT", "BEFORE")) return { kind, name };
  if (!cursor.accept("(", "STREAM", "=>")) throw notSupported("time travel, other than AT (STREAM => …)");
  const at = parseName(cursor.string());
  cursor.expect(")");
  return { kind, name, at };
}

/** The source and all that it reads, provided that a stream can follow their changes. */
function trackable(session: LocalSession, source: CatalogObject): CatalogObject[] {
  const translation = new Translation(session);
  const { features } = translation.environment.relation(source.path);
  const objects = [...translation.objects.values()];
  const other = objects.find(({ kind }) => kind !== TABLE.name && kind !== VIEW.name);
  const breach = streamObstacle(features ?? new Set()) ?? (other && `a ${other.kind.toLowerCase()}`);
  if (breach) throw compilationError(`Change tracking is not supported on queries with ${breach}.`, "091912");
  if (objects.some(isTemporary)) {
    throw notSupported("streams on temporary tables and views");
  }
  return objects;
}

function copiedOffset(
  session: LocalSession,
  name: Path,
  objects: readonly CatalogObject[],
): Pick<Offset, "position" | "movedOn"> {
  const { position, movedOn } = session.account.offsetOf(session.require(STREAM, name));
  const late = objects.find((object) => isKind(TABLE, object) && (object.trackedSince ?? Infinity) > position.last);
  if (late) throw trackingMissing(late.path);
  return { position, movedOn };
}

const dependency = ({ kind, id, path }: CatalogObject): Dependency => ({
  kind: kind === "TABLE" ? kind : "VIEW",
  id,
  path,
});

const createStream: Handler = {
  starts: ["CREATE STREAM"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, STREAM);
    const copyGrants = cursor.accept("COPY", "GRANTS");
    const { kind, name, at } = readSource(cursor);
    const settings = readSettings(cursor, { ...COMMENT, APPEND_ONLY: flag(false), SHOW_INITIAL_ROWS: flag(false) });
    const flags = {
      appendOnly: settings.APPEND_ONLY === "true",
      showInitialRows: settings.SHOW_INITIAL_ROWS === "true",
    };
    return (session, binds) =>
      create(session, binds, STREAM, { ...head, copyGrants, comment: settings.COMMENT }, (base, remove) =>
        session.atomically(async () => {
          const path = pathOf(name, session, binds);
          const source =
            findToChange<CatalogObject>(session, kind, path, true) ?? session.require<CatalogObject>(kind, path);
          const objects = trackable(session, source);
          const copied = at && copiedOffset(session, at, objects);
          const { put, sql } = trackAll(session, objects);
          const stream: Stream = {
            ...base,
            ...flags,
            source: dependency(source),
            dependencies: objects.map(dependency),
          };
          const { store } = session.account;
          const offset: Offset = {
            ...base,
            kind: OFFSET.name,
            path: [String(stream.id)],
            id: store.nextId(),
            initial: flags.showInitialRows,
            ...(copied ?? { position: store.ledger.snapshot(), movedOn: base.createdOn }),
          };
          stage(session, { remove, put: [...put, stream, offset], sql });
        }),
      );
  },
};

export const STREAM_STATEMENTS: readonly Handler[] = [createStream, alterStatement(STREAM)];
