import type { Stack as PulumiStack } from "@pulumi/pulumi/automation";
import { resourceTypes } from "../../local";

/** A resource as Pulumi's state holds it. */
export interface StoredResource {
  readonly urn: string;
  readonly type: string;
  readonly id?: string;
  readonly inputs?: Record<string, unknown>;
  readonly outputs?: Record<string, unknown>;
  readonly parent?: string;
  /** Read by the program, and not managed by it. */
  readonly external?: boolean;
  readonly pendingReplacement?: boolean;
}

interface State {
  resources?: StoredResource[];
  pending_operations?: { readonly type: string; readonly resource: StoredResource }[];
}

export async function storedResources(stack: PulumiStack): Promise<StoredResource[]> {
  return ((await stack.exportStack()).deployment as State | null)?.resources ?? [];
}

/**
 * Settles what an interrupted deployment left open. An object that was being created may exist, so it is entered in
 * the state as if it did: the next refresh then finds out. Any other operation is simply made again.
 */
export async function settlePendingOperations(stack: PulumiStack): Promise<void> {
  const exported = await stack.exportStack();
  const state = exported.deployment as State | null;
  if (!state?.pending_operations?.length) return;
  const resources = (state.resources ??= []);
  for (const { type, resource } of state.pending_operations) {
    const definition = (await resourceTypes()).get(resource.type);
    if (type !== "creating" || !definition?.autoNamed) continue;
    const entered = { ...resource, id: definition.id(resource.inputs ?? {}), outputs: resource.inputs };
    const known = resources.findIndex(({ urn }) => urn === resource.urn);
    if (known < 0) resources.push(entered);
    else if (resources[known]?.pendingReplacement)
      resources[known] = { ...resources[known], pendingReplacement: false };
  }
  state.pending_operations = [];
  await stack.importStack(exported);
}
