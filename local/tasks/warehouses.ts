import { Access, accountObject } from "../account/access";
import type { Catalog } from "../account/catalog";
import { type Configurable, WAREHOUSE } from "../account/objects";
import { warehouseSetting } from "../account/statements/warehouses";
import { type Task, taskError, type TaskDefinition } from "./task";

const SERVERLESS_CONCURRENCY = 8;

export function concurrencyLevel(catalog: Catalog, task: Task): number {
  const warehouse = warehouseOf(catalog, task);
  return warehouse ? Number(warehouseSetting(warehouse, "MAX_CONCURRENCY_LEVEL")) : SERVERLESS_CONCURRENCY;
}

function warehouseOf(catalog: Catalog, { warehouse }: TaskDefinition): Configurable | undefined {
  return warehouse === undefined ? undefined : catalog.get(WAREHOUSE, [warehouse]);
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
  const warehouse = warehouseOf(catalog, task);
  if (warehouse && !owner.has("USAGE", warehouse)) {
    throw taskError(
      "Cannot execute task, USAGE privilege on the task's warehouse must be granted to owner role",
      "091089",
    );
  }
}
