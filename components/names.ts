// The components' outputs: the full names of a vault's objects, each tied to the resource that makes the object.
import * as pulumi from "@pulumi/pulumi";
import { OBJECT_TYPES } from "../compiler/objects";
import { GROUPS, type Group, type NamedObject, type Role, type Scope } from "../compiler/objects/outputs";
import type { Plan } from "../compiler/plan";
import type { Settings } from "../compiler/settings";
import type { ObjectName } from "../compiler/vault";
import { quoteName } from "../syntax/quoting";
import type { Declaration, VaultResources } from "./declaration";

/** Full names, by the object's own name. */
export type FullNames = Record<string, string>;

interface Catalog extends VaultResources {
  readonly objects: ReadonlyMap<Scope, readonly NamedObject[]>;
  /** Unknown or secret if an output that names the database is. */
  readonly database: pulumi.Input<string>;
}

export class Names {
  private catalog?: Promise<Catalog>;
  private drafted?: Catalog["objects"];

  constructor(private readonly declaration: Declaration) {}

  database(): pulumi.Output<string> {
    return this.output(({ database, foundation }) => after(foundation, database));
  }

  schemas(): pulumi.Output<Settings["schemas"]> {
    return this.output(({ database, foundation, plan }) =>
      after(foundation, database).apply((name) => {
        const full = Object.entries(plan.vault.settings.schemas).map(([key, schema]) => [key, quoteName(name, schema)]);
        return Object.fromEntries(full) as Settings["schemas"];
      }),
    );
  }

  all(scope: Scope, group: Group): pulumi.Output<FullNames> {
    return this.output((catalog) => {
      const names = select(catalog, scope, (each) => each.group === group);
      return onceCreated(catalog, names).apply((database) => fullNames(database, names));
    });
  }

  one(scope: Scope, role: Role): pulumi.Output<string> {
    return this.output((catalog) => {
      const [found] = select(catalog, scope, (each) => each.role === role);
      if (!found) throw new pulumi.RunError(`In the vault "${this.declaration.name}", ${scope} has no ${role}.`);
      return onceCreated(catalog, [found]).apply((database) => quoteName(database, found.schema, found.name));
    });
  }

  /** For the state. It does not wait for the account to be read, or it would race with a refusal that stops the engine. */
  summary(scope: Scope): pulumi.Inputs {
    const { complete } = this.declaration;
    if (!complete) return {};
    const objects = (this.drafted ??= byScope(complete.draftPlan));
    const groups = GROUPS.flatMap((group) => {
      const names = select({ objects }, scope, (each) => each.group === group);
      if (names.length === 0) return [];
      return [[group, pulumi.output(complete.draft.database()).apply((database) => fullNames(database, names))]];
    });
    return Object.fromEntries(groups) as pulumi.Inputs;
  }

  private output<Value>(make: (catalog: Catalog) => pulumi.Output<Value>): pulumi.Output<Value> {
    return pulumi.output(this.open().then(make)) as pulumi.Output<Value>;
  }

  /** It fails for a refused vault. Any value, even an empty one, would change the resources that use it. */
  private open(): Promise<Catalog> {
    return (this.catalog ??= this.declaration.resources.then((resources) => {
      const { name, complete } = this.declaration;
      if (!resources || !complete)
        throw new pulumi.RunError(`The vault "${name}" is not deployed, so it has no outputs.`);
      return { ...resources, objects: byScope(resources.plan), database: complete.draft.database() };
    }));
  }
}

function byScope(plan: Plan): Catalog["objects"] {
  const objects = OBJECT_TYPES.flatMap(({ outputs }) => outputs?.(plan) ?? []);
  const found = new Map<Scope, NamedObject[]>([["vault", objects]]);
  for (const object of objects) {
    for (const scope of object.scopes) (found.get(scope) ?? found.set(scope, []).get(scope))?.push(object);
  }
  return found;
}

function select(
  { objects }: Pick<Catalog, "objects">,
  scope: Scope,
  wanted: (object: NamedObject) => boolean,
): ObjectName[] {
  return (objects.get(scope) ?? []).filter(wanted).map(({ name }) => name);
}

function fullNames(database: string, names: readonly ObjectName[]): FullNames {
  return Object.fromEntries(names.map(({ schema, name }) => [name, quoteName(database, schema, name)]));
}

/** The database's name, once these objects exist. */
function onceCreated(
  { resourcesOf, foundation, database }: Catalog,
  names: readonly ObjectName[],
): pulumi.Output<string> {
  const creators = resourcesOf(names);
  return after(creators.length > 0 ? creators : foundation, database);
}

/** Unlike an id, a URN is known in a preview, and yet arrives only when its resource is made. */
function after(resources: readonly pulumi.Resource[], value: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.all([value, pulumi.all(resources.map(({ urn }) => urn))]).apply(([known]) => known);
}
