import * as pulumi from "@pulumi/pulumi";
import type { Scope } from "../compiler/objects/outputs";
import type { Section } from "../compiler/model";
import type { MemberArgs } from "./args";
import { declarationOf } from "./declaration";
import { mapLeaves } from "./outputs";
import { VaultComponent } from "./vault-component";

/** What sources and tables have in common. */
export abstract class VaultMember extends VaultComponent {
  /** The name in the model, such as `customer`. */
  readonly name: string;

  protected constructor(
    type: string,
    /** The part of the model that it is in, such as `hubs`. */
    readonly section: Section,
    resourceName: string,
    args: MemberArgs,
    opts: pulumi.ComponentResourceOptions | undefined,
  ) {
    const { vault, name = resourceName, ...rest } = args;
    const components: unknown[] = [vault];
    const entry = mapLeaves(rest, (leaf, [key]) => {
      if (!(leaf instanceof VaultMember)) return leaf;
      components.push(leaf);
      // Tables of different kinds may share a name.
      return key === "after" ? `${leaf.section}.${leaf.name}` : leaf.name;
    });
    const declaration = declarationOf(`${type} "${resourceName}"`, components);
    declaration.add(
      section,
      name,
      declaration.attempt(() => withSourcesByName(entry as Record<string, unknown>)),
    );

    super(type, resourceName, declaration.optionsOfPart(opts), declaration);
    this.name = name;
    declaration.join(this);
    declaration.components.set(this.scope, this);
  }

  protected override get scope(): Scope {
    return `${this.section}.${this.name}`;
  }
}

/** A part that is one table, or for a mart one view. */
export abstract class TableMember extends VaultMember {
  /** The table's full name. */
  get table(): pulumi.Output<string> {
    return this.nameOf("table");
  }
}

export abstract class VersionedMember extends TableMember {
  /** The full name of the view with each key's latest version. A reference needs `history` for it. */
  get currentView(): pulumi.Output<string> {
    return this.nameOf("current view");
  }

  /** The full name of the view with every version, and the time for which it held. A reference needs `history` for it. */
  get historyView(): pulumi.Output<string> {
    return this.nameOf("history view");
  }
}

/** `sources: [{source, keys}]` as the model has it, `{source: keys}`. */
function withSourcesByName(entry: Record<string, unknown>): Record<string, unknown> {
  if (!Array.isArray(entry.sources)) return { ...entry };
  const feeds = entry.sources as readonly { source: string; keys: unknown }[];
  const sources = Object.fromEntries(feeds.map(({ source, keys }) => [source, keys]));
  if (Object.keys(sources).length < feeds.length) throw new pulumi.RunError("`sources` lists a source twice.");
  return { ...entry, sources };
}
