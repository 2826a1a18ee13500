import type { Context } from "../context";
import type { Satellite, SatelliteKind } from "../vault";
import { effectivityLoader } from "../kinds/effectivity/loader";
import { eventsLoader } from "./events";
import { hubLoader, linkLoader } from "./keys";
import { Load, type SourceStep } from "./load";
import { lookupLoader } from "../kinds/reference/loader";
import { setsLoader } from "../kinds/multi-active/loader";
import { statusLoader } from "../kinds/status";
import { referenceLoader, versionsLoader } from "./versions";

const SATELLITE_LOADERS: Readonly<Record<SatelliteKind, (load: Load, satellite: Satellite) => string>> = {
  standard: versionsLoader,
  dependentChild: versionsLoader,
  multiActive: setsLoader,
  nonHistorized: eventsLoader,
  recordTracking: eventsLoader,
  status: statusLoader,
  effectivity: effectivityLoader,
};

/** The body of the task that loads one table from one source. */
export function sourceLoader(context: Context, step: SourceStep): string {
  const load = new Load(context, step);
  switch (step.type) {
    case "hub":
      return hubLoader(load, step.target, step.feed);
    case "link":
      return linkLoader(load, step.target, step.feed);
    case "satellite":
      return SATELLITE_LOADERS[step.target.kind](load, step.target);
    case "reference":
      return step.target.history ? referenceLoader(load, step.target) : lookupLoader(load, step.target);
  }
}
