// Tenants share an account, so two that gave an object the same name would take it from each other.
import { ModelError } from "../../compiler/model/problems";
import type { Settings } from "../../compiler/settings";
import { OperationError } from "../../operations/errors";
import { QUIET } from "../../operations/reporter";
import { StackContext } from "../../operations/stack/context";
import type { Tenant } from "../../operations/stack/tenants";
import type { Context } from "../context";

const MOST_SHOWN = 10;

/** Everything that a vault makes is in one of these, or is one of these. */
function ownedNames({ database, schemas, warehouses, roles }: Settings): Set<string> {
  const roleNames = [roles.reader, roles.loader, ...roles.readers.map(({ name }) => name)];
  return new Set([
    ...Object.values(schemas).map((schema) => `schema ${database}.${schema}`),
    ...Object.values(warehouses).flatMap((compute) => (compute.kind === "managed" ? `warehouse ${compute.name}` : [])),
    ...roleNames.flatMap((role) => (role ? `role ${role}` : [])),
  ]);
}

export async function refuseSharedNames({ flags }: Context, tenants: readonly Tenant[]): Promise<void> {
  const owners = new Map<string, string>();
  const clashes = new Map<string, string>();
  for (const { name } of tenants) {
    const context = new StackContext({ ...flags, stack: `${flags.stack}.${name}` }, QUIET);
    // A tenant whose model has errors deploys nothing, and reports them in its turn.
    const vault = await context.vault().catch((error: unknown) => {
      if (!(error instanceof ModelError)) throw error;
    });
    for (const object of vault ? ownedNames(vault.settings) : []) {
      const owner = owners.get(object);
      if (owner === undefined) owners.set(object, name);
      else if (!clashes.has(name)) clashes.set(name, `  ${owner} and ${name} would share the ${object}.`);
    }
  }
  if (clashes.size === 0) return;
  throw new OperationError(
    [
      "No two tenants may share an object:",
      ...[...clashes.values()].slice(0, MOST_SHOWN),
      'Put ${TENANT} into those names, as in `database: "SHOP_${TENANT}"`.',
    ].join("\n"),
  );
}
