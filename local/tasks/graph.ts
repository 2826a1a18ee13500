import { createHash } from "node:crypto";
import { type Catalog, nameOf } from "../account/catalog";
import { displayName } from "../account/errors";
import { isRoot, isStarted, siblingPath, TASK, type Task, taskError } from "./task";

const MOST_TASKS = 1000;

/** A task and all that comes after it, as they were when the graph was read. */
export class Graph {
  /** By name, the root first. */
  readonly members = new Map<string, Task>();
  readonly finalizer: Task | undefined;
  private readonly children = new Map<string, Task[]>();

  constructor(
    catalog: Catalog,
    readonly root: Task,
  ) {
    const tasks = catalog.list(TASK, root.path.slice(0, 2)).sort((left, right) => left.id - right.id);
    for (const task of tasks) {
      for (const name of task.after) {
        const siblings = this.children.get(name) ?? [];
        siblings.push(task);
        this.children.set(name, siblings);
      }
    }
    this.members.set(nameOf(root), root);
    for (const member of this.members.values()) {
      for (const child of this.childrenOf(member)) {
        if (!this.members.has(nameOf(child))) this.members.set(nameOf(child), child);
      }
    }
    this.finalizer = tasks.find((task) => task.finalize === nameOf(root));
    if (this.finalizer) this.members.set(nameOf(this.finalizer), this.finalizer);
  }

  childrenOf(task: Task): readonly Task[] {
    return this.children.get(nameOf(task)) ?? [];
  }

  /** The predecessors that a task waits for: suspended ones are left out. */
  predecessorsOf(task: Task): Task[] {
    const predecessors = task.after.flatMap((name) => this.members.get(name) ?? []);
    return predecessors.filter((predecessor) => predecessor === this.root || isStarted(predecessor));
  }

  /** Changes when a member is added, removed, replaced or altered, and not when one is resumed or suspended. */
  get fingerprint(): string {
    const revisions = [...this.members.values()].map(({ id, revision }) => `${id}.${revision}`);
    return createHash("sha1").update(revisions.join()).digest("hex");
  }

  /** DDL accepts any shape. It is resuming and executing that refuse a bad one. */
  check(): void {
    if (this.members.size > MOST_TASKS) {
      throw taskError(`The graph of ${displayName(this.root.path)} has more than ${MOST_TASKS} tasks.`);
    }
    const tasks = [...this.members.values()];
    if (tasks.some(({ after }) => after.some((name) => !this.members.has(name)))) {
      throw taskError("The graph has more than one root task (one without predecessors).");
    }
    const waiting = new Map(tasks.map((task) => [task, task.after.length]));
    const ordered = tasks.filter(({ after }) => after.length === 0);
    for (const task of ordered) {
      for (const child of this.childrenOf(task)) {
        waiting.set(child, (waiting.get(child) ?? 0) - 1);
        if (waiting.get(child) === 0) ordered.push(child);
      }
    }
    const stuck = tasks.find((task) => waiting.get(task) !== 0);
    if (stuck) throw taskError(`Graph has at least one cycle containing task ${displayName(stuck.path)}.`);
  }
}

/** Fails while a root above the task, or the task itself as a root, is started. */
export function requireSuspendedRoot(catalog: Catalog, task: Task): void {
  const above = new Set([task]);
  for (const member of above) {
    if (isRoot(member) && isStarted(member)) {
      const root = displayName(member.path);
      throw taskError(`Unable to update graph with root task ${root} since that root task is not suspended.`, "091421");
    }
    for (const name of member.finalize === undefined ? member.after : [member.finalize]) {
      const parent = catalog.get(TASK, siblingPath(member, name));
      if (parent) above.add(parent);
    }
  }
}

/** The tasks that name this one in AFTER or FINALIZE. */
export function dependentsOf(catalog: Catalog, task: Task): Task[] {
  const name = nameOf(task);
  return catalog
    .list(TASK, task.path.slice(0, 2))
    .filter(({ after, finalize }) => finalize === name || after.includes(name));
}
