// What an account holds of a vault at one moment. Everything that compares it with a plan is pure.
import type { DataType } from "../../syntax/data-types";
import { stagingView } from "../names";
import type { LiveMasks } from "../objects/masking-policy/attached";
import type { Settings } from "../settings";
import type { Addition } from "./additions";
import type { Origin } from "./copies";
import type { Gate } from "./gate";
import type { LastLoad } from "./loads";
import { NO_MANIFEST, objectKey, type Entry, type Manifest, type ObjectKey, type Traits } from "./manifest";

export interface LiveColumn {
  readonly name: string;
  /** Left out for a type that a vault cannot store, such as GEOGRAPHY. */
  readonly type?: DataType;
  readonly nullable: boolean;
}

export interface LiveTable {
  readonly columns: readonly LiveColumn[];
  /** Whether it holds more than ghosts and sentinels. */
  readonly loaded: boolean;
  /** The column by whose time they are told from the other rows. */
  readonly dated?: string;
  readonly missingSeeds: readonly string[];
  readonly masks?: LiveMasks;
}

export interface LiveObject extends ObjectKey {
  /** Whether it bears our seal or comment. */
  readonly ours: boolean;
  readonly traits: Traits;
  /** The properties and parameters that are set on it, by their names in SQL. */
  readonly settings?: Traits;
  readonly secure?: boolean;
  readonly tracked?: boolean;
  readonly masks?: LiveMasks;
  readonly comment?: string;
  readonly started?: boolean;
  readonly stale?: boolean;
  readonly after?: readonly string[];
}

export interface Live extends Origin {
  readonly databaseExists: boolean;
  readonly schemas: ReadonlySet<string>;
  /** By `objectKey`. */
  readonly tables: ReadonlyMap<string, LiveTable>;
  readonly objects: ReadonlyMap<string, LiveObject>;
  readonly manifest: Manifest;
  /** This vault's manifest, where it was found in another schema than the model's. */
  readonly strayManifest?: Manifest;
  /** For a read-only vault: by `objectKey`, what other vaults have deployed in this database, with their names. */
  readonly neighbours: ReadonlyMap<string, string>;
  readonly gate?: Gate;
  /** What a deployment has noted down to put back on the objects that it replaces. */
  readonly additions?: Entry<readonly Addition[]>;
  /** For each table that the load log shows rows for, the sources that brought them. */
  readonly feeders: ReadonlyMap<string, ReadonlySet<string>>;
  readonly loads: readonly LastLoad[];
  /** By name, the SQL of staging views and tasks. Only where the manifest does not say how a source is read. */
  readonly definitions: ReadonlyMap<string, string>;
}

export const NOTHING_DEPLOYED: Live = {
  databaseExists: false,
  schemas: new Set(),
  tables: new Map(),
  objects: new Map(),
  manifest: NO_MANIFEST,
  neighbours: new Map(),
  feeders: new Map(),
  loads: [],
  definitions: new Map(),
};

/** The `objectKey` of all that the last whole deployment left. */
export function deployedKeys({ manifest }: Live): Set<string> {
  return new Set(manifest.objects.map(objectKey));
}

/** Whether an unfinished deployment, or one whose manifest is lost, may have made objects that are not listed. */
export function mayBeUnlisted({ gate, manifest }: Live): boolean {
  return gate !== undefined && (gate.state === "closed" || !manifest.deployment);
}

/** With the staging schema of the last whole deployment, which is the one schema that a model may change. */
export function asDeployed(settings: Settings, { deployment, objects }: Manifest): Settings {
  const views = new Set(deployment?.facts.sources.map((source) => stagingView(settings, source).name));
  const staging = objects.find(({ kind, name }) => kind === "view" && views.has(name))?.schema;
  return staging === undefined ? settings : { ...settings, schemas: { ...settings.schemas, staging } };
}
