import type {
  Assignment,
  Delete,
  Dml,
  Insert,
  InsertTarget,
  Merge,
  MergeClause,
  MultiInsert,
  StoredValue,
  Update,
} from "../ast";
import type { Cursor } from "../cursor";
import { readExpression } from "./expressions";
import { atQuery } from "./lookahead";
import { acceptColumnList, readColumnReference, readObjectName } from "./names";
import { acceptClause } from "./operands";
import { readQuery } from "./queries";
import { readSource, readSources, readTable } from "./sources";

const VERBS = ["INSERT", "UPDATE", "DELETE", "MERGE"] as const;

export function atDml(cursor: Cursor): boolean {
  return VERBS.some((verb) => cursor.at(verb));
}

export function readDml(cursor: Cursor): Dml {
  const readers = { INSERT: readInsert, UPDATE: readUpdate, DELETE: readDelete, MERGE: readMerge };
  return readers[cursor.expectAny(...VERBS)](cursor);
}

function readInsert(cursor: Cursor): Insert | MultiInsert {
  const overwrite = cursor.accept("OVERWRITE");
  const mode = cursor.acceptAny("ALL", "FIRST");
  if (mode) return readMultiInsert(cursor, overwrite, mode);
  const target = { kind: "insert", overwrite, ...readInto(cursor) } as const;
  if (!cursor.accept("VALUES")) return { ...target, source: readQuery(cursor) };
  return { ...target, source: { kind: "rows", rows: cursor.list(() => readStoredRow(cursor)) } };
}

function readInto(cursor: Cursor): InsertTarget {
  cursor.expect("INTO");
  return { table: readObjectName(cursor), columns: atQuery(cursor) ? undefined : acceptColumnList(cursor) };
}

function readMultiInsert(cursor: Cursor, overwrite: boolean, mode: MultiInsert["mode"]): MultiInsert {
  const readTargets = (): InsertTarget[] => {
    const targets = [];
    do targets.push({ ...readInto(cursor), values: cursor.accept("VALUES") ? readStoredRow(cursor) : undefined });
    while (cursor.at("INTO"));
    return targets;
  };
  const statement = { kind: "multiInsert", overwrite, mode } as const;
  if (mode === "ALL" && !cursor.at("WHEN")) {
    return { ...statement, branches: [{ into: readTargets() }], otherwise: [], source: readQuery(cursor) };
  }
  const branches = [];
  do {
    cursor.expect("WHEN");
    const when = readExpression(cursor);
    cursor.expect("THEN");
    branches.push({ when, into: readTargets() });
  } while (cursor.at("WHEN"));
  return { ...statement, branches, otherwise: cursor.accept("ELSE") ? readTargets() : [], source: readQuery(cursor) };
}

function readUpdate(cursor: Cursor): Update {
  return {
    kind: "update",
    target: readTable(cursor),
    set: readAssignments(cursor),
    from: cursor.accept("FROM") ? readSources(cursor) : undefined,
    where: acceptClause(cursor, "WHERE"),
  };
}

function readDelete(cursor: Cursor): Delete {
  cursor.expect("FROM");
  return {
    kind: "delete",
    target: readTable(cursor),
    using: cursor.accept("USING") ? readSources(cursor) : undefined,
    where: acceptClause(cursor, "WHERE"),
  };
}

function readMerge(cursor: Cursor): Merge {
  cursor.expect("INTO");
  const target = readTable(cursor);
  cursor.expect("USING");
  const source = readSource(cursor);
  cursor.expect("ON");
  const on = readExpression(cursor);
  const clauses = [];
  do clauses.push(readMergeClause(cursor));
  while (cursor.at("WHEN"));
  return { kind: "merge", target, source, on, clauses };
}

function readMergeClause(cursor: Cursor): MergeClause {
  cursor.expect("WHEN");
  const matched = !cursor.accept("NOT");
  cursor.expect("MATCHED");
  const condition = acceptClause(cursor, "AND");
  cursor.expect("THEN");
  if (matched) {
    const action = cursor.expectAny("UPDATE", "DELETE");
    return action === "DELETE" ? { condition, action } : { condition, action, set: readAssignments(cursor) };
  }
  cursor.expect("INSERT");
  const columns = cursor.at("(") ? cursor.parenthesized(() => readColumnReference(cursor).name) : undefined;
  cursor.expect("VALUES");
  return { condition, action: "INSERT", columns, values: readStoredRow(cursor) };
}

function readAssignments(cursor: Cursor): Assignment[] {
  cursor.expect("SET");
  return cursor.list(() => {
    const column = readColumnReference(cursor);
    cursor.expect("=");
    return { column, value: readStoredValue(cursor) };
  });
}

function readStoredRow(cursor: Cursor): StoredValue[] {
  return cursor.parenthesized(() => readStoredValue(cursor));
}

function readStoredValue(cursor: Cursor): StoredValue {
  return cursor.accept("DEFAULT") ? { kind: "default" } : readExpression(cursor);
}
