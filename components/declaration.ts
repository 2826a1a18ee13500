// A staging view depends on every table of its source, and a hub's loaders on every link that infers it. So the
// components only declare their part of the model, and get their resources once `LoadDag` says that it is whole.
import * as pulumi from "@pulumi/pulumi";
import type { Finding } from "../compiler/deployment";
import type { CheckedModel, Section } from "../compiler/model";
import type { Plan } from "../compiler/plan";
import { abort, deploy } from "./deploy";
import type { Draft } from "./draft";
import type { VaultMember } from "./member";
import type { VaultComponent } from "./vault-component";

export interface Whole {
  readonly draft: Draft;
  /** Compiled from the draft. */
  readonly sketch: Plan;
  readonly dag: VaultComponent;
}

export type Made = ReadonlyMap<VaultComponent, readonly pulumi.CustomResource[]>;

export interface Outcome {
  readonly findings: readonly Finding[];
  readonly resources?: Made;
}

type Entries = Record<string, Record<string, unknown>>;

export class Declaration {
  readonly sections: Partial<Record<Section, Entries>> = {};
  /** By section and name in the model. */
  readonly members = new Map<string, VaultMember>();
  /** The parent of each source's streams, by the source's name in the model. */
  readonly streams = new Map<string, VaultComponent>();
  /** Settles after the code that declares the vault has run to its end. Pulumi waits for it, and it never fails. */
  readonly outcome = new Promise(setImmediate).then(() => this.conclude()).finally(pulumi.runtime.rpcKeepAlive());
  readonly made: Promise<Made> = this.outcome.then(({ resources }) => resources ?? new Map());
  whole?: Whole;
  private threw = false;
  private root?: VaultComponent;

  constructor(
    readonly name: string,
    /** The model without its tables and sources. */
    readonly base: Readonly<Record<string, unknown>>,
    readonly check: (model: unknown) => CheckedModel,
    readonly aliased: boolean,
    /** Where the vault was given whole. */
    readonly draft?: Draft,
  ) {}

  get component(): VaultComponent {
    if (!this.root) throw new Error("The vault's component is still being constructed.");
    return this.root;
  }

  /** The first component to join is the vault's own. */
  join(component: VaultComponent): void {
    this.root ??= component;
    declarations.set(component, this);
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
    if (this.whole) return deploy(this, this.whole);
    const fix = "End its declaration with new LoadDag(name, { vault }), with no await in between.";
    await abort(this, `The vault "${this.name}" has no LoadDag, so nothing of it is deployed. ${fix}`);
    return { findings: [] };
  }
}

const declarations = new WeakMap<object, Declaration>();

/** The one vault that the components among the arguments belong to. */
export function declarationOf(what: string, components: readonly unknown[]): Declaration {
  const [declaration, other] = new Set(components.flatMap((component) => declarations.get(component as object) ?? []));
  if (!declaration) throw new pulumi.RunError(`${what} does not say which vault it belongs to. Pass it as \`vault\`.`);
  if (other) declaration.refuse(`${what} mixes parts of the vaults "${declaration.name}" and "${other.name}".`);
  if (declaration.whole) {
    declaration.refuse(
      `${what} comes too late: the vault "${declaration.name}" is already complete. ` +
        "Give DataVault only its settings, and declare every part before its one LoadDag.",
    );
  }
  return declaration;
}
