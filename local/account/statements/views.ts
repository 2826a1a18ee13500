import type { Cursor } from "../../../syntax/cursor";
import type { DataType } from "../../../syntax/data-types";
import { readQuery } from "../../../syntax/parse";
import { readAttaching, readInlineMask, withInlineMasks, type Attaching } from "../../policies/attaching";
import type { Feature } from "../../query";
import type { CatalogObject } from "../catalog";
import { compilationError, notSupported } from "../errors";
import { isKind, TABLE, VIEW, type Column, type DynamicTable, type View } from "../objects";
import type { LocalSession } from "../session";
import { flag, readSettings, text, type SettingRules } from "../settings";
import { Translation } from "../translation";
import { tracking } from "./alter-table";
import { readCreateHead, requireDistinct, textOf, type Handler } from "./grammar";
import { alterStatement, COMMENT, configured, create, define, type Alteration, type Definition } from "./lifecycle";

export type DeclaredColumn = Pick<Column, "name" | "comment"> & { readonly type?: DataType; readonly mask?: Attaching };

/** Only a dynamic table's may have types. */
export function readDeclaredColumns(cursor: Cursor, mayBeTyped = false): DeclaredColumn[] | undefined {
  if (!cursor.at("(")) return undefined;
  return cursor.parenthesized(() => {
    const name = cursor.columnName();
    const isTyped = mayBeTyped && ![",", ")", "WITH", "MASKING", "COMMENT"].some((next) => cursor.at(next));
    return {
      name,
      type: isTyped ? cursor.dataType() : undefined,
      mask: readInlineMask(cursor, name),
      comment: cursor.accept("COMMENT") ? cursor.string() : null,
    };
  });
}

export function readAttachingAction<T extends View | DynamicTable>(cursor: Cursor): Alteration<T> | undefined {
  const change = readAttaching(cursor);
  return change && ((bearer, session) => ({ put: [change(bearer, session)] }));
}

/** Compiles the query of a new view or dynamic table, as it will be read later. */
export function compileDefinition(
  session: LocalSession,
  base: CatalogObject,
  query: string,
  declared: readonly DeclaredColumn[] | undefined,
): { columns: Column[]; features: ReadonlySet<Feature>; objects: CatalogObject[] } {
  const translation = new Translation(session);
  const { columns: produced, features } = translation.storedQuery(base, query);
  if (declared && declared.length !== produced.length) {
    throw compilationError("Invalid column definition list", "002026", "42601");
  }
  if (declared?.some(({ type }, index) => type && type.kind !== produced[index]?.type.kind)) {
    throw notSupported("converting a dynamic table's column to a declared type");
  }
  const columns = produced.map(({ name, type }, index) => ({
    name: declared?.[index]?.name ?? name,
    type,
    nullable: true,
    comment: declared?.[index]?.comment ?? null,
  }));
  requireDistinct(columns.map(({ name }) => name));
  return { columns, features, objects: [...translation.objects.values()] };
}

/** Turns change tracking on for these views and tables, which only their owner may do. */
export function trackAll(
  session: LocalSession,
  objects: readonly CatalogObject[],
): Required<Omit<Definition, "remove">> {
  const changes = objects.map((object) => {
    const tracked = isKind(TABLE, object)
      ? object.trackedSince !== null
      : !isKind(VIEW, object) || object.changeTracking;
    if (tracked) return { put: [], sql: [] };
    if (!session.names.access.has("OWNERSHIP", object)) {
      const name = object.path.join(".");
      throw compilationError(
        `Insufficient privileges to operate on stream source without CHANGE_TRACKING enabled '${name}'.`,
        "003001",
        "42501",
      );
    }
    return isKind(TABLE, object)
      ? tracking(object, true, session)
      : { put: [{ ...object, changeTracking: true }], sql: [] };
  });
  return { put: changes.flatMap(({ put }) => put), sql: changes.flatMap(({ sql }) => sql) };
}

const VIEW_SETTINGS: SettingRules = { CHANGE_TRACKING: flag(false) };

function withTracking(session: LocalSession, view: View): Definition {
  if (!view.changeTracking) return { put: [view] };
  const { objects } = compileDefinition(session, view, view.query, undefined);
  const { put, sql } = trackAll(session, objects);
  return { put: [...put, view], sql };
}

const createView: Handler = {
  starts: ["CREATE VIEW"],
  ddl: true,
  parse(cursor) {
    const start = cursor.offset;
    const head = readCreateHead(cursor, VIEW, "SECURE", "TEMPORARY");
    let copyGrants = cursor.accept("COPY", "GRANTS");
    const declared = readDeclaredColumns(cursor);
    const rules = { ...COMMENT, ...VIEW_SETTINGS };
    const settings = readSettings(cursor, rules);
    copyGrants ||= cursor.accept("COPY", "GRANTS");
    Object.assign(settings, readSettings(cursor, rules));
    cursor.expect("AS");
    const query = textOf(cursor, readQuery);
    const written = cursor.text.slice(start).trimEnd();
    const flags = {
      secure: head.modifier === "SECURE",
      temporary: head.modifier === "TEMPORARY",
      changeTracking: settings.CHANGE_TRACKING === "true",
    };
    return (session, binds) =>
      create(session, binds, VIEW, { ...head, copyGrants, comment: settings.COMMENT }, (base, remove) => {
        const { columns } = compileDefinition(session, base, query, declared);
        const view: View = { ...base, ...flags, text: written, query, columns, settings: {} };
        return define(session, { remove, ...withTracking(session, withInlineMasks(view, declared, session)) });
      });
  },
};

const alterView = alterStatement(VIEW, {
  settings: { ...VIEW_SETTINGS, DATA_METRIC_SCHEDULE: text() },
  configure(found, { CHANGE_TRACKING: tracked, ...others }, session) {
    const view = configured(found, others);
    return tracked === undefined
      ? { put: [view] }
      : withTracking(session, { ...view, changeTracking: tracked === "true" });
  },
  readAction(cursor) {
    const secure = cursor.accept("SET", "SECURE");
    return secure || cursor.accept("UNSET", "SECURE")
      ? (view) => ({ put: [{ ...view, secure }] })
      : readAttachingAction(cursor);
  },
});

export const VIEW_STATEMENTS: readonly Handler[] = [createView, alterView];
