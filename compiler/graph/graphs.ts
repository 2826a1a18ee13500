import { FINALIZER_TASK, ROOT_TASK, inUtilities } from "../names";
import type { GraphPlan, LoadStep, StreamPlan, TaskPlan } from "../plan";
import type { Settings } from "../settings";
import { copyTask, hasStage, type StagedSource } from "../sources/copy-task";
import type { Vault } from "../vault";
import { rootCondition } from "./condition";
import { MOST_TASKS } from "./limits";
import { inOrder } from "./order";
import { PASS_ON, awaitLoaders, runGraphs } from "./relay-bodies";
import { shapeGraph, splitGraphs, type GraphShape } from "./split";

/** The SQL of the tasks that do the work. */
export interface TaskBodies {
  /** The root's CONFIG, as JSON. */
  readonly config: string;
  root(): string;
  /** The root of a further graph, which joins the run that the first root has begun. */
  subRoot(): string;
  /** `own` are the loaders of its graph. The first graph's finalizer is the last to run. */
  finalizer(own: readonly LoadStep[], isLast: boolean): string;
  loader(step: LoadStep, root: string): string;
  copy(source: StagedSource, root: string): string;
}

const RUNNER_TASK = "TASK_DV_RUN_GRAPHS";

/** One graph if all tasks fit into it. Otherwise the first graph holds no loader, and runs the others in turn. */
export function planGraphs(
  vault: Vault,
  steps: readonly LoadStep[],
  streams: readonly StreamPlan[],
  bodies: TaskBodies,
): GraphPlan[] {
  if (steps.length === 0) return [];
  const { settings } = vault;
  const { schedule, suspendAfterFailures, errorIntegration } = settings;
  const when = rootCondition(settings, steps, streams);
  const root = task(settings, ROOT_TASK, () => bodies.root(), {
    role: "root",
    comment: "Starts a run, and gives it its load time",
    schedule,
    when,
    config: bodies.config,
    suspendAfterFailures,
    errorIntegration,
  });
  const byTask = new Map(steps.map((step) => [step.task, step]));
  const staged = new Map(
    steps.flatMap(({ source }) => (source && hasStage(source) ? [[copyTask(source), source] as const] : [])),
  );
  const copies = [...staged.keys()].map((name) => ({ task: name, after: [] }));
  const finalizer = (finalize: string, shape?: GraphShape): TaskPlan => {
    const own = [...(shape?.edges.keys() ?? [])].flatMap((name) => byTask.get(name) ?? []);
    const isLast = finalize === ROOT_TASK;
    const alerts = isLast && settings.alerts.length > 0 ? ", and sends an alert for each new error" : "";
    return task(settings, finalize.replace(ROOT_TASK, FINALIZER_TASK), () => bodies.finalizer(own, isLast), {
      role: "finalizer",
      comment: `Logs the loaders that had nothing to do${alerts}`,
      finalize,
    });
  };
  const members = ({ root: first, edges, awaits }: GraphShape): TaskPlan[] =>
    inOrder([...edges].map(([name, after]) => ({ task: name, after }))).map(({ task: name, after }) => {
      const step = byTask.get(name);
      const source = staged.get(name);
      if (source) {
        const comment = `Copies the new files of ${source.name} from its stage`;
        const compute = settings.warehouses.satellites;
        return task(settings, name, () => bodies.copy(source, first), { role: "copy", comment, after, compute });
      }
      if (!step) return relay(settings, name, after, awaits.get(name));
      const compute = settings.warehouses[step.target.kind.workload];
      return task(settings, name, () => bodies.loader(step, first), {
        role: "loader",
        owner: step.target,
        step,
        after,
        compute,
      });
    });

  const afterCopies = steps.map(({ task: name, after, source }) => ({
    task: name,
    after: source?.stage ? [...after, copyTask(source)] : after,
  }));
  const whole = steps.length < MOST_TASKS ? shapeGraph(ROOT_TASK, [...copies, ...afterCopies]) : undefined;
  if (whole && whole.edges.size + 2 <= MOST_TASKS) {
    return [{ root: ROOT_TASK, tasks: [root, ...members(whole), finalizer(ROOT_TASK, whole)] }];
  }

  const parts = splitGraphs(ROOT_TASK, steps);
  const starts = parts.map((part) => part.root);
  const opening = members(shapeGraph(ROOT_TASK, [...copies, { task: RUNNER_TASK, after: [...staged.keys()] }]));
  const runner = task(settings, RUNNER_TASK, () => runGraphs(settings, starts), {
    role: "relay",
    comment: "Runs the graphs that hold the loaders, one after another",
    after: opening.pop()?.after,
    starts,
  });
  const subRoot = {
    role: "root",
    comment: `Run by ${RUNNER_TASK}`,
    suspendAfterFailures: 0,
    errorIntegration,
  } as const;
  return [
    { root: ROOT_TASK, tasks: [root, ...opening, runner, finalizer(ROOT_TASK)] },
    ...parts.map((part) => ({
      root: part.root,
      tasks: [task(settings, part.root, () => bodies.subRoot(), subRoot), ...members(part), finalizer(part.root, part)],
    })),
  ];
}

function relay(settings: Settings, name: string, after: readonly string[], awaits?: readonly string[]): TaskPlan {
  const comment = awaits
    ? "Stands for loaders of earlier graphs, and fails unless they succeeded"
    : "Passes a wait on, since a task has at most 100 predecessors and 100 children";
  return task(settings, name, () => (awaits ? awaitLoaders(settings, awaits) : PASS_ON), {
    role: "relay",
    comment,
    after,
    awaits,
  });
}

function task(
  settings: Settings,
  name: string,
  compileBody: () => string,
  details: Pick<TaskPlan, "role"> & Partial<Omit<TaskPlan, "body">>,
): TaskPlan {
  let body: string | undefined;
  return {
    name: inUtilities(settings, name),
    owner: "vault",
    after: [],
    compute: settings.warehouses.keys,
    timeoutMs: settings.timeoutMs,
    ...details,
    get body(): string {
      return (body ??= compileBody());
    },
  };
}
