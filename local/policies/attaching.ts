/** The clauses and actions that attach a policy or a metric function to a table or view, or take it off. */
import type { Cursor } from "../../syntax/cursor";
import { accountObject } from "../account/access";
import { keyOf, type Path } from "../account/catalog";
import { compilationError, displayName, invalidIdentifier, notSupported } from "../account/errors";
import { METRIC_FUNCTION, type Attachment } from "../account/objects";
import type { LocalSession } from "../account/session";
import { acceptKind, readNames } from "../account/statements/grammar";
import { AGGREGATION_POLICY, attachmentsOf, MASKING_POLICY, PROJECTION_POLICY, ROW_ACCESS_POLICY } from "./objects";
import type { Bearer, PolicyKind } from "./objects";

export type Attaching = <T extends Bearer>(bearer: T, session: LocalSession) => T;

const SYSTEM_METRICS = ["NULL_COUNT", "NULL_PERCENT", "BLANK_COUNT", "DUPLICATE_COUNT", "UNIQUE_COUNT", "FRESHNESS"];

function requireColumns({ columns }: Bearer, names: readonly string[]): Bearer["columns"][number][] {
  return names.map((name) => {
    const column = columns.find((each) => each.name === name);
    if (!column) throw invalidIdentifier(name);
    return column;
  });
}

const signatureOf = ({ column, args }: Pick<Attachment, "column" | "args">): readonly string[] =>
  column === undefined ? args : [column, ...args];

function requireSeparateColumns(attachments: readonly Attachment[]): void {
  const used = ({ name }: PolicyKind): string[] => attachments.filter(({ kind }) => kind === name).flatMap(signatureOf);
  const both = used(MASKING_POLICY).find((name) => used(ROW_ACCESS_POLICY).includes(name));
  if (both === undefined) return;
  throw compilationError(`Column '${both}' cannot be an argument of both a masking policy and a row access policy.`);
}

function attach(kind: PolicyKind, name: Path, on: Pick<Attachment, "column" | "args">, force = false): Attaching {
  return (bearer, session) => {
    const { catalog } = session.account;
    const policy = session.require(kind, name);
    if (!session.names.access.has(`APPLY ${kind.name}`, accountObject(catalog)))
      session.requirePrivilege("APPLY", policy);
    const given = requireColumns(bearer, signatureOf(on)).map(({ type }) => type.kind);
    if (policy.returns && given.join() !== policy.parameters?.map(({ type }) => type.kind).join()) {
      throw compilationError(`Column data type does not match with ${kind.name.toLowerCase()} data type.`);
    }
    const { attachments: before = [] } = bearer;
    const others = before.filter((each) => each.kind !== kind.name || each.column !== on.column);
    if (!force && others.length < before.length) {
      const subject = on.column === undefined ? "object" : "column";
      throw compilationError(`Specified ${subject} already attached to another ${kind.name.toLowerCase()}.`);
    }
    const attachments = [...others, { kind: kind.name, path: policy.path, id: policy.id, ...on }];
    requireSeparateColumns(attachments);
    return { ...bearer, attachments };
  };
}

function detach(goes: (attachment: Attachment, session: LocalSession) => boolean): Attaching {
  return (bearer, session) => ({
    ...bearer,
    attachments: attachmentsOf(session.account.catalog, bearer).filter((each) => !goes(each, session)),
  });
}

function readColumnPolicy(cursor: Cursor, kind: PolicyKind, column: string): Attaching {
  const name = cursor.name();
  const args = cursor.accept("USING") ? readNames(cursor).slice(1) : [];
  return attach(kind, name, { column, args }, cursor.accept("FORCE"));
}

/** In a column's definition. */
export function readInlineMask(cursor: Cursor, column: string): Attaching | undefined {
  const found = cursor.accept("WITH", "MASKING", "POLICY") || cursor.accept("MASKING", "POLICY");
  return found ? readColumnPolicy(cursor, MASKING_POLICY, column) : undefined;
}

export function withInlineMasks<T extends Bearer>(
  bearer: T,
  columns: readonly { readonly mask?: Attaching }[] | undefined,
  session: LocalSession,
): T {
  return (columns ?? []).reduce((soFar, { mask }) => mask?.(soFar, session) ?? soFar, bearer);
}

/** After `ALTER COLUMN c`. */
export function readPolicyChange(cursor: Cursor, column: string): Attaching | undefined {
  if (!["SET", "UNSET"].includes(cursor.keyword()) || cursor.keyword(2) !== "POLICY") return undefined;
  const verb = cursor.expectAny("SET", "UNSET");
  const kind = acceptKind(cursor, [MASKING_POLICY, PROJECTION_POLICY]);
  if (!kind) throw cursor.unexpected("MASKING POLICY or PROJECTION POLICY");
  if (verb === "SET") return readColumnPolicy(cursor, kind, column);
  return (bearer, session) => {
    requireColumns(bearer, [column]);
    return detach((each) => each.kind === kind.name && each.column === column)(bearer, session);
  };
}

function readColumnAction(cursor: Cursor): Attaching {
  cursor.accept("COLUMN");
  const column = cursor.columnName();
  if (cursor.accept("COMMENT")) {
    const comment = cursor.string();
    return (bearer) => {
      requireColumns(bearer, [column]);
      return { ...bearer, columns: bearer.columns.map((each) => (each.name === column ? { ...each, comment } : each)) };
    };
  }
  const change = readPolicyChange(cursor, column);
  if (!change)
    throw notSupported("changing anything but the comment or a policy of a view's or dynamic table's column");
  return change;
}

function readMetricAction(cursor: Cursor, adds: boolean): Attaching {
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
    return { ...bearer, attachments: [...(bearer.attachments ?? []).filter((each) => !isSame(each)), metric] };
  };
}

export function readRowPolicyAction(cursor: Cursor): Attaching | undefined {
  if (cursor.accept("ADD", "ROW", "ACCESS", "POLICY")) {
    const name = cursor.name();
    cursor.expect("ON");
    return attach(ROW_ACCESS_POLICY, name, { args: readNames(cursor) });
  }
  if (!cursor.accept("DROP", "ROW", "ACCESS", "POLICY")) return undefined;
  const name = cursor.name();
  return detach(
    ({ kind, path }, session) =>
      kind === ROW_ACCESS_POLICY.name && keyOf(path) === keyOf(session.require(ROW_ACCESS_POLICY, name).path),
  );
}

/** Of ALTER VIEW and ALTER DYNAMIC TABLE. */
export function readAttaching(cursor: Cursor): Attaching | undefined {
  if (cursor.acceptAny("ALTER", "MODIFY")) return readColumnAction(cursor);
  for (const verb of ["ADD", "DROP"]) {
    if (cursor.accept(verb, "DATA", "METRIC", "FUNCTION")) return readMetricAction(cursor, verb === "ADD");
  }
  if (cursor.accept("SET", "AGGREGATION", "POLICY")) {
    const name = cursor.name();
    const args = cursor.accept("ENTITY", "KEY") ? readNames(cursor) : [];
    return attach(AGGREGATION_POLICY, name, { args }, cursor.accept("FORCE"));
  }
  if (cursor.accept("UNSET", "AGGREGATION", "POLICY")) return detach(({ kind }) => kind === AGGREGATION_POLICY.name);
  return readRowPolicyAction(cursor);
}
