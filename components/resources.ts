// The resources of a vault, in the order that makes a deployment safe:
//
//   foundation -> adoption -> gate -> tables, views, streams -> root -> second gate -> tasks -> activation -> teardown
//
// Each resource lists only what it needs directly, and the gate: Pulumi orders deletions by direct dependencies, and
// the replaced gate, whose revert resumes the graph, must go last.
import * as pulumi from "@pulumi/pulumi";
import { Execute } from "@pulumi/snowflake";
import type { Deployment } from "../compiler/deployment";
import { KEEP } from "../compiler/deployment/blocks";
import { createRole, rolesOf } from "../compiler/deployment/grants";
import { providerResources } from "../compiler/deployment/provider";
import type { ManagedObject } from "../compiler/objects";
import * as steps from "../compiler/deployment/step-sql";
import type { Owner } from "../compiler/plan";
import type { ObjectName } from "../compiler/vault";
import type { Built, Declaration, Whole } from "./declaration";
import * as inputs from "./objects";
import type { VaultComponent } from "./vault-component";

type Needs = readonly pulumi.Resource[];

/** Where a resource stands in the stack. */
interface Site extends pulumi.CustomResourceOptions {
  readonly name: string;
  readonly parent: VaultComponent;
  readonly needs: Needs;
  /** What the program adds to `needs`. */
  readonly waits?: pulumi.Output<pulumi.Resource[]>;
}

export function createResources(
  declaration: Declaration,
  whole: Whole,
  deployment: Deployment,
  toInput: inputs.ToInput,
): Built {
  return new Builder(declaration, whole.dag, whole.waits, deployment, toInput).build(whole.draft.outputs);
}

class Builder {
  private readonly made = new Map<VaultComponent, pulumi.CustomResource[]>();
  private readonly byName = new Map<string, pulumi.Resource>();
  private readonly vault: VaultComponent;
  private readonly resourceOf: ReturnType<typeof providerResources>;

  constructor(
    private readonly declaration: Declaration,
    private readonly dag: VaultComponent,
    private readonly waits: Whole["waits"],
    private readonly deployment: Deployment,
    private readonly toInput: inputs.ToInput,
  ) {
    this.vault = declaration.component;
    this.resourceOf = providerResources(deployment);
  }

  build(outputs: readonly pulumi.Input<string>[]): Built {
    const { deployment, dag, vault, toInput } = this;
    const foundation = this.add(
      Execute,
      { name: "foundation", parent: vault, needs: [], deleteBeforeReplace: true },
      {
        execute: toInput(steps.foundationStep(deployment)),
        // Through this one input the whole vault depends on the resources that name its database and warehouses.
        revert: pulumi
          .all([toInput(steps.foundationRevert(deployment)), ...outputs])
          .apply(([revert]) => revert ?? KEEP),
      },
    );
    // It runs once, when the state is new: then whatever of the vault exists is not the state's.
    const adoption = this.step(
      { name: "adoption", parent: vault, needs: [foundation], ignoreChanges: ["execute"] },
      steps.adoptionStep(deployment),
    );
    const gate = this.step(
      { name: "gate", parent: dag, needs: [foundation, adoption] },
      steps.gateStep(deployment),
      steps.gateRevert(deployment),
    );

    const objects = [gate, ...this.objects([gate, adoption])];
    const whole = deployment.objects.tasks.length > 0 ? this.tasks(gate, objects) : objects;
    const needs = [this.inventory([gate, ...whole]), this.roles(gate)].flat();
    const activation = this.step(
      { name: "activation", parent: dag, needs, waits: this.waits?.all },
      steps.activationStep(deployment),
    );
    // Only here is the vault's `protect` inherited: it refuses a destroy, and leaves the parts free to change.
    this.step(
      { name: "teardown", parent: dag, needs: [gate, activation], protect: undefined },
      "SELECT 'The revert of this step stops the graph before a destroy'",
      steps.teardownStep(deployment),
    );
    return { plan: deployment.plan, children: this.made, foundation, resourcesOf: (names) => this.resourcesOf(names) };
  }

