import { BLOCK_PROBES } from "./blocks";
import type { Probe } from "./probe";
import { ROLE_PROBES } from "./roles";
import { SQL_PROBES } from "./sql";
import { TASK_PROBES } from "./tasks";

export const PROBES: readonly Probe[] = [...SQL_PROBES, ...BLOCK_PROBES, ...ROLE_PROBES, ...TASK_PROBES];
