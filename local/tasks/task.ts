import { SqlError } from "../../syntax/connection";
import type { CatalogObject, ObjectKind, Path } from "../account/catalog";

export type OverlapPolicy = "NO_OVERLAP" | "ALLOW_CHILD_OVERLAP" | "ALLOW_ALL_OVERLAP";

/** What CREATE TASK says about a task. */
export interface TaskDefinition {
  readonly body: string;
  readonly when?: string;
  /** Unqualified, since a graph lies within one schema. */
  readonly after: readonly string[];
  readonly finalize?: string;
  readonly warehouse?: string;
  readonly schedule?: string;
  readonly config?: string;
  readonly overlapPolicy?: OverlapPolicy;
  readonly errorIntegration?: string;
  readonly successIntegration?: string;
  readonly targetCompletionInterval?: string;
  /** Only those that were set on the task. */
  readonly parameters: Readonly<Record<string, string>>;
}

export interface Task extends CatalogObject, TaskDefinition {
  readonly kind: "TASK";
  readonly uuid: string;
  /** Counts the changes to its definition. */
  readonly revision: number;
  /** Absent while it is suspended. */
  readonly resumedOn?: number;
  readonly lastSuspended?: { readonly on: number; readonly reason: SuspendReason };
  /** On a root: the form of the graph when it was last resumed or executed. */
  readonly committed?: { readonly version: number; readonly fingerprint: string; readonly on: number };
  /** On a root: how many runs in a row have failed. */
  readonly failures?: number;
}

export type SuspendReason =
  "USER_SUSPENDED" | "SUSPENDED_DUE_TO_ERRORS" | "CHILD_BECAME_ROOT" | "FINALIZER_BECAME_ROOT";

export const TASK: ObjectKind<Task> = { name: "TASK", depth: 3 };

export function isRoot(task: TaskDefinition): boolean {
  return task.after.length === 0 && task.finalize === undefined;
}

export function isStarted(task: Task): boolean {
  return task.resumedOn !== undefined;
}

export function suspended(task: Task, on: number, reason: SuspendReason): Task {
  return isStarted(task) ? { ...task, resumedOn: undefined, lastSuspended: { on, reason } } : task;
}

export function siblingPath({ path }: Task, name: string): Path {
  return [...path.slice(0, 2), name];
}

/** 091400 stands for the task errors whose own code Snowflake does not document. */
export function taskError(message: string, code = "091400"): SqlError {
  return new SqlError(message, code, "22000");
}
