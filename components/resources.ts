// The resources of a vault, in the order that makes a deployment safe:
//
//   foundation -> gate -> adoption -> tables, views, streams -> root -> second gate -> tasks -> activation -> teardown
//
// Each resource lists only what it needs directly, and the gate: Pulumi orders deletions by direct dependencies, and
// the replaced gate, whose revert resumes the graph, must go last.
import * as pulumi from "@pulumi/pulumi";
import { Execute } from "@pulumi/snowflake";
import { KEEP } from "../compiler/deployment/blocks";
import { createRole, rolesOf } from "../compiler/deployment/grants";
import * as steps from "../compiler/deployment/steps";
import type { Owner, Plan } from "../compiler/plan";
import type { ObjectName } from "../compiler/vault";
import type { Declaration, Draft, Parent } from "./declaration";
import { lookAhead, type Later } from "./live-deployment";
import { createDynamicTable, createStream, createTask, createView, createWarehouse, nth, type Site } from "./objects";

export function createResources(declaration: Declaration, draft: Draft, plan: Plan, dag: Parent): void {
  new Builder(declaration, plan, dag, lookAhead(declaration, draft, plan)).build(draft);
}

type Resources = readonly pulumi.Resource[];

class Builder {
  private readonly byName = new Map<string, pulumi.Resource>();
  private readonly vault: Parent;

  constructor(
    private readonly declaration: Declaration,
    private readonly plan: Plan,
    private readonly dag: Parent,
    private readonly later: Later,
  ) {
    this.vault = declaration.component;
  }

  build({ outputs }: Draft): void {
    const { later, dag, vault } = this;
    const foundation = this.step(this.site(vault, "foundation", [], { deleteBeforeReplace: true }), {
      execute: later(steps.foundationStep),
      // Through this one input the whole vault depends on the resources that name its database and warehouses.
      revert: pulumi.all([...outputs]).apply(() => pulumi.output(later(steps.foundationRevert))),
    });
    const gate = this.step(this.site(dag, "gate", [foundation]), {
      execute: later(steps.gateStep),
      revert: later(steps.gateRevert),
    });
    // It runs once, when the state is new: then whatever of the vault exists is not the state's.
    const adoption = this.step(this.site(vault, "adoption", [gate], { ignoreChanges: ["execute"] }), {
      execute: later(steps.adoptionStep),
    });

    const objects = this.objects([gate, adoption]);
    const tasks = this.tasks(gate, [adoption, ...objects]);
    const whole = [gate, adoption, ...(tasks.length > 0 ? tasks : objects)];
    const activation = this.step(this.site(dag, "activation", [...this.inventory(whole), ...this.roles(gate)]), {
      execute: later(steps.activationStep),
    });
    // `protect` on the vault guards against destroy here, and leaves the parts free to change.
    this.step(this.site(dag, "teardown", [gate, activation], { protect: undefined }), {
      execute: "SELECT 'The revert of this step stops the graph before a destroy'",
      revert: later(steps.teardownStep),
    });
  }

  private objects(first: Resources): Resources {
    const { plan, later } = this;
    const { database } = plan.vault.settings;
    const at = (owner: Owner, name: string, reads: readonly ObjectName[] = [], also: Resources = []): Site =>
      this.site(this.parentOf(owner), name, [
        ...first,
        ...also,
        ...reads.flatMap((read) => this.byName.get(key(read)) ?? []),
      ]);
    const remember = ({ name }: { name: ObjectName }, resource: pulumi.Resource): pulumi.Resource => {
      this.byName.set(key(name), resource);
      return resource;
    };

    const warehouses = plan.warehouses.map((warehouse, index) => {
      return createWarehouse(at("vault", `warehouse-${warehouse.name.slice(database.length + 1)}`), warehouse, index);
    });
    const tables = plan.tables
      .filter(({ readOnly }) => !readOnly)
      .map((table, index) => {
        const execute = later((deployment) => steps.tableStep(deployment, nth(deployment.tables, index)));
        const name = `${table.role === "landing" ? "landing" : "table"}-${table.name.name}`;
        return remember(table, this.step(at(table.owner, name), { execute }));
      });

    // A table's step also makes its function, unless the table is somebody else's and has no step.
    const functions = plan.functions.map((planned, index) => {
      const [table] = planned.reads.flatMap((read) => this.byName.get(key(read)) ?? []);
      if (table) return remember(planned, table);
      const site = withOptions(at(planned.owner, `function-${planned.name.name}`), { deleteBeforeReplace: true });
      const execute = later((deployment) => steps.functionStep(deployment, nth(deployment.plan.functions, index)));
      const revert = later((deployment) => steps.functionRevert(nth(deployment.plan.functions, index)));
      return remember(planned, this.step(site, { execute, revert }));
    });
    const dynamicTables = plan.dynamicTables.map((table, index) => {
      const site = at(table.owner, `dynamic-table-${table.name.name}`, table.reads, warehouses);
      return remember(table, createDynamicTable(site, table, index));
    });
    const views = plan.views.map((view, index) => {
      return remember(view, createView(at(view.owner, `view-${view.name.name}`, view.reads), view, index));
    });
    const streams = plan.streams.map((stream, index) => {
      const parent = (stream.source && this.declaration.streams.get(stream.source.label)) ?? this.dag;
      const needs = [...first, ...[this.byName.get(key(stream.on.name)) ?? []].flat()];
      return createStream(this.site(parent, `stream-${stream.name.name}`, needs), stream, index);
    });
    return [...warehouses, ...tables, ...dynamicTables, ...views, ...functions, ...streams];
  }

