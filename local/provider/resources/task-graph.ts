import { type Client, quietly, type Row } from "../client";
import { canonical, parseName } from "../names";

interface Relations {
  readonly Predecessors?: readonly string[];
  readonly FinalizedRootTask?: string;
}

export function relationsOf(task: Row): { afters: string[]; finalize?: string } {
  const { Predecessors = [], FinalizedRootTask } = JSON.parse(task.task_relations ?? "{}") as Relations;
  return { afters: Predecessors.map(canonical), finalize: FinalizedRootTask && canonical(FinalizedRootTask) };
}

async function showTask(client: Client, name: string): Promise<Row> {
  const row = await client.show("TASKS", parseName(name));
  if (!row) throw new Error(`task ${name}: object does not exist`);
  return row;
}

/**
 * The roots that one operation has suspended. Like the real provider it takes no lock: another operation may find a
 * root suspended, and then have it resumed under its feet.
 */
export class SuspendedRoots {
  private readonly names: string[] = [];

  constructor(
    private readonly client: Client,
    /** The task being changed, which is never resumed from here. */
    private readonly own: string,
  ) {}

  /** Walks up from a task, one `SHOW` for each ancestor, and suspends each root that is started. */
  async suspendAbove(start: string): Promise<void> {
    const queue = new Set([canonical(start)]);
    for (const name of queue) {
      const task = await showTask(this.client, name);
      const { afters, finalize } = relationsOf(task);
      for (const parent of finalize ? [finalize] : afters) queue.add(parent);
      if (afters.length > 0 || finalize || task.state !== "started") continue;
      await this.client.run("ALTER TASK", name, "SUSPEND");
      if (name !== this.own) this.names.push(name);
    }
  }

  async resume(): Promise<void> {
    for (const name of this.names) await quietly(this.client.run("ALTER TASK", name, "RESUME"));
  }
}
