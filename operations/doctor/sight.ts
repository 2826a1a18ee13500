import { ask, inspect } from "../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../compiler/deployment/live";
import { guardSight } from "../../compiler/deployment/sight";
import { tableLabel } from "../../compiler/model/identifiers";
import type { Plan } from "../../compiler/plan";
import { isOwnPolicy } from "../../compiler/privacy/policies";
import { objectId } from "../../compiler/sql";
import type { ObjectName } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { ifReadable } from "../audit/check";
import { hasClearSight } from "../privacy/sight";
import { type Check, failed, ok, warning } from "./check";

const NAME = "Clear sight";

/** Whether the role's loaders would read values and rows as they are. */
export async function checkSight(connection: Connection, plan: Plan): Promise<Check[]> {
  // What bars the look at the vault has checks of its own.
  const live = await ask(connection, inspect(plan)).catch(() => NOTHING_DEPLOYED);
  const findings = await ask(connection, guardSight(plan, live));
  const checks = findings.map(({ object, reason, severity }) =>
    severity === "refusal"
      ? failed(NAME, `${object}: ${reason}`)
      : warning(NAME, `${object}: ${reason}`, "Ask the policy's owner."),
  );
  if ((await ifReadable(hasClearSight(connection, plan))) === false) {
    const fix =
      "Sign in with the role that first deployed the vault, and let it through each policy that the model names in `mask`.";
    checks.push(failed(NAME, "The vault's own masks hold for this role, so its loads are stopped.", fix));
  }
  for (const policy of foreignMasks(plan)) {
    if (await ifReadable(connection.execute(`DESCRIBE MASKING POLICY ${objectId(policy)}`))) continue;
    const fix = `Create it, or: GRANT APPLY ON MASKING POLICY ${objectId(policy)} to this role.`;
    checks.push(failed(NAME, `The policy ${tableLabel(policy)} does not exist, or this role may not apply it.`, fix));
  }
  return checks.length > 0 ? checks : [ok(NAME, "No policy was found that hides anything from the loaders")];
}

function foreignMasks({ vault }: Plan): ObjectName[] {
  const masks = (vault.personal ?? []).flatMap(({ mask }) => (mask && !isOwnPolicy(vault.settings, mask) ? mask : []));
  return [...new Map(masks.map((mask) => [tableLabel(mask), mask])).values()];
}
