import { resolveLayout } from "../adopted/model";
import type { LoadedSection, SatelliteKinds } from "../kinds";
import type { LoadedKind } from "../kinds/kind";
import type { Calendar, Dimension } from "../marts/types";
import type { Settings } from "../settings";
import type { Feed, Hub, HubKey, Link, LinkFeed, LinkKey, LoadedTable, LoadedTableBase, OrphanPolicy } from "../vault";
import type { Reference, Role, Satellite, Source, VaultTable } from "../vault";
import { Namespace, storedName, type Registry } from "./identifiers";
import type { Naming } from "./naming";
import type { Path, Problems } from "./problems";
import type { Draft, VaultDraft } from "./shape";
import type { SourceEntry } from "./sources";
import type { StoredTypes } from "./types";

/** What the parts of a model can see of each other while it is resolved. */
export interface Scope {
  readonly problems: Problems;
  readonly settings: Settings;
  readonly satelliteKinds: SatelliteKinds;
  readonly defaults: VaultDraft;
  readonly naming: Naming;
  readonly types: StoredTypes;
  readonly sources: Registry<SourceEntry>;
  readonly hubs: Registry<HubEntry>;
  readonly links: Registry<LinkEntry>;
  /** Null stands for a satellite whose faults are already reported. */
  readonly satellites: Registry<Satellite | null>;
  readonly references: Registry<Reference | null>;
  readonly dimensions: Registry<Dimension | Calendar | null>;
}

/** A table's feeds by source, in chain order. They grow as links and satellites infer their parents. */
export type Feeds<Key, Each extends Feed<Key>> = Map<Source, Each & { readonly keys: Key[] }>;

export interface HubEntry extends Draft<"hubs"> {
  readonly hub: Hub;
  readonly feeds: Feeds<HubKey, Feed<HubKey>>;
}

export interface LinkEntry extends Draft<"links"> {
  readonly link: Link;
  readonly feeds: Feeds<LinkKey, LinkFeed>;
  readonly roles: readonly RoleEntry[];
  /** False if a hub is unknown, so that no mapping can be checked against the roles. */
  readonly sound: boolean;
}

export interface RoleEntry {
  readonly label: string;
  readonly role: Role;
  readonly hub: HubEntry;
}

export function tablePath({ type, label }: VaultTable): Path {
  return [`${type}s`, label];
}

export function isDerived(source: Source): boolean {
  return source.origin.kind === "query";
}

/** `after` is filled in once all tables are known. */
export function loadedTable(
  type: LoadedTable["type"],
  kind: LoadedKind,
  draft: Draft<LoadedSection>,
  sources: readonly Source[],
  scope: Scope,
  placeholders = {},
): LoadedTableBase {
  const { naming, settings } = scope;
  return {
    name: storedName(draft.label),
    label: draft.label,
    table: naming.table(type, kind, draft, placeholders),
    description: draft.given.description,
    audit: naming.audit(type, kind, draft),
    layout: resolveLayout(draft, scope),
    load: draft.given.load ?? true,
    readOnly: settings.readOnly && !(sources.length > 0 && sources.every(isDerived)),
    after: [],
  };
}

/** The names of a table's columns, with the audit columns already taken. */
export function columnsOf({ table, audit, layout }: LoadedTableBase, path: Path, problems: Problems): Namespace {
  const columns = new Namespace(problems, table);
  for (const [key, name] of Object.entries(audit)) columns.claim(name, `the audit column "${key}"`, path);
  for (const [name] of layout?.constants ?? []) columns.claim(name, "a constant", path);
  const { start, end, roles = [] } = layout?.period ?? {};
  for (const name of [start?.name, end?.name, ...roles.map(({ column }) => column)])
    columns.claim(name, "a column of the period", path);
  columns.claim(layout?.activeFlag, "the column isActive", path);
  return columns;
}

export function orphanPolicy(given: OrphanPolicy | undefined, source: Source, { defaults }: Scope): OrphanPolicy {
  return given ?? (isDerived(source) ? "fail" : (defaults.orphans ?? "infer"));
}
