// Whether a vault can be cloned just now.
import { compile } from "../../compiler/compile";
import { ask, assess, inspect, type Live } from "../../compiler/deployment";
import type { Place } from "../../compiler/deployment/manifest";
import { readStoredVault } from "../../compiler/deployment/stored-model";
import { guardUnreadRows } from "../../compiler/deployment/unread-rows";
import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import { OperationError } from "../errors";
import { listNames } from "../format";

export const unsettled = (database: string): OperationError =>
  new OperationError(
    `A deployment of ${database} is under way or did not finish, so it cannot be cloned. Wait for it, or run dv up there.`,
  );

/** Gives the plan that is deployed there. It only reads. */
export async function requireCloneable(connection: Connection, place: Place): Promise<Plan> {
  const { database, schemas } = place;
  const stored = await readStoredVault(connection, place);
  if (!stored) {
    throw new OperationError(
      `No vault is deployed in ${database}.${schemas.utilities} of this stack's account, or this role cannot see it. ` +
        "A clone is made within one account, by the original's role or by one that has been granted it.",
    );
  }
  if (!stored.isWhole || stored.copiedFrom !== undefined) {
    const cause = stored.isWhole ? `is itself a copy of ${stored.copiedFrom}` : "was deployed by an earlier version";
    throw new OperationError(`${database} ${cause}. Run dv up there once, and then clone it.`);
  }
  const plan = compile(stored.vault());
  const live = await ask(connection, inspect(plan));
  if (!isSettled(live.gate?.state)) throw unsettled(database);
  const streams = live.gate?.state === "open" ? await streamsWithRowsOfTheirOwn(connection, plan, live) : [];
  if (streams.length > 0) {
    throw new OperationError(
      `A clone does not get what streams hold, and reads their tables instead. But unread rows in ${listNames(streams)} ` +
        `have left their table, or correct a set or an extract in it. Let them load in ${database} with dv run, and clone again.`,
    );
  }
  return plan;
}

export const isSettled = (gateState: string | null | undefined): boolean =>
  gateState === "open" || gateState === "destroyed";

/** A clone loses every stream, so this asks what a deployment that had none would be refused for. */
async function streamsWithRowsOfTheirOwn(connection: Connection, plan: Plan, live: Live): Promise<string[]> {
  const deployment = assess(plan, live);
  const withoutStreams = { ...deployment, objects: { ...deployment.objects, streams: [] } };
  const findings = await ask(connection, guardUnreadRows(withoutStreams, live));
  return [...new Set(findings.flatMap(({ severity, object }) => (severity === "refusal" ? object : [])))];
}
