// A staging view depends on every table of its source, and a hub's loaders on every link that infers it. So the
// components only declare their part of the model, and get their resources once `LoadDag` says that it is complete.
import * as pulumi from "@pulumi/pulumi";
import type { Finding } from "../compiler/deployment";
import type { Scope } from "../compiler/objects/outputs";
import type { Section } from "../compiler/model";
import type { Plan } from "../compiler/plan";
import type { ObjectName } from "../compiler/vault";
import { abort, deploy } from "./deploy";
import type { Draft } from "./draft";
import { Names } from "./names";
import { valueOf } from "./outputs";
import type { VaultComponent } from "./vault-component";
import { failIfStuck, Waits, type DagWaits } from "./waits";

/** A vault whose `LoadDag` has been declared. */
export interface CompleteVault {
  readonly draft: Draft;
  /** Compiled from the draft, placeholders and all. */
  readonly draftPlan: Plan;
  readonly waits?: DagWaits;
}

export interface VaultResources {
  readonly plan: Plan;
  /** What makes the database and the schemas. */
  readonly foundation: readonly pulumi.Resource[];
  /** Somebody else's table has none. */
  resourcesOf(names: readonly ObjectName[]): readonly pulumi.Resource[];
}

export interface Outcome {
  readonly findings: readonly Finding[];
  readonly resources?: VaultResources;
}

const CIRCULAR_WAIT =
  "Unless a resource has failed, one of its parts depends on something that depends on that part, or on the whole " +
  "DataVault. To wait only for the database and the schemas, use vault.database or vault.schemas.";

type Entries = Record<string, Record<string, unknown>>;

export class Declaration {
  readonly sections: Partial<Record<Section, Entries>> = {};
  readonly components = new Map<Scope, VaultComponent>();
  /** The sources that have a `KappaStream`, by their names in the model. */
  readonly streamed = new Set<string>();
  /** Resolves when the code that declares the vault has run to its end. */
  readonly ended = new Promise(setImmediate);
  /** Pulumi waits for it, and it never fails. */
  readonly outcome = this.ended.then(() => this.conclude()).finally(pulumi.runtime.rpcKeepAlive());
  /** Nothing, if the vault is refused. */
  readonly resources = this.outcome.then(({ resources }) => resources);
  readonly names = new Names(this);
  readonly waits = new Waits();
  complete?: CompleteVault;
  private threw = false;
  private root?: VaultComponent;

  constructor(
    readonly name: string,
    /** The model without its tables and sources. */
    readonly base: Readonly<Record<string, unknown>>,
    readonly draftOf: (model: unknown) => Draft,
    readonly aliased: boolean,
    /** Where the `DataVault` was given the whole model. */
    readonly draft?: Draft,
  ) {}

  get component(): VaultComponent {
    if (!this.root) throw new Error("The vault's component is still being constructed.");
    return this.root;
  }

  componentOf(scope: Scope): VaultComponent {
    return this.components.get(scope) ?? this.component;
  }

  /** The first component to join is the vault's own. */
  join(component: VaultComponent): void {
    this.root ??= component;
    declarations.set(component, this);
  }

  /** The options of a source, table or stream. */
  optionsOfPart(given: pulumi.ComponentResourceOptions = {}): pulumi.ComponentResourceOptions {
    return { parent: this.component, ...given, dependsOn: this.waits.of(this.component, given) };
  }

  /** A vault with a mistake in its declaration deploys nothing. */
  attempt<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      this.threw = true;
      throw error;
    }
  }

  refuse(reason: string): never {
    this.threw = true;
    throw new pulumi.RunError(reason);
  }

  add(section: Section, name: string, entry: Record<string, unknown>): void {
    const entries = (this.sections[section] ??= Object.create(null) as Entries);
    if (name in entries) this.refuse(`${section}.${name} is declared twice. Give one another name.`);
    entries[name] = entry;
  }

  private async conclude(): Promise<Outcome> {
    if (this.threw) return { findings: [] };
    if (this.complete) {
      failIfStuck(this.registered(), `The vault "${this.name}" is left waiting. ${CIRCULAR_WAIT}`);
      return deploy(this, this.complete);
    }
    const fix = "End its declaration with new LoadDag(name, { vault }), with no await in between.";
    await abort(this, `The vault "${this.name}" has no LoadDag, so nothing of it is deployed. ${fix}`);
    return { findings: [] };
  }

  /** The `LoadDag`'s last resource follows all others. */
  private async registered(): Promise<void> {
    const last = (await this.componentOf("graph").resources).at(-1);
    if (last) await valueOf(last.urn);
  }
}

const declarations = new WeakMap<object, Declaration>();

/** The one vault that the components among the arguments belong to. */
export function declarationOf(what: string, components: readonly unknown[]): Declaration {
  const [declaration, other] = new Set(components.flatMap((component) => declarations.get(component as object) ?? []));
  if (!declaration) throw new pulumi.RunError(`${what} does not say which vault it belongs to. Pass it as \`vault\`.`);
  if (other) declaration.refuse(`${what} mixes parts of the vaults "${declaration.name}" and "${other.name}".`);
  if (declaration.complete) {
    declaration.refuse(
      `${what} comes too late: the vault "${declaration.name}" is already complete. ` +
        "Give DataVault only its settings, and declare every part before its one LoadDag.",
    );
  }
  return declaration;
}
