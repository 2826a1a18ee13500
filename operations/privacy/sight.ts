import type { Plan } from "../../compiler/plan";
import { CLEAR_SIGHT, seesClear } from "../../compiler/privacy/clear-sight";
import type { Connection } from "../../syntax/connection";
import { isMissing, OperationError } from "../errors";

/** Whether this session reads personal values as they are. */
export async function hasClearSight(connection: Connection, plan: Plan): Promise<boolean> {
  const condition = seesClear(plan);
  return !condition || (await connection.execute(`SELECT 1 WHERE ${condition}`)).rows.length > 0;
}

/** For whatever copies or counts personal values. */
export async function requireClearSight(connection: Connection, plan: Plan): Promise<void> {
  if (
    await hasClearSight(connection, plan).catch((error: unknown) => (isMissing(error) ? false : Promise.reject(error)))
  )
    return;
  throw new OperationError(
    `This role cannot show by ${CLEAR_SIGHT} that it reads personal values, and would take masks for values. ` +
      "Use the role that deployed the vault, once dv up has nothing to change.",
  );
}
