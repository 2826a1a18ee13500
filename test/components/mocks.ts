import * as pulumi from "@pulumi/pulumi";
// @ts-expect-error Pulumi leaves this out of its declarations.
import { waitForRPCs } from "@pulumi/pulumi/runtime/settings";
import { DataVault, VaultHub, VaultSatellite, VaultSource, type SettingsArgs } from "../../components";
import { withoutStackTraces } from "../support/stack-traces";

export interface Registered {
  readonly type: string;
  readonly name: string;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- each test knows its resource's inputs
  readonly inputs: Record<string, any>;
  readonly parent: string;
  /** By logical name. */
  readonly dependsOn: readonly string[];
}

interface Request {
  getType(): string;
  getName(): string;
  getParent(): string;
  getDependenciesList(): string[];
  getObject(): { toJavaScript(): Record<string, unknown> };
}

const nameIn = (urn: string) => urn.split("::").at(-1)!;

/** Runs a program against an empty account, and gives all that it registered, also if it throws. */
export async function register(program: () => unknown, preview = false): Promise<Registered[] & { error?: Error }> {
  const state = ({ inputs }: pulumi.runtime.MockResourceArgs) => ({ id: "id", state: inputs });
  await pulumi.runtime.setMocks({ newResource: state, call: () => ({}) }, "project", "stack", preview);
  const monitor = pulumi.runtime.getMonitor() as unknown as {
    registerResource(request: Request, done: unknown): unknown;
  };
  const registerResource = monitor.registerResource.bind(monitor);
  const registered: Registered[] & { error?: Error } = [];
  monitor.registerResource = (request, done) => {
    registered.push({
      type: request.getType(),
      name: request.getName(),
      inputs: request.getObject().toJavaScript(),
      parent: nameIn(request.getParent()),
      dependsOn: request.getDependenciesList().map(nameIn),
    });
    return registerResource(request, done);
  };
  await withoutStackTraces(async () => {
    try {
      program();
    } catch (error) {
      registered.error = error as Error;
    }
    await waitForRPCs();
  });
  return registered;
}

export const ofType = (resources: readonly Registered[], kind: string) =>
  resources.filter(({ type }) => type.endsWith(`:${kind}`));

/** A resource that is no part of a vault. */
export class Outside extends pulumi.CustomResource {
  constructor(name: string, inputs: pulumi.Inputs = {}, opts?: pulumi.CustomResourceOptions) {
    super("test:index:Outside", name, inputs, opts);
  }
}

/** A source, a hub and a satellite, without their `LoadDag`. */
export function smallVault(settings: Partial<SettingsArgs> = {}, opts?: pulumi.ComponentResourceOptions) {
  const vault = new DataVault("shop", { vault: { database: "SHOP" }, settings }, opts);
  const crm = new VaultSource("crm", {
    vault,
    appliedAt: "seen",
    columns: { no: "varchar", name: "varchar", seen: "date" },
  });
  const customer = new VaultHub("customer", { keys: ["no"], sources: [{ source: crm, keys: ["no"] }] });
  const profile = new VaultSatellite("profile", { hub: customer, source: crm, attributes: ["name"] });
  return { vault, crm, customer, profile };
}
