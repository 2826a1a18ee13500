import * as pulumi from "@pulumi/pulumi";

/** What all components have in common: their resources are made once the vault is whole and the account was read. */
export abstract class VaultComponent extends pulumi.ComponentResource {
  /** The Snowflake resources directly under this component. */
  readonly resources: Promise<readonly pulumi.CustomResource[]>;

  protected constructor(
    type: string,
    name: string,
    opts: pulumi.ComponentResourceOptions | undefined,
    made: Promise<ReadonlyMap<VaultComponent, readonly pulumi.CustomResource[]>>,
  ) {
    // The arguments stay out of the state: a vault's `variables` may hold the whole environment.
    super(`datavault:index:${type}`, name, {}, opts);
    this.resources = made.then((resources) => resources.get(this) ?? []);
    this.registerOutputs({});
  }

  /** Makes `dependsOn` this component wait for its resources. Pulumi calls it before the constructor has ended. */
  protected override async initialize(): Promise<void> {
    await Promise.resolve();
    await this.resources;
  }
}