  /** Gives the tasks that no other waits for. */
  private tasks(gate: pulumi.Resource, objects: Resources): Resources {
    const planned = this.plan.graphs.flatMap(({ tasks }) => tasks);
    const made = new Map<string, pulumi.Resource>();
    const make = (role: "root" | "child", needs: Resources): void => {
      for (const [index, task] of planned.entries()) {
        if ((task.role === "root") !== (role === "root")) continue;
        const predecessors = [...task.after, task.finalize ?? ""].flatMap((name) => made.get(name) ?? []);
        const site = this.site(this.dag, `task-${task.name.name}`, [gate, ...needs, ...predecessors]);
        made.set(task.name.name, createTask(site, task, index));
      }
    };
    if (planned.length === 0) return [];

    make("root", objects);
    const site = this.site(this.dag, "second-gate", [gate, ...made.values()]);
    const secondGate = this.step(site, { execute: this.later(steps.secondGateStep) });
    make("child", [secondGate]);
    const awaited = new Set(planned.flatMap(({ after }) => after));
    return [secondGate, ...[...made].flatMap(([name, task]) => (awaited.has(name) ? [] : task))];
  }

  private inventory(whole: Resources): Resources {
    const { warehouses, tables, views, dynamicTables, streams, graphs } = this.plan;
    const lists = [warehouses, tables.filter(({ readOnly }) => !readOnly), views, dynamicTables, streams];
    const count = [...lists, ...graphs.map(({ tasks }) => tasks)].reduce((sum, { length }) => sum + length, 0);
    let needs = whole;
    for (let part = 0; part < steps.inventoryParts(count); part++) {
      const execute = this.later((deployment) => steps.inventoryStep(deployment, part));
      needs = [this.step(this.site(this.vault, `manifest-${part + 1}`, needs), { execute })];
    }
    return needs;
  }

  /** The activation grants, once every object exists. These revoke when a role leaves the model. */
  private roles(gate: pulumi.Resource): Resources {
    return rolesOf(this.plan).map(({ purpose }, index) =>
      this.step(this.site(this.vault, `role-${purpose}`, [gate], { deleteBeforeReplace: true }), {
        execute: this.later(({ plan }) => createRole(nth(rolesOf(plan), index)).toString()),
        revert: this.later(({ plan }) => steps.roleRevert(nth(rolesOf(plan), index))),
      }),
    );
  }

  private parentOf(owner: Owner): Parent {
    if (owner === "vault") return this.vault;
    return this.declaration.members.get(`${"type" in owner ? owner.type : "source"}s.${owner.label}`) ?? this.vault;
  }

  private site(parent: Parent, name: string, dependsOn: Resources, more: pulumi.CustomResourceOptions = {}): Site {
    return {
      name: `${this.declaration.name}-${name.replaceAll("::", "%3A%3A")}`,
      parent,
      later: this.later,
      options: { parent, dependsOn: [...new Set(dependsOn)], protect: false, retainOnDelete: false, ...more },
    };
  }

  private step(site: Site, args: { execute: pulumi.Input<string>; revert?: pulumi.Input<string> }): pulumi.Resource {
    const step = new Execute(site.name, { revert: KEEP, ...args }, site.options);
    site.parent.resources.push(step);
    return step;
  }
}

function key({ database, schema, name }: ObjectName): string {
  return JSON.stringify([database, schema, name]);
}

function withOptions(site: Site, more: pulumi.CustomResourceOptions): Site {
  return { ...site, options: { ...site.options, ...more } };
}
