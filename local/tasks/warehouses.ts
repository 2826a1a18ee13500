import { Access, accountObject } from "../account/access";
import type { Catalog } from "../account/catalog";
import type { Session } from "../account/extension";
import { WAREHOUSE } from "../account/objects";
import { warehouseSetting } from "../account/statements/warehouses";
import { type Task, taskError, type TaskDefinition } from "./task";
import { SECOND } from "./time";

const SERVERLESS_CONCURRENCY = 8;

function setting(catalog: Catalog, { warehouse }: Task, name: string): string | undefined {
  const found = warehouse === undefined ? undefined : catalog.get(WAREHOUSE, [warehouse]);
  return found && warehouseSetting(found, name);
}

export function concurrencyLevel(catalog: Catalog, task: Task): number {
  return Number(setting(catalog, task, "MAX_CONCURRENCY_LEVEL") ?? SERVERLESS_CONCURRENCY);
}

/** In milliseconds: the lower of the session's and the warehouse's. Zero means no limit. */
export function statementTimeout(session: Session, task: Task): number {
  const name = "STATEMENT_TIMEOUT_IN_SECONDS";
  const limits = [session.parameter(name), setting(session.account.catalog, task, name)];
  return Math.min(...limits.map((seconds) => Number(seconds) * SECOND || Infinity));
}

export function requireWarehouse(catalog: Catalog, { warehouse }: TaskDefinition): void {
  if (warehouse === undefined || catalog.get(WAREHOUSE, [warehouse])) return;
  throw taskError(`Nonexistent warehouse ${warehouse} was specified.`, "091083");
}

/** A task runs as its owner, whoever starts it. */
export function requireCompute(catalog: Catalog, task: Task): void {
  const owner = new Access(catalog, task.owner);
  const needed = task.warehouse === undefined ? ["EXECUTE TASK", "EXECUTE MANAGED TASK"] : ["EXECUTE TASK"];
  const missing = needed.find((privilege) => !owner.has(privilege, accountObject(catalog)));
  if (missing) throw taskError(`Cannot execute task, ${missing} privilege must be granted to owner role`, "091089");

  requireWarehouse(catalog, task);
  const warehouse = task.warehouse === undefined ? undefined : catalog.get(WAREHOUSE, [task.warehouse]);
  if (warehouse && !owner.has("USAGE", warehouse)) {
    throw taskError(
      "Cannot execute task, USAGE privilege on the task's warehouse must be granted to owner role",
      "091089",
    );
  }
}
