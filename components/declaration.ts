// A staging view depends on every table of its source, and a hub's loaders on every link that infers it. So the
// components only declare their part of the model, and get their resources once `LoadDag` says that it is whole.
import * as pulumi from "@pulumi/pulumi";
import { formatProblem, ModelError, type CheckedModel, type Model, type Section } from "../compiler/model";
import type { Vault } from "../compiler/vault";
import type { Finding } from "../compiler/deployment";
import type { VaultMember } from "./member";
import { outputsIn, withValues } from "./outputs";

/** A model that has passed its checks, although some names in it may still be placeholders. */
export interface Draft {
  readonly vault: Vault;
  readonly model: Model;
  readonly warnings: readonly string[];
  readonly outputs: readonly pulumi.Input<string>[];
  /** The vault with the outputs' values. */
  resolve(values: readonly string[]): Vault;
}

export function draftOf<Data>(data: Data, check: (data: Data) => CheckedModel): Draft {
  const outputs = outputsIn(data);
  const checked = (values?: readonly string[]): Required<CheckedModel> => {
    const { vault, model, problems, locate } = check(withValues(data, values));
    if (!vault || !model) throw withoutTrace(new ModelError(problems));
    return { vault, model, problems, locate };
  };
  const { vault, model, problems } = checked();
  const warnings = problems.map(formatProblem);
  return { vault, model, warnings, outputs, resolve: (values) => checked(values).vault };
}

/** Pulumi prints only the message of an error that bears the mark of a `RunError`. */
export function withoutTrace<Failure extends Error>(error: Failure): Failure {
  return Object.assign(error, { __pulumiRunError: true });
}

export type Parent = pulumi.ComponentResource & { readonly resources: pulumi.CustomResource[] };

type Entries = Record<string, Record<string, unknown>>;

export class Declaration {
  readonly sections: Partial<Record<Section, Entries>> = {};
  /** By section and name in the model. */
  readonly members = new Map<string, VaultMember>();
  /** The parent of each source's streams, by the source's name in the model. */
  readonly streams = new Map<string, Parent>();
  hasDag = false;
  complete = false;

  constructor(
    readonly name: string,
    readonly component: Parent,
    /** The model without its tables and sources. */
    readonly base: Readonly<Record<string, unknown>>,
    readonly options: {
      /** Where the vault was given whole. */
      readonly draft?: Draft;
      readonly aliased: boolean;
      check(model: unknown): CheckedModel;
      report(findings: Promise<readonly Finding[]>): void;
    },
  ) {}

  /** Throws before the component exists, so that it leaves nothing behind. */
  requireOpen(what: string): void {
    if (!this.complete) return;
    throw new pulumi.RunError(
      `${what} comes too late: the vault "${this.name}" is already complete. ` +
        "Give DataVault only its settings, and declare every part before its one LoadDag.",
    );
  }

  add(section: Section, name: string, entry: Record<string, unknown>): void {
    const entries = (this.sections[section] ??= Object.create(null) as Entries);
    if (name in entries) throw new pulumi.RunError(`${section}.${name} is declared twice. Give one another name.`);
    entries[name] = entry;
  }
}

const declarations = new WeakMap<object, Declaration>();

export function belongsTo(component: pulumi.ComponentResource, declaration: Declaration): void {
  declarations.set(component, declaration);
}

/** The one vault that the components among the arguments belong to. */
export function declarationOf(what: string, components: readonly unknown[]): Declaration {
  const found = new Set(components.flatMap((component) => declarations.get(component as object) ?? []));
  const [declaration, other] = found;
  if (!declaration) throw new pulumi.RunError(`${what} does not say which vault it belongs to. Pass it as \`vault\`.`);
  if (other) throw new pulumi.RunError(`${what} mixes parts of the vaults "${declaration.name}" and "${other.name}".`);
  declaration.requireOpen(what);
  return declaration;
}
