import { BLOCK_PROBES } from "./blocks";
import type { Probe } from "./probe";
import { SQL_PROBES } from "./sql";
import { TASK_PROBES } from "./tasks";

export const PROBES: readonly Probe[] = [...SQL_PROBES, ...BLOCK_PROBES, ...TASK_PROBES];
