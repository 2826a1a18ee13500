/** What Snowflake demands of a task when it is defined, and when it is resumed or executed. */
import { type Catalog, isWithin, nameOf, type Path } from "../account/catalog";
import { displayName } from "../account/errors";
import type { Session } from "../account/extension";
import { dependentsOf, Graph, requireSuspendedRoot } from "./graph";
import { requireQueueIntegration } from "./integrations";
import { rootOnlyParameters } from "./parameters";
import { isRoot, isStarted, siblingPath, TASK, type Task, taskError } from "./task";
import { requireCompute, requireWarehouse } from "./warehouses";

const MOST_NEIGHBOURS = 100;
const MOST_RESUMED = 30_000;

/** The unqualified name of a task that this one is to follow or finalize. */
export function neighbourName(session: Session, path: Path, given: Path): string {
  const full = [...path.slice(0, Math.max(0, 3 - given.length)), ...given];
  if (!isWithin(full, path.slice(0, 2))) {
    throw taskError(`Cannot have predecessor ${displayName(full)} in a different schema than the task.`, "091413");
  }
  if (!session.find(TASK, full)) throw taskError(`Invalid predecessor ${displayName(full)} was specified.`, "091085");
  return nameOf({ path: full });
}

export function checkDefinition(session: Session, task: Task, before: Task | undefined): void {
  const { catalog } = session.account;
  const name = displayName(task.path);
  if (task.warehouse !== before?.warehouse) requireWarehouse(catalog, task);
  for (const key of ["errorIntegration", "successIntegration"] as const) {
    const integration = task[key];
    if (integration !== undefined && integration !== before?.[key]) requireQueueIntegration(session, integration);
  }
  if (task.warehouse !== undefined && "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE" in task.parameters) {
    throw taskError(`Task ${name} cannot have both a WAREHOUSE and USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE.`);
  }
  if (isRoot(task)) {
    const isServerlessTrigger = task.warehouse === undefined && task.when !== undefined && task.schedule === undefined;
    if (isServerlessTrigger && task.targetCompletionInterval === undefined) {
      throw taskError(`The serverless triggered task ${name} needs a TARGET_COMPLETION_INTERVAL.`);
    }
    return;
  }

  if (task.schedule !== undefined)
    throw taskError(`Task ${name} cannot have both a schedule and a predecessor.`, "091084");
  const { config, overlapPolicy, errorIntegration, successIntegration } = task;
  const properties = {
    CONFIG: config,
    OVERLAP_POLICY: overlapPolicy,
    ERROR_INTEGRATION: errorIntegration,
    SUCCESS_INTEGRATION: successIntegration,
  };
  const given = Object.entries(properties).flatMap(([property, value]) => (value === undefined ? [] : [property]));
  const [rootOnly] = [...given, ...rootOnlyParameters(task)];
  if (rootOnly) throw taskError(`Cannot set ${rootOnly} on non-root task ${name}.`);
  checkNeighbours(catalog, task, before);
  requireSuspendedRoot(catalog, task);
}

function checkNeighbours(catalog: Catalog, task: Task, before: Task | undefined): void {
  const name = displayName(task.path);
  if (task.after.length > MOST_NEIGHBOURS)
    throw taskError(`Task ${name} can have at most ${MOST_NEIGHBOURS} predecessors.`);
  if (task.finalize !== undefined && (task.after.length > 0 || dependentsOf(catalog, task).length > 0)) {
    throw taskError(`The finalizer ${name} cannot have predecessors or child tasks.`);
  }
  const added = task.after.filter((predecessor) => !before?.after.includes(predecessor));
  if (task.finalize !== undefined && task.finalize !== before?.finalize) added.push(task.finalize);

  for (const parent of added.flatMap((given) => catalog.get(TASK, siblingPath(task, given)) ?? [])) {
    const parentName = displayName(parent.path);
    const others = dependentsOf(catalog, parent).filter((other) => nameOf(other) !== nameOf(task));
    const finalizers = others.filter(({ finalize }) => finalize !== undefined).length;
    if (parent.owner !== task.owner)
      throw taskError(`Task ${name} must have the same owner as ${parentName}.`, "091405");
    if (parent.finalize !== undefined) throw taskError(`The finalizer ${parentName} cannot have child tasks.`);
    if (task.finalize === undefined) {
      if (others.length - finalizers < MOST_NEIGHBOURS) continue;
      throw taskError(`Task ${parentName} can have at most ${MOST_NEIGHBOURS} child tasks.`);
    }
    if (!isRoot(parent)) throw taskError(`Only a root task can be finalized, and ${parentName} is not one.`);
    if (finalizers > 0) throw taskError(`The root task ${parentName} already has a finalizer.`);
  }
}

/** The root with the version of its graph, which is checked and fixed whenever it is resumed or executed. */
export function committed(session: Session, root: Task): Task {
  const { catalog } = session.account;
  const graph = new Graph(catalog, root);
  graph.check();
  requireCompute(catalog, root);
  const { fingerprint } = graph;
  if (root.committed?.fingerprint === fingerprint) return root;
  return {
    ...root,
    committed: { fingerprint, version: (root.committed?.version ?? 0) + 1, on: session.account.now() },
  };
}

export function resumed(session: Session, task: Task): Task {
  const { catalog } = session.account;
  session.requirePrivilege("OPERATE", task);
  if (isStarted(task)) return task;
  if (isRoot(task) && task.schedule === undefined && task.when === undefined) {
    throw taskError("Task should have a SCHEDULE, AFTER, FINALIZE or WHEN to be resumed.", "091453");
  }
  requireCompute(catalog, task);
  if (isRoot(task) && catalog.list(TASK).filter(isStarted).length >= MOST_RESUMED) {
    throw taskError(`An account can have at most ${MOST_RESUMED} resumed tasks.`);
  }
  return { ...(isRoot(task) ? committed(session, task) : task), resumedOn: session.account.now(), failures: undefined };
}
