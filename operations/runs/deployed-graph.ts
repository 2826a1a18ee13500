// The task graph as the database has it, which is not always what the model says.
import { readDeployed } from "../../compiler/deployment/deployed";
import { GATE, gateTable } from "../../compiler/deployment/gate";
import { isTimer, ROOT_TASK } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import { type Connection, records } from "../../syntax/connection";
import { parseName } from "../../syntax/parse";
import { escapeBlock, quoteName } from "../../syntax/quoting";
import { OperationError } from "../errors";
import { listNames } from "../format";
import { notDeployed } from "../session";

export interface DeployedTask {
  readonly name: string;
  readonly id: string;
  readonly after: readonly string[];
  /** Loaders in earlier graphs that must have succeeded. */
  readonly awaits: readonly string[];
  readonly isFinalizer: boolean;
  readonly suspended: boolean;
  /** Snowflake's word for why, such as `SUSPENDED_DUE_TO_ERRORS`. */
  readonly suspendedBecause: string | null;
  readonly schedule: string | null;
  readonly condition: string | null;
  readonly table: string | null;
  readonly source: string | null;
}

export interface DeployedGraph {
  readonly root: DeployedTask;
  /** The roots of the graphs that the first one starts. */
  readonly otherRoots: readonly DeployedTask[];
  /** The tasks of all graphs, each after its predecessors. */
  readonly tasks: readonly DeployedTask[];
  /** Tasks that should run and cannot, since they were suspended, dropped or cut off. */
  readonly idle: readonly string[];
  readonly groups: readonly string[];
  /** False while a deployment is under way, and after one that did not finish. */
  readonly isWhole: boolean;
}

export const UNFINISHED_DEPLOYMENT =
  "A deployment is under way or did not finish, and half a graph must not run. Wait for it, or run dv up again.";

export function describeIdle(tasks: readonly string[]): string {
  return `Suspended, dropped or cut off from the graph, and so not run: ${listNames(tasks)}. dv up restores them.`;
}

export async function readDeployedGraph(connection: Connection, plan: Plan): Promise<DeployedGraph> {
  const { settings } = plan.vault;
  const deployed = await readDeployed(connection, settings);
  if (!deployed) throw notDeployed(settings);
  if (deployed.tasks.length === 0)
    throw new OperationError("No table of the deployed vault has a task, so nothing runs.");
  const schema = quoteName(settings.database, settings.schemas.utilities);
  const shown = records(await connection.execute(`SHOW TASKS IN SCHEMA ${schema}`));
  requireOwnGate(shown.find(({ name }) => name === ROOT_TASK)?.definition ?? "", plan);
  const planned = new Map(deployed.tasks.map((task) => [task.name, task]));
  const awaited = new Map(plan.graphs.flatMap(({ tasks }) => tasks.map(({ name, awaits }) => [name.name, awaits])));
  const all = shown.map((row): DeployedTask => {
    const name = row.name ?? "";
    const relations = JSON.parse(row.task_relations || "{}") as { Predecessors?: string[]; FinalizedRootTask?: string };
    const { Predecessors: predecessors = [], FinalizedRootTask: finalized } = relations;
    return {
      name,
      id: row.id ?? "",
      after: (finalized ? [finalized] : predecessors).map((qualified) => parseName(qualified).at(-1) ?? ""),
      awaits: awaited.get(name) ?? [],
      isFinalizer: finalized !== undefined,
      suspended: row.state !== "started",
      suspendedBecause: row.last_suspended_reason || null,
      schedule: row.schedule || null,
      condition: row.condition || null,
      table: planned.get(name)?.table ?? null,
      source: planned.get(name)?.source ?? null,
    };
  });
  const root = all.find(({ name }) => name === ROOT_TASK);
  if (!root) throw new OperationError(`The task ${ROOT_TASK} is missing from ${schema}. dv up restores it.`);
  const place = new Map([...planned.keys()].map((name, index) => [name, index]));
  all.sort((a, b) => (place.get(a.name) ?? place.size) - (place.get(b.name) ?? place.size));
  const otherRoots = all.filter(
    (task) =>
      task !== root && !isTimer(task.name) && task.after.length === 0 && task.name === planned.get(task.name)?.root,
  );
  const tasks = [root, ...otherRoots].flatMap((each) => inRunOrder(each, all));
  const timers = all.filter(({ name, suspended }) => isTimer(name) && (!suspended || deployed.paused));
  const reached = new Set([...tasks, ...timers].map(({ name }) => name));
  return {
    root,
    otherRoots,
    tasks: [...tasks.filter((task) => !task.isFinalizer), ...tasks.filter((task) => task.isFinalizer)],
    idle: [
      ...tasks.filter((task) => task.suspended && task.after.length > 0).map(({ name }) => name),
      ...[...planned.keys()].filter((name) => !reached.has(name)),
    ],
    groups: deployed.groups,
    isWhole: deployed.state === "open",
  };
}

/** The tasks of a cloned database still name the original's objects, from its gate on. */
function requireOwnGate(rootBody: string, { vault: { settings } }: Plan): void {
  const own = String(gateTable(settings));
  const spellings = [own, escapeBlock(own)];
  if (!rootBody.includes(quoteName(GATE)) || spellings.some((gate) => rootBody.includes(gate))) return;
  throw new OperationError(
    `The tasks in ${settings.database} were deployed to another database or schema, and would load that one. ` +
      "If this is a copy, do not resume them. Run dv up, which gives it tasks of its own.",
  );
}

/** Leaves out whatever does not hang under the root, such as a user's own task in the same schema. */
function inRunOrder(root: DeployedTask, tasks: readonly DeployedTask[]): DeployedTask[] {
  const children = childrenOf(tasks);
  const waitsFor = new Map(tasks.map((task) => [task, task.after.length]));
  const ordered = [root];
  for (const task of ordered) {
    for (const child of children.get(task.name) ?? []) {
      waitsFor.set(child, (waitsFor.get(child) ?? 0) - 1);
      if (waitsFor.get(child) === 0) ordered.push(child);
    }
  }
  return ordered;
}

function childrenOf(tasks: readonly DeployedTask[]): Map<string, DeployedTask[]> {
  const children = new Map(tasks.map(({ name }): [string, DeployedTask[]] => [name, []]));
  for (const task of tasks) for (const parent of task.after) children.get(parent)?.push(task);
  return children;
}

/** The loaders that cannot run until this task has succeeded. */
export function blockedBy({ tasks }: DeployedGraph, failed: string): DeployedTask[] {
  const stopped = new Set([failed]);
  const blocked = tasks.filter(
    ({ name, after, awaits }) => [...after, ...awaits].some((other) => stopped.has(other)) && stopped.add(name),
  );
  return blocked.filter(({ table }) => table !== null);
}
