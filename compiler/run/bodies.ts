import type { RunOptions } from "../bookkeeping";
import type { Context } from "../context";
import type { TaskBodies } from "../graph/graphs";
import { Load } from "../loaders/load";
import { snapshotLoader } from "../snapshots/loader";
import { finalizerBody } from "./finalizer";
import { rootBody, subRootBody } from "./root";

export function taskBodies(context: Context, hasStreams: boolean): TaskBodies {
  const { settings } = context;
  const { ticket = "", user = "" } = settings;
  const defaults: RunOptions = {
    group: "",
    source: "",
    input: "",
    tables: "",
    recordSource: "",
    ticket,
    user,
    request: "",
  };
  return {
    // The provider puts this text between $$, so it must hold no dollar sign.
    config: JSON.stringify(defaults).replaceAll("$", "\\u0024"),
    root: () => rootBody(settings, hasStreams),
    subRoot: () => subRootBody(settings),
    finalizer: () => finalizerBody(settings),
    loader: (step) =>
      step.source ? step.target.kind.loader(new Load(context, step), step.target) : snapshotLoader(context, step),
  };
}
