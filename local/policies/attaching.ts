/** The actions of ALTER VIEW and ALTER DYNAMIC TABLE that attach a policy or a metric function, or take it off. */
import type { Cursor } from "../../syntax/cursor";
import { keyOf, type CatalogObject, type ObjectKind, type Path } from "../account/catalog";
import { compilationError, displayName, invalidIdentifier, notSupported } from "../account/errors";
import { METRIC_FUNCTION, type Attachment } from "../account/objects";
import { acceptKind, readNames } from "../account/statements/grammar";
import type { Alteration } from "../account/statements/lifecycle";
import { AGGREGATION_POLICY, attachmentsOf, MASKING_POLICY, PROJECTION_POLICY, ROW_ACCESS_POLICY } from "./policy";
import type { Bearer } from "./policy";

const SYSTEM_METRICS = ["NULL_COUNT", "NULL_PERCENT", "BLANK_COUNT", "DUPLICATE_COUNT", "UNIQUE_COUNT", "FRESHNESS"];

function requireColumns(bearer: Bearer, names: readonly (string | undefined)[]): void {
  const missing = names.find((name) => name !== undefined && !bearer.columns.some((column) => column.name === name));
  if (missing !== undefined) throw invalidIdentifier(missing);
}

function attach(
  kind: ObjectKind<CatalogObject>,
  name: Path,
  { column, args }: Pick<Attachment, "column" | "args">,
  force = false,
): Alteration<Bearer> {
  return (bearer, session) => {
    const policy = session.require(kind, name);
    session.requirePrivilege("APPLY", policy);
    requireColumns(bearer, [column, ...args]);
    const others = attachmentsOf(bearer).filter((each) => each.kind !== kind.name || each.column !== column);
    if (!force && others.length < attachmentsOf(bearer).length) {
      const subject = column === undefined ? "object" : "column";
      throw compilationError(`Specified ${subject} already attached to another ${kind.name.toLowerCase()}.`);
    }
    return { put: [{ ...bearer, attachments: [...others, { kind: kind.name, path: policy.path, column, args }] }] };
  };
}

function detach(goes: (attachment: Attachment) => boolean): Alteration<Bearer> {
  return (bearer) => ({ put: [{ ...bearer, attachments: attachmentsOf(bearer).filter((each) => !goes(each)) }] });
}

function readColumnAction(cursor: Cursor): Alteration<Bearer> {
  cursor.accept("COLUMN");
  const column = cursor.columnName();
  if (cursor.accept("COMMENT")) {
    const comment = cursor.string();
    return (bearer) => {
      requireColumns(bearer, [column]);
      const columns = bearer.columns.map((each) => (each.name === column ? { ...each, comment } : each));
      return { put: [{ ...bearer, columns }] };
    };
  }
  const verb = cursor.acceptAny("SET", "UNSET");
  const kind = verb && acceptKind(cursor, [MASKING_POLICY, PROJECTION_POLICY]);
  if (!kind) throw notSupported("changing anything but the comment or a policy of a view's or dynamic table's column");
  if (verb === "UNSET") return detach((each) => each.kind === kind.name && each.column === column);
  const name = cursor.name();
  const args = cursor.accept("USING") ? readNames(cursor).slice(1) : [];
  return attach(kind, name, { column, args }, cursor.accept("FORCE"));
}

function readMetricAction(cursor: Cursor, adds: boolean): Alteration<Bearer> {
  const path = cursor.name();
  cursor.expect("ON");
  const metric = { kind: METRIC_FUNCTION, path, args: readNames(cursor) };
  if (!SYSTEM_METRICS.some((name) => keyOf(path) === keyOf(["SNOWFLAKE", "CORE", name]))) {
    throw notSupported(`the data metric function ${displayName(path)}`);
  }
  const isSame = (each: Attachment): boolean =>
    keyOf([...each.path, ...each.args]) === keyOf([...path, ...metric.args]);
  if (!adds) return detach(isSame);
  return (bearer) => {
    requireColumns(bearer, metric.args);
    return { put: [{ ...bearer, attachments: [...attachmentsOf(bearer).filter((each) => !isSame(each)), metric] }] };
  };
}

export function readAttaching(cursor: Cursor): Alteration<Bearer> | undefined {
  if (cursor.acceptAny("ALTER", "MODIFY")) return readColumnAction(cursor);
  for (const verb of ["ADD", "DROP"]) {
    if (cursor.accept(verb, "DATA", "METRIC", "FUNCTION")) return readMetricAction(cursor, verb === "ADD");
  }
  if (cursor.accept("ADD", "ROW", "ACCESS", "POLICY")) {
    const name = cursor.name();
    cursor.expect("ON");
    return attach(ROW_ACCESS_POLICY, name, { args: readNames(cursor) });
  }
  if (cursor.accept("DROP", "ROW", "ACCESS", "POLICY")) {
    const name = cursor.name();
    return (bearer, session, binds) => {
      const { kind, path } = session.require(ROW_ACCESS_POLICY, name);
      return detach((each) => each.kind === kind && keyOf(each.path) === keyOf(path))(bearer, session, binds);
    };
  }
  if (cursor.accept("SET", "AGGREGATION", "POLICY")) {
    const name = cursor.name();
    const args = cursor.accept("ENTITY", "KEY") ? readNames(cursor) : [];
    return attach(AGGREGATION_POLICY, name, { args }, cursor.accept("FORCE"));
  }
  if (cursor.accept("UNSET", "AGGREGATION", "POLICY")) return detach(({ kind }) => kind === AGGREGATION_POLICY.name);
  return undefined;
}
