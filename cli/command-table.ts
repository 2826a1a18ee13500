import type { CommandSpec } from "./command";

const MODEL: readonly CommandSpec[] = [];

const DEPLOY: readonly CommandSpec[] = [];

const LOAD: readonly CommandSpec[] = [];

const INSPECT: readonly CommandSpec[] = [];

const SET_UP: readonly CommandSpec[] = [];

/** Every command, under the heading that `dv --help` gives it. */
export const COMMANDS: Readonly<Record<string, readonly CommandSpec[]>> = {
  Model: MODEL,
  Deploy: DEPLOY,
  Load: LOAD,
  Inspect: INSPECT,
  "Set up": SET_UP,
};
