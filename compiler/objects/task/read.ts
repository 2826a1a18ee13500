import type { LiveObject } from "../../deployment/live";
import type { Traits } from "../../deployment/manifest";
import { allShown, type Inquiry } from "../../deployment/probes";
import { objectId, sql, text } from "../../sql";
import { lastName } from "../ddl";
import { listAll } from "../listings";
import type { Whereabouts } from "../object-type";
import { isManaged, sealedIn, type SealedRow } from "../seal";
import { settingsOf, unlessNull } from "../settings";
import { canonicalSize } from "../warehouse";
import { taskTraits } from "./definition";

interface TaskRow extends SealedRow {
  state: string;
  after?: string | string[];
  when?: string;
  schedule?: string;
  warehouse?: string;
  config?: string;
  comment?: string;
  relations?: string | Relations;
  overlaps?: string | boolean;
  errorIntegration?: string;
}

interface Relations {
  FinalizedRootTask?: string;
}

interface ParameterRow {
  task: string;
  key: string;
  value?: string;
}

export function* readTasks({ settings, schemas: existing }: Whereabouts): Inquiry<LiveObject[]> {
  const { database } = settings;
  const schemas = existing.filter((schema) => schema === settings.schemas.utilities);
  const tasks = yield* listAll<TaskRow>("TASKS", database, schemas, {
    ...sealedIn(sql`"definition"`),
    state: sql`"state"`,
    after: sql`"predecessors"`,
    when: sql`"condition"`,
    schedule: sql`"schedule"`,
    warehouse: sql`"warehouse"`,
    config: sql`"config"`,
    comment: sql`"comment"`,
    relations: sql`"task_relations"`,
    overlaps: sql`"allow_overlapping_execution"`,
    errorIntegration: sql`"error_integration"`,
  });
  const parts = tasks.filter(isManaged).map(({ schema, name }) => ({
    show: sql`SHOW PARAMETERS IN TASK ${objectId({ database, schema, name })}`,
    where: sql`"level" = 'TASK'`,
    fields: { task: text(name), key: sql`"key"`, value: sql`"value"` },
  }));
  const rows = yield* allShown<ParameterRow>("task-parameters", parts);
  const parameters = new Map<string, Traits>();
  for (const { task, key, value = "" } of rows) {
    parameters.set(task, {
      ...parameters.get(task),
      [key]: key.endsWith("WAREHOUSE_SIZE") ? canonicalSize(value) : value,
    });
  }
  return tasks.map((task) => liveTask(task, parameters.get(task.name)));
}

function liveTask(row: TaskRow, parameters: Traits | undefined): LiveObject {
  const { schema, name, comment, state, relations = {} } = row;
  const listed = typeof row.after === "string" ? (JSON.parse(row.after || "[]") as string[]) : (row.after ?? []);
  const after = listed.map(lastName);
  const traits = taskTraits({ ...row, body: row.digest, after });
  const related = typeof relations === "string" ? (JSON.parse(relations || "{}") as Relations) : relations;
  const settings = settingsOf({
    ...parameters,
    ERROR_INTEGRATION: unlessNull(row.errorIntegration)?.replace(/^"(.*)"$/, "$1"),
    FINALIZE: lastName(related.FinalizedRootTask ?? ""),
    ALLOW_OVERLAPPING_EXECUTION: String(String(row.overlaps) === "true"),
  });
  const started = state.toLowerCase() === "started";
  return { kind: "task", schema, name, ours: isManaged(row), traits, settings, comment, after, started };
}
