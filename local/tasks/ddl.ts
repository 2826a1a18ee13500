import { randomUUID } from "node:crypto";
import type { Cursor } from "../../syntax/cursor";
import { readObjectName } from "../../syntax/parse";
import { nameOf, type Path } from "../account/catalog";
import { alreadyExists, displayName } from "../account/errors";
import type { Executable, Session } from "../account/extension";
import { status } from "../account/results";
import type { LocalSession } from "../account/session";
import { type Handler, pathOf } from "../account/statements/grammar";
import { findToChange } from "../account/statements/lifecycle";
import { atSetting, noSettings, readBody, readCondition, readSetting, type Settings, taskName } from "./clauses";
import { dependentsOf, requireSuspendedRoot } from "./graph";
import { checkDefinition, neighbourName, resumed } from "./rules";
import { isRoot, suspended, TASK, type Task, taskError } from "./task";

type Change = (task: Task, session: Session) => Task;

export const TASK_DDL: readonly Handler[] = [
  { starts: ["CREATE TASK"], ddl: true, parse: createTask },
  { starts: ["ALTER TASK"], ddl: true, parse: alterTask },
  { starts: ["DROP TASK"], ddl: true, parse: dropTask },
];

function createTask(cursor: Cursor): Executable<LocalSession> {
  cursor.expect("CREATE");
  const mode = cursor.accept("OR") ? cursor.expectAny("REPLACE", "ALTER") : undefined;
  cursor.expect("TASK");
  const ifNotExists = !mode && cursor.accept("IF", "NOT", "EXISTS");
  const written = readObjectName(cursor);
  const settings = noSettings();
  let predecessors: Path[] = [];
  for (;;) {
    if (atSetting(cursor)) readSetting(cursor, settings, "SET");
    else if (cursor.accept("AFTER")) predecessors = cursor.list(() => taskName(cursor));
    else break;
  }
  const when = cursor.accept("WHEN") ? readCondition(cursor) : undefined;
  const body = readBody(cursor);

  return async (session, binds) => {
    const name = pathOf(written, session, binds);
    const path = session.qualify(TASK, name);
    const before = session.account.catalog.get(TASK, path);
    if (before && ifNotExists) return status(`${nameOf(before)} already exists, statement succeeded.`);
    if (before && !mode) throw alreadyExists(path);
    if (before) session.requirePrivilege("OWNERSHIP", before);
    if (before && (mode === "ALTER" || !isAlone(session, before)))
      requireSuspendedRoot(session.account.catalog, before);

    const after = [...new Set(predecessors.map((given) => neighbourName(session, path, given)))];
    const fresh: Task = {
      ...session.newObject(TASK, path),
      ...{ kind: "TASK", uuid: randomUUID(), revision: 0, body, when, after, parameters: {} },
    };
    const task = withSettings(settings)(
      before && mode === "ALTER" ? { ...fresh, ...identityOf(before) } : fresh,
      session,
    );
    checkDefinition(session, task, before);
    await session.save({ put: [task] });
    return status(`Task ${nameOf(task)} successfully created.`);
  };
}

/** What CREATE OR ALTER leaves as it is. */
function identityOf(task: Task): Partial<Task> {
  const { id, uuid, owner, grants, createdOn, resumedOn, lastSuspended, committed } = task;
  return { id, uuid, owner, grants, createdOn, resumedOn, lastSuspended, committed, revision: task.revision + 1 };
}

function isAlone(session: Session, task: Task): boolean {
  return isRoot(task) && dependentsOf(session.account.catalog, task).length === 0;
}

function alterTask(cursor: Cursor): Executable<LocalSession> {
  cursor.expect("ALTER", "TASK");
  const ifExists = cursor.accept("IF", "EXISTS");
  const written = readObjectName(cursor);
  const state = cursor.acceptAny("RESUME", "SUSPEND");
  const change = state ? changeState(state) : redefine(readChange(cursor));
  return async (session, binds) => {
    const task = findToChange(session, TASK, pathOf(written, session, binds), ifExists);
    const changed = task && change(task, session);
    if (changed && changed !== task) await session.save({ put: [changed] });
    return status();
  };
}

