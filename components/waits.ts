// To Pulumi, depending on a component is depending on everything under it, and nothing under a component starts before
// the component's own dependencies are done. A vault's resources are interleaved across its components, with the gate
// first and the tasks last, so `dependsOn` taken literally would often make a part wait for itself.
import * as pulumi from "@pulumi/pulumi";

type Options = pulumi.ComponentResourceOptions;
type Needs = pulumi.Output<pulumi.Resource[]>;

/** What a `LoadDag` was told to wait for. */
export interface DagWaits {
  /** The graph's root waits for these. */
  readonly all: Needs;
  /** Those that hold no part of the vault. What may read them waits too, such as a view on somebody else's table. */
  readonly outside: Needs;
}

/** Reads `dependsOn` for the components of one vault. */
export class Waits {
  private readonly parents = new Map<pulumi.Resource, pulumi.Resource | undefined>();
  private readonly awaited: unknown[] = [];

  place(component: pulumi.Resource, parent: pulumi.Resource | undefined): void {
    this.parents.set(component, parent);
  }

  /** Without the components that hold the one that waits: they would include it. */
  of(vault: pulumi.Resource, { dependsOn, parent }: Options): Needs | undefined {
    if (dependsOn === undefined) return undefined;
    this.awaited.push(...[dependsOn].flat());
    const holders = new Set([...this.upFrom(vault), ...this.upFrom(parent)].filter(isComponent));
    return pulumi.output(dependsOn).apply((given) => [given].flat().filter((each) => !holders.has(each)));
  }

  ofDag(vault: pulumi.Resource, options: Options): DagWaits | undefined {
    const all = this.of(vault, options);
    const inside = new Set([...this.parents].flat().filter(isComponent));
    return all && { all, outside: all.apply((resources) => resources.filter((each) => !inside.has(each))) };
  }

  /** Whether a part waits for something that may be no part of the vault, such as a source's table. */
  get reachOutside(): boolean {
    const parts = new Set<unknown>(this.parents.keys());
    return this.awaited.some((each) => !parts.has(each));
  }

  private upFrom(resource: pulumi.Resource | undefined): pulumi.Resource[] {
    return resource ? [resource, ...this.upFrom(this.parents.get(resource))] : [];
  }
}

const isComponent = (resource: unknown): resource is pulumi.Resource => pulumi.ComponentResource.isInstance(resource);

/**
 * A program that waits in a circle simply runs out of work, and Pulumi would take it for complete. This makes it fail,
 * unless `done` has settled by then.
 */
export function failIfStuck(done: Promise<unknown>, reason: string): void {
  const fail = (): never => {
    throw new pulumi.RunError(reason);
  };
  process.once("beforeExit", fail);
  const stop = (): unknown => process.off("beforeExit", fail);
  done.then(stop, stop);
}
