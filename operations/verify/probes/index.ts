import { BLOCK_PROBES } from "./blocks";
import { CLONE_PROBES } from "./clones";
import { POLICY_PROBES } from "./policies";
import type { Probe } from "./probe";
import { ROLE_PROBES } from "./roles";
import { SOURCE_PROBES } from "./sources";
import { SQL_PROBES } from "./sql";
import { TASK_PROBES } from "./tasks";

export const PROBES: readonly Probe[] = [
  ...SQL_PROBES,
  ...SOURCE_PROBES,
  ...BLOCK_PROBES,
  ...ROLE_PROBES,
  ...POLICY_PROBES,
  ...TASK_PROBES,
  ...CLONE_PROBES,
];
