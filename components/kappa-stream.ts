import type * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../compiler/objects/outputs";
import { declarationOf } from "./declaration";
import { VaultComponent } from "./vault-component";
import type { VaultSource } from "./vault-source";

export interface KappaStreamArgs {
  /** The source to stream. Unless it has `capture: changes`, its rows must only ever be added, and it needs `appliedAt`. */
  readonly source: VaultSource;
}

/**
 * Loads a source's rows as they land. It is the parent of an append-only stream on the source's staging view for each
 * table that the source feeds. Declaring one puts the vault in Kappa mode, where each landing table gets one anyway.
 */
export class KappaStream extends VaultComponent {
  readonly #source: string;

  constructor(name: string, args: KappaStreamArgs, opts?: pulumi.ComponentResourceOptions) {
    const declaration = declarationOf(`KappaStream "${name}"`, [args.source]);
    if (declaration.streamed.has(args.source.name)) {
      declaration.refuse(`The source "${args.source.name}" has a KappaStream already. One serves all its tables.`);
    }
    super("KappaStream", name, declaration.optionsOfPart(opts), declaration);
    this.#source = args.source.name;
    declaration.streamed.add(args.source.name);
    declaration.components.set(this.scope, this);
  }

  protected override get scope(): Scope {
    return `streams.${this.#source}`;
  }
}
