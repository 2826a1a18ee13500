import * as pulumi from "@pulumi/pulumi";
import type { Role, Scope } from "../compiler/objects/outputs";
import type { Declaration } from "./declaration";
import type { FullNames, Names } from "./names";

/**
 * What all components have in common: their resources are made once the vault is complete and the account was read.
 * A full name is quoted, as in `"SHOP"."VAULT"."HUB_ORDER"`, and whatever uses one waits for that object.
 */
export abstract class VaultComponent extends pulumi.ComponentResource {
  /** The Snowflake resources directly under this component. */
  readonly resources: Promise<readonly pulumi.CustomResource[]>;
  readonly #created: pulumi.CustomResource[] = [];
  readonly #names: Names;

  protected constructor(
    type: string,
    name: string,
    opts: pulumi.ComponentResourceOptions | undefined,
    { ended, resources, names, waits }: Declaration,
  ) {
    // The arguments stay out of the state: a vault's `variables` may hold the whole environment.
    super(`datavault:index:${type}`, name, {}, opts);
    this.#names = names;
    this.resources = resources.then((all) => (all ? this.#created : []));
    waits.place(this, opts?.parent);
    this.registerOutputs(ended.then(() => names.summary(this.scope)));
  }

  /** The full name of each of its hubs, links, satellites, references, PITs and bridges, by the table's own name. */
  get tables(): pulumi.Output<FullNames> {
    return this.#names.all(this.scope, "tables");
  }

  /** The full name of each of its views, by the view's own name. */
  get views(): pulumi.Output<FullNames> {
    return this.#names.all(this.scope, "views");
  }

  /** The full name of each stream that it feeds or is fed by, by the stream's own name. */
  get streams(): pulumi.Output<FullNames> {
    return this.#names.all(this.scope, "streams");
  }

  /** The full name of each task that loads it or reads it, by the task's own name. */
  get tasks(): pulumi.Output<FullNames> {
    return this.#names.all(this.scope, "tasks");
  }

  /** @internal Makes the resource of one of its own steps. */
  create<Args>(
    Class: new (name: string, args: Args, opts: pulumi.CustomResourceOptions) => pulumi.CustomResource,
    name: string,
    args: Args,
    opts: pulumi.CustomResourceOptions,
  ): pulumi.CustomResource {
    const resource = new Class(name, args, { ...opts, parent: this });
    this.#created.push(resource);
    return resource;
  }

  protected abstract get scope(): Scope;

  protected nameOf(role: Role): pulumi.Output<string> {
    return this.#names.one(this.scope, role);
  }

  /** Makes `dependsOn` this component wait for its resources. Pulumi calls it before the constructor has ended. */
  protected override async initialize(): Promise<void> {
    await Promise.resolve();
    await this.resources;
  }
}