  private objects(first: Needs): Needs {
    const { deployment } = this;
    const { plan, objects, shared } = deployment;
    const at = (kind: string, { name, owner, reads = [] }: Planned): Site => ({
      name: `${kind}-${name.name}`,
      parent: this.parentOf(owner),
      needs: [...first, ...this.resourcesOf(reads)],
    });
    const remember = ({ name }: Planned, resource: pulumi.Resource): pulumi.Resource => {
      this.byName.set(key(name), resource);
      return resource;
    };

    const warehouses = objects.warehouses.map((warehouse) => {
      const name = `warehouse-${warehouse.plan.name.slice(plan.vault.settings.database.length + 1)}`;
      return this.managed({ name, parent: this.vault, needs: first }, warehouse);
    });
    const tables = deployment.tables.map((table) => {
      const site = at(table.plan.role === "landing" ? "landing" : "table", table.plan);
      return remember(table.plan, this.step(site, steps.tableStep(deployment, table)));
    });
    // A table's step also makes its function, unless the table is somebody else's and has no step.
    const functions = objects.functions.map((deployed) => {
      const site = { ...at("function", deployed.plan), deleteBeforeReplace: true };
      const [table] = this.resourcesOf(deployed.plan.reads);
      const revert = shared.has(deployed.plan.owner) ? undefined : steps.functionRevert(deployed);
      return remember(deployed.plan, table ?? this.step(site, steps.functionStep(deployment, deployed), revert));
    });
    // A PIT keeps its name when it stops being dynamic, and Pulumi would drop it only after making the plain table.
    // So the gate and the teardown drop dynamic tables, and the provider never does.
    const dynamicTables = objects.dynamicTables.map((table) => {
      const { needs, ...site } = at("dynamic-table", table.plan);
      return remember(
        table.plan,
        this.managed({ ...site, needs: [...needs, ...warehouses], waits: this.waits?.outside }, table),
      );
    });
    const views = objects.views.map((view) => {
      const waits = readsOutside(view.plan.owner) ? this.waits?.outside : undefined;
      return remember(view.plan, this.managed({ ...at("view", view.plan), waits }, view));
    });
    const streams = objects.streams.map((stream) => {
      const { on, source } = stream.plan;
      const parent = (source && this.declaration.streams.get(source.label)) ?? this.dag;
      const site = { ...at("stream", { ...stream.plan, reads: [on.name] }), parent };
      return remember(stream.plan, this.managed(site, stream));
    });
    return [...warehouses, ...tables, ...functions, ...dynamicTables, ...views, ...streams];
  }

  /** Gives what must be done before the graph is whole: the tasks that no other waits for. */
  private tasks(gate: pulumi.Resource, objects: Needs): Needs {
    const { tasks } = this.deployment.objects;
    const made = new Map<string, pulumi.Resource>();
    const make = (roots: boolean, first: Needs): void => {
      for (const task of tasks.filter(({ plan }) => (plan.role === "root") === roots)) {
        const { name, after, finalize = "" } = task.plan;
        const needs = [gate, ...first, ...[...after, finalize].flatMap((other) => made.get(other) ?? [])];
        const site = { name: `task-${name.name}`, parent: this.dag, needs };
        const waits = roots ? this.waits?.all : undefined;
        const resource = this.managed({ ...site, waits }, task);
        made.set(name.name, resource);
        this.byName.set(key(name), resource);
      }
    };

    make(true, objects);
    const site = { name: "second-gate", parent: this.dag, needs: [gate, ...made.values()] };
    const secondGate = this.step(site, steps.secondGateStep(this.deployment));
    make(false, [secondGate]);
    const awaited = new Set(tasks.flatMap(({ plan }) => plan.after));
    return [secondGate, ...[...made].flatMap(([name, task]) => (awaited.has(name) ? [] : task))];
  }

  /** One part after the other, since each deletes from the manifest. */
  private inventory(whole: Needs): Needs {
    return steps.inventorySteps(this.deployment).reduce((needs, text, index) => {
      return [this.step({ name: `manifest-${index + 1}`, parent: this.vault, needs }, text)];
    }, whole);
  }

  /** The activation grants, once every object exists. These revoke when a role leaves the model. */
  private roles(gate: pulumi.Resource): Needs {
    return rolesOf(this.deployment.plan).map((role) => {
      const site = { name: `role-${role.purpose}`, parent: this.vault, needs: [gate], deleteBeforeReplace: true };
      return this.step(site, String(createRole(role)), steps.roleRevert(role));
    });
  }

  private resourcesOf(names: readonly ObjectName[]): Needs {
    return names.flatMap((name) => this.byName.get(key(name)) ?? []);
  }

  private parentOf(owner: Owner): VaultComponent {
    if (owner === "vault") return this.vault;
    return this.declaration.members.get(`${"type" in owner ? owner.type : "source"}s.${owner.label}`) ?? this.vault;
  }

  private managed(site: Site, object: ManagedObject): pulumi.Resource {
    const resource = this.resourceOf(object);
    return this.add(
      inputs.PROVIDER_CLASSES[resource.type],
      { ...site, ...resource.options },
      inputs.providerArgs(resource, this.toInput),
    );
  }

  private step(site: Site, execute: string, revert?: string): pulumi.Resource {
    return this.add(Execute, site, { execute: this.toInput(execute), revert: revert ? this.toInput(revert) : KEEP });
  }

  private add<Args>(
    Kind: new (name: string, args: Args, opts: pulumi.CustomResourceOptions) => pulumi.CustomResource,
    { name, needs, waits, ...options }: Site,
    args: Args,
  ): pulumi.Resource {
    const logicalName = `${this.declaration.name}-${name.replaceAll("::", "%3A%3A")}`;
    const dependsOn = waits?.apply((more) => [...needs, ...more]) ?? [...new Set(needs)];
    const defaults = { dependsOn, protect: false, retainOnDelete: false };
    const resource = new Kind(logicalName, args, { ...defaults, ...options });
    const siblings = this.made.get(options.parent) ?? [];
    this.made.set(options.parent, siblings);
    siblings.push(resource);
    return resource;
  }
}

interface Planned {
  readonly name: ObjectName;
  readonly owner: Owner;
  readonly reads?: readonly ObjectName[];
}

function readsOutside(owner: Owner): boolean {
  return owner !== "vault" && "origin" in owner && !(owner.origin.kind === "table" && owner.origin.owned);
}

function key({ database, schema, name }: ObjectName): string {
  return JSON.stringify([database, schema, name]);
}
