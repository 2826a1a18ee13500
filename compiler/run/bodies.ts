import { LOAD_LOG, type RunOptions } from "../bookkeeping";
import type { Context } from "../context";
import type { TaskBodies } from "../graph/graphs";
import { Load } from "../loaders/load";
import { inUtilities, inVault, ofTask } from "../names";
import type { GraphPlan, LoadStep, ProcedurePlan, StreamPlan } from "../plan";
import { rootErasure } from "../privacy/in-run";
import { snapshotLoader } from "../snapshots/loader";
import { restingSnapshots } from "../snapshots/timers";
import { copyBody, type StagedSource } from "../sources/copy-task";
import { finalizerBody } from "./finalizer";
import { rulesBlock, sharedProcedures } from "./procedures";
import { rootBody, subRootBody } from "./root";
import { releaseCorrected } from "../rebuild/undo/withheld";

/** The SQL of a vault's tasks and of their procedures. Each is compiled when it is first read. */
export class Bodies implements TaskBodies {
  readonly config: string;
  private readonly loads = new Map<LoadStep, Load>();

  constructor(
    private readonly context: Context,
    private readonly steps: readonly LoadStep[],
    private readonly streams: readonly StreamPlan[],
  ) {
    const { ticket = "", user = "" } = context.settings;
    const unset = { group: "", source: "", input: "", tables: "", recordSource: "" };
    const defaults: RunOptions = { ...unset, ticket, user, request: "" };
    // The provider puts this text between $$, so it must hold no dollar sign.
    this.config = JSON.stringify(defaults).replaceAll("$", "\\u0024");
  }

  root(): string {
    return rootBody(
      this.context.settings,
      this.streams,
      restingSnapshots(this.context),
      rootErasure(this.context),
      releaseCorrected(this.context.vault),
    );
  }

  subRoot(): string {
    return subRootBody(this.context.settings, restingSnapshots(this.context), rootErasure(this.context));
  }

  finalizer(own: readonly LoadStep[], isLast: boolean): string {
    return finalizerBody(this.context, own, isLast ? this.steps : undefined);
  }

  loader(step: LoadStep, root: string): string {
    if (!step.source) return snapshotLoader(this.context, step, root);
    const load = new Load(this.context, step, root);
    this.loads.set(step, load);
    return step.target.kind.loader(load, step.target);
  }

  copy(source: StagedSource, root: string): string {
    return copyBody(this.context, source, root);
  }

  procedures(graphs: readonly GraphPlan[]): ProcedurePlan[] {
    if (graphs.length === 0) return [];
    const { context, loads } = this;
    const { settings } = context;
    const tasks = graphs.flatMap((graph) => graph.tasks);
    const own = tasks.flatMap((task): ProcedurePlan[] => {
      const { step } = task;
      if (!step || !("source" in step.target) || !step.target.kind.hasTimeline) return [];
      let query: string | undefined;
      const plan = {
        name: ofTask(settings, "RULES", step.task),
        owner: step.target,
        comment: `The load rules of ${step.target.table}, for keys with several versions, a late row or a correction`,
        madeWith: inVault(settings, step.target.table),
        get query(): string {
          // Compiling the task's body is what gives its procedure.
          return (query ??= task.body && rulesBlock(loads.get(step)?.procedure?.()));
        },
      };
      return [plan];
    });
    return [...sharedProcedures(context.vault, inUtilities(settings, LOAD_LOG)), ...own];
  }
}
