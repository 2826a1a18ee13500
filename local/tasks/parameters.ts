import { oneOf, ruleFor, SESSION_PARAMETERS, type Setting, type SettingRules, text, whole } from "../account/settings";
import type { TaskDefinition } from "./task";
import { DAY } from "../account/time";

const size = (fallback: string): Setting => ({
  ...text(fallback),
  read: (value) => /^(X-?SMALL|SMALL|MEDIUM|LARGE|(X|XX|X2|2X)-?LARGE)$/i.exec(value)?.[0],
});

const ROOT_ONLY: SettingRules = {
  SUSPEND_TASK_AFTER_NUM_FAILURES: whole(10, 0),
  TASK_AUTO_RETRY_ATTEMPTS: whole(0, 0, 30),
};

export const TASK_PARAMETERS: SettingRules = {
  ...SESSION_PARAMETERS,
  ...ROOT_ONLY,
  USER_TASK_TIMEOUT_MS: whole(3_600_000, 0, 7 * DAY),
  USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS: whole(30, 10, 604_800),
  USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE: size("Medium"),
  SERVERLESS_TASK_MIN_STATEMENT_SIZE: size("XSMALL"),
  SERVERLESS_TASK_MAX_STATEMENT_SIZE: size("X2LARGE"),
  LOG_LEVEL: oneOf("OFF", "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"),
};

export function taskParameter({ parameters }: TaskDefinition, name: string): string {
  return parameters[name] ?? ruleFor(TASK_PARAMETERS, name).default;
}

export function numberParameter(task: TaskDefinition, name: string): number {
  return Number(taskParameter(task, name));
}

export function rootOnlyParameters({ parameters }: TaskDefinition): string[] {
  return Object.keys(parameters).filter((name) => name in ROOT_ONLY);
}

export function sessionParameters({ parameters }: TaskDefinition): Record<string, string> {
  return Object.fromEntries(Object.entries(parameters).filter(([name]) => name in SESSION_PARAMETERS));
}
