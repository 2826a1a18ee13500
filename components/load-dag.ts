import type * as pulumi from "@pulumi/pulumi";
import { compile } from "../compiler/compile";
import type { Scope } from "../compiler/objects/outputs";
import type { Section } from "../compiler/model";
import { startsRuns } from "../compiler/streams";
import type { VaultTable } from "./args";
import type { DataVault } from "./data-vault";
import { declarationOf, type Declaration } from "./declaration";
import type { Draft } from "./draft";
import { KappaStream } from "./kappa-stream";
import { VaultComponent } from "./vault-component";
import type { VaultSource } from "./vault-source";

export interface LoadDagArgs {
  /** The vault to load. It can be left out when `tables` is given. */
  readonly vault?: DataVault;
  /**
   * The tables to load. The vault's other tables are deployed without a task.
   * @default Every table
   */
  readonly tables?: readonly VaultTable[];
}

/**
 * The task graph that loads a vault, and the gates that keep it stopped while it changes. A vault has exactly one, so
 * that no two graphs write one table at once. Declare it last: it checks the whole model, and deploys it.
 */
export class LoadDag extends VaultComponent {
  /** Each task's name, after those that it waits for. */
  readonly order: readonly string[];

  constructor(name: string, args: LoadDagArgs, opts?: pulumi.ComponentResourceOptions) {
    const declaration = declarationOf(`LoadDag "${name}"`, [args.vault, ...(args.tables ?? [])]);
    const { draft, draftPlan } = declaration.attempt(() => {
      const checked = declaration.draft ?? declaration.draftOf(modelOf(declaration, args.tables));
      return { draft: checked, draftPlan: compile(checked.vault) };
    });
    declareStreams(declaration, draft);

    // Every object waits for the gate, which is this component's. So only some of its resources wait for `dependsOn`.
    super("LoadDag", name, { parent: declaration.component, ...opts, dependsOn: [] }, declaration);
    this.order = draftPlan.graphs.flatMap(({ tasks }) => tasks.map((task) => task.name.name));
    declaration.components.set(this.scope, this);
    declaration.complete = { draft, draftPlan, waits: declaration.waits.ofDag(declaration.component, opts ?? {}) };
  }

  /** The full name of the task that starts a run. */
  get rootTask(): pulumi.Output<string> {
    return this.nameOf("root task");
  }

  protected override get scope(): Scope {
    return "graph";
  }
}

const WITHOUT_TASKS: readonly Section[] = ["sources", "dimensions", "facts"];

function modelOf({ base, sections, streamed }: Declaration, tables: readonly VaultTable[] | undefined): unknown {
  for (const label of streamed) {
    const source = sections.sources?.[label];
    if (source?.table !== undefined) source.capture ??= "append";
  }
  const loaded = new Set(tables?.map(({ section, name }) => `${section}.${name}`));
  for (const [section, entries] of tables ? Object.entries(sections) : []) {
    for (const [name, entry] of Object.entries(entries)) {
      const hasTask = !WITHOUT_TASKS.includes(section as Section) && entry.targetLag === undefined;
      if (hasTask && !loaded.has(`${section}.${name}`)) entry.load = false;
    }
  }
  return { ...base, vault: { ...(streamed.size > 0 && { mode: "kappa" }), ...(base.vault as object) }, ...sections };
}

function declareStreams(declaration: Declaration, { vault }: Draft): void {
  const unfit = vault.sources.find(
    (source) => declaration.streamed.has(source.label) && !startsRuns(vault.settings, source),
  );
  if (unfit) {
    declaration.refuse(
      `The source "${unfit.label}" cannot have a KappaStream: that takes a table with \`capture: append\` or \`changes\`, ` +
        "in a vault whose mode is not standard.",
    );
  }
  for (const { label, streamed } of vault.sources) {
    if (!streamed || declaration.streamed.has(label)) continue;
    new KappaStream(`${declaration.name}-${label}`, {
      source: declaration.componentOf(`sources.${label}`) as VaultSource,
    });
  }
}
