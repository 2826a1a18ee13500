// All that the rest of the program may ask of a table's kind. Nothing is optional, so a new kind must answer it all.
// A resolved table carries its kind, and a method is only ever given a table of that kind.
import type { DataType } from "../../syntax/data-types";
import type { Check, Scope as AuditScope } from "../audit/scope";
import type { Context } from "../context";
import type { Identity, Traits } from "../deployment/manifest";
import type { Mapping } from "../lineage/mappings";
import type { Load } from "../loaders/load";
import type { Mart } from "../marts/types";
import type { Problems } from "../model/problems";
import type { Draft } from "../model/shape";
import type { ColumnPlan, SeedPlan, ViewPlan } from "../plan";
import type { Workload } from "../settings";
import type { Content } from "../snapshots/content";
import type { Sql } from "../sql";
import type { Staging } from "../staging";
import type {
  Bridge,
  Column,
  Hub,
  HubKey,
  Link,
  LinkKey,
  LoadedTable,
  OrphanPolicy,
  Pit,
  Role,
  Source,
  VaultTable,
} from "../vault";

export interface TableKind {
  /** Such as `Satellite, multi active`. */
  readonly title: string;
  /** Of all the tables of its type, such as `Satellites`. */
  readonly plural: string;
  /** The default of `vault.naming.tables`. */
  readonly tablePattern: string;
  /** Which of the vault's warehouses loads it. */
  readonly workload: Workload;
  /** The tables that it is built on, and so waits for. */
  parents(table: VaultTable): VaultTable[];
  /** Which columns fill each of its columns. */
  lineage(table: VaultTable): Mapping[];
  /** What its page of the site says, by heading. */
  facts(table: VaultTable): Readonly<Record<string, Fact>>;
  drawing(table: VaultTable): Drawing;
}

export type Fact =
  | string
  | undefined
  | { readonly code: readonly string[] }
  | { readonly parts: readonly (VaultTable | Source)[] }
  | { readonly roles: readonly Role[] }
  /** Each line is a sentence, in pieces. */
  | { readonly lines: readonly (readonly Fact[])[] };

/** A table in the site's diagrams. */
export interface Drawing {
  readonly under?: VaultTable;
  readonly note?: string;
  /** Each is a line to its hub. */
  readonly roles?: readonly Role[];
  /** The links on its page. Left out: those of the table that it is under, or else all that touch its hub. */
  readonly links?: readonly Link[];
}

/** A table that is loaded from sources. */
export interface LoadedKind extends TableKind {
  /** The system columns that it has no use for. */
  readonly foreignColumns: readonly ("hashdiff" | "lastSeen" | "collisionCode")[];
  /** Whether it stores versions, and so has the views `VC_` and `VH_` and the function `AT_`. */
  readonly keepsHistory: boolean;
  parents(table: VaultTable): (Hub | Link)[];
  /** Adds the warnings about a table that can be deployed. */
  advise(table: LoadedTable, problems: Problems): void;
  /** All but the audit columns. */
  columns(table: LoadedTable, hashType: DataType): ColumnPlan[];
  seeds(context: Context, table: LoadedTable): SeedPlan[];
  /** Nothing, where it has no parent to miss. */
  orphanPolicy(table: LoadedTable, source: Source): OrphanPolicy | undefined;
  /** The body of the task that loads it from one source. */
  loader(load: Load, table: LoadedTable): string;
  /** What its stored rows depend on, and what therefore cannot change. */
  identity(table: LoadedTable): Identity;
  audit(scope: AuditScope, table: LoadedTable): Check[];
}

/** A list of keys, which a satellite can describe. `key` says where a source holds one. */
export interface KeyListKind extends LoadedKind {
  /** The source's columns that make up the key. */
  keyColumns(key: HubKey | LinkKey): readonly Column[];
  /** The one of them that fills the stored column with this name. */
  columnFor(table: Hub | Link, key: HubKey | LinkKey, name: string): Column | undefined;
  /** The hubs whose business keys are in its key. */
  hubs(table: Hub | Link): Hub[];
  /** For each of its parents, where the source holds that one's key. */
  parentKeys(table: Hub | Link, key: HubKey | LinkKey): { hub: Hub; key: HubKey }[];
  /** The column of the staging view that has the hash key. Asking for it adds it. */
  stagedKey(staging: Staging, table: Hub | Link, key: HubKey | LinkKey): Column;
  keyIdentity(source: Source, table: Hub | Link, key: HubKey | LinkKey): Traits;
}

/** What the shared columns, views and load rules ask of a satellite or reference table. */
export interface VersionTraits {
  /** The columns that the kind itself fills, in place of attributes. */
  readonly ownColumns: readonly Column[];
  /** Whether the hashdiff is of the model's attributes. If not, the loader works it out. */
  readonly hasAttributes: boolean;
  /** Whether a row is compared with the one before it. Only then do deletes, deliveries and sightings count. */
  readonly hasTimeline: boolean;
  /** Whether all the rows of a key and an instant make one version. */
  readonly storesSets: boolean;
  /** Whether a key can have several rows at one instant, of which none corrects another. */
  readonly storesEvents: boolean;
  /** Whether it says which keys are there, and not what they are like. */
  readonly recordsPresence: boolean;
}

export interface VersionedKind extends LoadedKind, VersionTraits {
  /** As the manifest records it, and for a satellite as the model spells it. */
  readonly name: string;
}

/** What only a satellite's kind decides. */
export interface SatelliteTraits extends VersionTraits {
  /** Of the keys that only some kinds take, those that this one does. */
  readonly modelKeys: readonly (keyof Draft<"satellites">["given"])[];
  /** Why a PIT cannot point into it, if it cannot. */
  readonly barsPit: string | false;
  /** Adds the errors in what the model says. */
  check(draft: Draft<"satellites">, problems: Problems): void;
}

export interface SatelliteKind extends VersionedKind, SatelliteTraits {}

/** Snapshots of other tables, by date. */
export interface SnapshotKind extends TableKind {
  /** Whether each of its tables has a view `VP_`, which joins it to its parents. */
  readonly hasView: boolean;
  content(context: Context, table: Pit | Bridge): Content;
  views(context: Context, table: Pit | Bridge): ViewPlan[];
}

/** A view or dynamic table for reports. Its parents are all that its query reads. */
export interface MartKind extends TableKind {
  /** It gives the mart's `columns`. With a target lag, it keeps to what refreshes incrementally. */
  query(context: Context, mart: Mart): Sql;
  /** The checks of its grain. */
  audit(scope: AuditScope, mart: Mart): Check[];
}
