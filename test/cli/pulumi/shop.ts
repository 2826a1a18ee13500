import type { Change } from "../../../cli/pulumi/changes";
import type { Folder } from "../../support/dv";

export const SHOP = `
vault: {name: shop, database: "SHOP_\${TENANT:-DEV}", mode: "\${MODE:-standard}"}
sources:
  crm: {appliedAt: at, columns: {id: varchar, name: varchar, at: date}}
hubs:
  customer: {keys: [id], sources: {crm: [id]}}
satellites:
  profile: {hub: customer, source: crm, attributes: [name]}
`;

export const landing = (id: string): string => `INSERT INTO LANDING.CRM VALUES ('${id}', 'Ann', '2026-01-01')`;

export const CUSTOMERS = "SELECT id FROM HUB_CUSTOMER JOIN VC_SAT_PROFILE USING (dv_hashkey_hub_customer) ORDER BY id";

/** Runs the built command, which must end with the status, and gives each change as `action object`. */
export async function changesOf(folder: Folder, args: string[], status = 0): Promise<string[]> {
  const outcome = await folder.spawn([...args, "--json"]);
  if (outcome.status !== status)
    throw new Error(`dv exited with ${outcome.status}:\n${outcome.stdout}${outcome.stderr}`);
  return JSON.parse(outcome.stdout).changes.map(({ action, object }: Change) => `${action} ${object}`);
}
