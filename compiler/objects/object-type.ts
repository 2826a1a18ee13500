// What a type of Snowflake object has to say about itself. Where `undefined` is allowed, a type must still say so.
import type { Notes } from "../deployment/findings";
import type { Live, LiveObject } from "../deployment/live";
import type { DeployedObject, Manifest, ObjectKey } from "../deployment/manifest";
import type { Inquiry } from "../deployment/probes";
import type { Plan, PlannedObject } from "../plan";
import type { Settings } from "../settings";
import type { Sql } from "../sql";
import type { Column } from "../vault";
import type { Existing } from "./ddl";
import type { ObjectKind, Objects } from "./index";
import type { NamedObject } from "./outputs";

/** An object exactly as it is deployed, with what the manifest records of it. */
export interface Defined<Planned = unknown> {
  readonly plan: Planned;
  readonly record: DeployedObject;
}

export interface ObjectType<Kind extends string, Item extends Defined> {
  /** As SQL and the manifest call it. */
  readonly kind: Kind;
  define(plan: Plan, context: DefinitionContext): Item[];
  /** Safe to run twice. */
  create(object: Item, existing: Existing): Sql;
  /** The SQL that each object holds, which has to fit in a statement. */
  bodies?(plan: Plan): (readonly [PlannedObject, string])[];
  /** What a deployment's digest has to cover beyond the object's record. */
  readonly fingerprint: Method<[object: Item], unknown> | undefined;
  /** Privileges with what they are on. `ALL` covers what exists, so every deployment grants again. */
  readonly grants: { readonly [Purpose in "reader" | "loader"]?: (plan: Plan) => Sql[] };
  /** Those that the components' outputs name. */
  readonly outputs: ((plan: Plan) => NamedObject[]) | undefined;
  /** Those that the lineage shows, each after those that it reads. */
  readonly datasets: ((plan: Plan) => PlannedDataset[]) | undefined;

  /** Finds them in the account. None where `inspect` has to ask in a place of its own. */
  readonly read: ((where: Whereabouts) => Inquiry<LiveObject[]>) | undefined;
  /** Reports drift, and says whether the object has to be written again although the provider may see no difference. */
  readonly compare: ((comparison: Comparison, notes: Notes) => boolean) | undefined;
  /** What is said of one that was dropped by hand, where that too calls for writing it again. */
  readonly whenDropped?: string;
  /** Whether a deployment makes it anew, so that it loses what others have added. */
  readonly isReplaced: Method<[object: Item, found: LiveObject], boolean> | undefined;
  /** What it bears of others' additions, beyond grants and settings. `listedBy` finds it in INFORMATION_SCHEMA.TABLES. */
  readonly additions: {
    readonly copiesGrants?: true;
    readonly columnComments?: true;
    readonly policies?: { readonly domain: "VIEW" | "TABLE"; readonly listedBy?: string };
  };
  /** What a PIT, bridge or mart becomes, under the same name, when it turns dynamic or back. */
  readonly turnsInto?: readonly ObjectKind[];
  /** Whether no other vault can have made one that is `ours`, so that it shows an earlier deployment. */
  readonly unshared?: true;
  /** Whether a schema's objects of this type are listed with one SHOW, which limits their number. */
  readonly listedAtOnce?: true;
  /** What else there is to do than dropping somebody else's object that has its name. */
  readonly ifNameIsTaken?: string;

  readonly drops: {
    /** What follows the name in DROP. */
    signature?(name: string): Sql;
    /** Those that go before anything else changes. `planned` has the `objectKey` of all that the model calls for. */
    atGate?(live: Live, planned: ReadonlySet<string>, objects: Objects): ObjectKey[];
    /** Whether those go at the end of the deployment instead, when nothing uses them any more. */
    readonly last?: true;
    /** Whether a destroy drops it first, since no resource of its own will. */
    atTeardown?(object: Item): boolean;
    /** Whether a stack without state also drops one of ours that neither the manifest nor the model names. */
    readonly strays?: true;
  };
  /** None where the deployment's own SQL makes it, over whatever has its name. */
  readonly provider: Provider<Item> | undefined;
}

/** A table is filled as its owner's kind says, and the others by their query. */
export type PlannedDataset =
  | (PlannedObject & { readonly shownAs: "table"; readonly columns: readonly Column[] })
  | (PlannedObject & { readonly shownAs: "table"; readonly query: string })
  | (PlannedObject & { readonly shownAs: "view" | "function"; readonly query: string });

/** A function that is checked as a method is, so that the registry can hold every type. */
type Method<Args extends unknown[], Result> = { call(...args: Args): Result }["call"];

export interface DefinitionContext {
  /** The key, with the revision in which the object last had to be written again. */
  recordOf(key: ObjectKey): DeployedObject;
  /** By `objectKey`, the objects of the types that come earlier in the registry. */
  readonly earlier: ReadonlyMap<string, DeployedObject>;
  /** The revision that last had to make every task anew. */
  readonly generation: number;
}

export interface Whereabouts {
  readonly settings: Settings;
  /** With the staging schema of the last whole deployment. */
  readonly deployed: Settings;
  /** Those of the vault that exist. */
  readonly schemas: readonly string[];
  readonly withFormerStaging: readonly string[];
  readonly manifest: Manifest;
}

/** An object as the manifest has it, and as it is now. */
export interface Comparison {
  /** Such as `The task that loads SAT_HOLDING`. */
  readonly subject: string;
  readonly deployed: DeployedObject;
  readonly found: LiveObject;
  /** The names of the traits in which they differ. */
  readonly differing: readonly string[];
  readonly live: Live;
  /** The objects before it in the manifest that have drifted. */
  readonly drifted: readonly DeployedObject[];
}

export interface Provider<Item> {
  readonly types: readonly ProviderResource["type"][];
  /** What has to be in `snowflake:previewFeaturesEnabled` for them. */
  readonly previewFeature?: string;
  resource(object: Item, context: ResourceContext): ProviderResource;
  /** Every name that the provider is given. */
  names(plan: Plan): string[];
  /** Whether the provider splits the object's id at each `|`. */
  readonly splitsAtBars?: true;
}

export interface ResourceContext {
  readonly found?: LiveObject;
  /** Whether it exists, and this deployment does not make it anew. */
  readonly stays: boolean;
  /** Whether the deployment has anything to do, so that the gate closes. */
  readonly pending: boolean;
  /** Whether another vault has deployed it too. */
  readonly shared: boolean;
  /** Those of these inputs that the model does not set. The provider would unset what others have given them. */
  unmodelled(inputs: string): string[];
}

/** A resource of Snowflake's provider, as plain data. */
export interface ProviderResource {
  readonly type: "Warehouse" | "View" | "DynamicTable" | "StreamOnView" | "StreamOnTable" | "Task";
  readonly inputs: Readonly<Record<string, unknown>>;
  /** The inputs whose text may hold the value of a program's output, and is then as secret or unknown as that is. */
  readonly mayHoldOutputs: readonly string[];
  readonly options: {
    /** No input with a default such as "default": Pulumi would hand that back, and the provider refuses it. */
    readonly ignoreChanges?: string[];
    readonly replaceOnChanges?: string[];
    readonly deleteBeforeReplace?: boolean;
    readonly retainOnDelete?: boolean;
    readonly customTimeouts?: { readonly create: string };
  };
}