function changeState(state: "RESUME" | "SUSPEND"): Change {
  return (task, session) => {
    session.requirePrivilege("OPERATE", task);
    if (!isRoot(task)) requireSuspendedRoot(session.account.catalog, task);
    return state === "RESUME" ? resumed(session, task) : suspended(task, session.account.now(), "USER_SUSPENDED");
  };
}

function redefine(change: Change): Change {
  return (before, session) => {
    session.requirePrivilege("OWNERSHIP", before);
    requireSuspendedRoot(session.account.catalog, before);
    const task = { ...change(before, session), revision: before.revision + 1 };
    // A child that loses its last predecessor is on its way somewhere else, and is not judged as a root.
    if (isRoot(task) && !isRoot(before)) return orphaned(session, before, task);
    checkDefinition(session, task, before);
    return task;
  };
}

function readChange(cursor: Cursor): Change {
  if (cursor.accept("REMOVE", "WHEN")) return (task) => ({ ...task, when: undefined });
  if (cursor.accept("MODIFY")) {
    const part = cursor.accept("WHEN") ? { when: readCondition(cursor) } : { body: readBody(cursor) };
    return (task) => ({ ...task, ...part });
  }
  const action = cursor.expectAny("ADD", "REMOVE", "SET", "UNSET");
  if (action === "SET" || action === "UNSET") {
    const settings = noSettings();
    do readSetting(cursor, settings, action);
    while (cursor.peek().kind === "word");
    return withSettings(settings);
  }

  cursor.expect("AFTER");
  const given = cursor.list(() => taskName(cursor));
  return (task, session) => {
    const names = given.map((name) => neighbourName(session, task.path, name));
    if (action === "ADD") return { ...task, after: [...new Set([...task.after, ...names])] };
    const stranger = names.find((name) => !task.after.includes(name));
    if (stranger) throw taskError(`Task ${stranger} is not a predecessor of ${displayName(task.path)}.`);
    return { ...task, after: task.after.filter((name) => !names.includes(name)) };
  };
}

function withSettings({ properties, parameters, finalize }: Settings): Change {
  return (task, session) => {
    const merged = Object.entries({ ...task.parameters, ...parameters });
    const changed = { ...task, ...properties };
    return {
      ...changed,
      comment: changed.comment ?? null,
      parameters: Object.fromEntries(merged.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))),
      finalize: finalize ? neighbourName(session, task.path, finalize) : finalize === null ? undefined : task.finalize,
    };
  };
}

function orphaned({ account }: Session, before: Task, task: Task): Task {
  return suspended(task, account.now(), before.finalize === undefined ? "CHILD_BECAME_ROOT" : "FINALIZER_BECAME_ROOT");
}

function dropTask(cursor: Cursor): Executable<LocalSession> {
  cursor.expect("DROP", "TASK");
  const ifExists = cursor.accept("IF", "EXISTS");
  const written = readObjectName(cursor);
  return async (session, binds) => {
    const name = pathOf(written, session, binds);
    const task = findToChange(session, TASK, name, ifExists);
    if (!task) return status(`Drop statement executed successfully (${name.at(-1)} already dropped).`);
    session.requirePrivilege("OWNERSHIP", task);
    if (!isAlone(session, task)) requireSuspendedRoot(session.account.catalog, task);
    const unlinked = dependentsOf(session.account.catalog, task)
      .filter((dependent) => dependent !== task)
      .map((child) => {
        const after = child.after.filter((predecessor) => predecessor !== nameOf(task));
        return orphaned(session, child, { ...child, after, finalize: undefined, revision: child.revision + 1 });
      });
    await session.save({ remove: [task], put: unlinked });
    return status(`${nameOf(task)} successfully dropped.`);
  };
}
