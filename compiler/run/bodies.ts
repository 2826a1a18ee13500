import type { RunOptions } from "../bookkeeping";
import type { Context } from "../context";
import type { TaskBodies } from "../graph/graphs";
import { sourceLoader } from "../loaders";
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
    loader: (step) => {
      if (!step.source) throw new Error("PITs and bridges are not built.");
      return sourceLoader(context, step);
    },
  };
}
