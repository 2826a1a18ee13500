import type { Client } from "../client";
import { canonical, fullName, looseSql } from "../names";
import { assignments, readFlag, setChanged, sqlKey, unsetRemoved } from "../properties";
import { type Change, readBack, type ResourceType } from "../resource";
import { relationsOf, SuspendedRoots } from "./task-graph";
import { PARAMETERS, parseParameter, parseSchedule, TASK_PROPERTIES, taskInputs, type TaskInputs } from "./task-inputs";
import { comparableSize } from "./warehouse";

async function read(client: Client, state: TaskInputs): Promise<TaskInputs | undefined> {
  const row = await client.show("TASKS", state);
  if (!row) return undefined;
  const own = await client.ownParameters("TASK", fullName(state));
  const parameters = Object.entries(PARAMETERS).map(([key, type]) => [key, parseParameter(type, own.get(sqlKey(key)))]);
  return {
    ...state,
    ...Object.fromEntries(parameters),
    ...relationsOf(row),
    sqlStatement: row.definition ?? "",
    started: row.state === "started",
    schedule: row.schedule ? parseSchedule(row.schedule) : undefined,
    warehouse: row.warehouse || undefined,
    allowOverlappingExecution: readFlag(state.allowOverlappingExecution, row.allow_overlapping_execution === "true"),
    errorIntegration: row.error_integration && row.error_integration !== "null" ? row.error_integration : undefined,
    config: row.config || undefined,
    when: row.condition || undefined,
    comment: row.comment || undefined,
  };
}

async function rewire(
  client: Client,
  roots: SuspendedRoots,
  { olds, news, changed }: Change<TaskInputs>,
): Promise<void> {
  const alter = `ALTER TASK ${fullName(news)}`;
  if (changed.has("finalize")) {
    if (news.finalize) await roots.suspendAbove(news.finalize);
    await client.run(alter, news.finalize ? `SET FINALIZE = ${canonical(news.finalize)}` : "UNSET FINALIZE");
  }
  const before = (olds.afters ?? []).map(canonical);
  const after = (news.afters ?? []).map(canonical);
  const added = after.filter((name) => !before.includes(name));
  const removed = before.filter((name) => !after.includes(name));
  for (const name of added) await roots.suspendAbove(name);
  if (added.length > 0) await client.run(alter, "ADD AFTER", added.join(", "));
  if (removed.length > 0) await client.run(alter, "REMOVE AFTER", removed.join(", "));
}

export const task: ResourceType<TaskInputs> = {
  inputs: taskInputs,
  autoNamed: true,
  replacedBy: ["database", "schema", "name"],
  comparedAs: {
    sqlStatement: looseSql,
    when: looseSql,
    afters: (names: string[]) => names.map(canonical).sort(),
    finalize: canonical,
    userTaskManagedInitialWarehouseSize: comparableSize,
  },
  id: fullName,
  read,

  // A failure here leaves the root suspended, as it does with the real provider.
  async create(client, news) {
    const name = fullName(news);
    const afters = (news.afters ?? []).map(canonical);
    const roots = new SuspendedRoots(client, name);
    for (const parent of news.finalize ? [news.finalize] : afters) await roots.suspendAbove(parent);
    await client.run(
      `CREATE TASK ${name}`,
      ...assignments(TASK_PROPERTIES, news),
      news.finalize && `FINALIZE = ${canonical(news.finalize)}`,
      afters.length > 0 && `AFTER ${afters.join(", ")}`,
      news.when && `WHEN ${news.when}`,
      `AS ${news.sqlStatement}`,
    );
    if (news.started) await client.run("ALTER TASK", name, "RESUME");
    const state = await readBack(read(client, news));
    await roots.resume();
    return state;
  },

  // A failure here resumes the root and leaves the task suspended, as it does with the real provider.
  async update(client, change) {
    const { news, changed } = change;
    const name = fullName(news);
    const alter = `ALTER TASK ${name}`;
    const roots = new SuspendedRoots(client, name);
    try {
      await roots.suspendAbove(name);
      await client.run(alter, "SUSPEND");
      await unsetRemoved(client, `TASK ${name}`, TASK_PROPERTIES, change);
      if (changed.has("when")) await client.run(alter, news.when ? `MODIFY WHEN ${news.when}` : "REMOVE WHEN");
      if (changed.has("sqlStatement")) await client.run(alter, "MODIFY AS", news.sqlStatement);
      await rewire(client, roots, change);
      await setChanged(client, `TASK ${name}`, TASK_PROPERTIES, change);
      if (news.started) await client.run(alter, "RESUME");
      return await readBack(read(client, news));
    } finally {
      await roots.resume();
    }
  },

  async delete(client, state) {
    const name = fullName(state);
    const roots = new SuspendedRoots(client, name);
    try {
      await roots.suspendAbove(name);
      await client.run("DROP TASK IF EXISTS", name);
    } finally {
      await roots.resume();
    }
  },
};
