import { SqlError } from "../../syntax/connection";
import { DEFAULT_WAREHOUSE_SIZE, WAREHOUSE } from "./objects";
import type { LocalSession } from "./session";
import { ruleFor, TIMEOUTS } from "./settings";

const TIMEOUT = "STATEMENT_TIMEOUT_IN_SECONDS";
/** What a timeout of zero stands for. */
const LONGEST_TIMEOUT_SECONDS = 604_800;

/** How long a statement may run: the lower of its session's limit and its warehouse's. */
export function timeoutSeconds(session: LocalSession): number {
  const warehouse = session.account.catalog.get(WAREHOUSE, [session.warehouse ?? ""]);
  const limits = [
    session.parameter(TIMEOUT),
    warehouse && (warehouse.settings[TIMEOUT] ?? ruleFor(TIMEOUTS, TIMEOUT).default),
  ];
  return Math.min(...limits.map((seconds) => Number(seconds) || LONGEST_TIMEOUT_SECONDS));
}

/** Reading or writing rows takes a warehouse that runs, or that starts by itself. Gives its size. */
export function requireWarehouse(session: LocalSession): string {
  if (session.serverlessSize) return session.serverlessSize;
  const warehouse = session.warehouse === undefined ? undefined : session.find(WAREHOUSE, [session.warehouse]);
  const usable = warehouse && session.names.access.has("USAGE", warehouse);
  if (usable && (warehouse.settings.SUSPENDED !== "true" || warehouse.settings.AUTO_RESUME !== "false"))
    return warehouse.settings.WAREHOUSE_SIZE ?? DEFAULT_WAREHOUSE_SIZE;
  const message = usable
    ? `Warehouse '${session.warehouse}' is suspended, and does not resume by itself.`
    : "No active warehouse selected in the current session.  Select an active warehouse with the 'use warehouse' command.";
  throw new SqlError(message, "000606", "57P03");
}
