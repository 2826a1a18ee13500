// Which columns fill each column of a vault table, as the model maps them.
import {
  END_DATE,
  DRIVING_KEY,
  SEQUENCE,
  START_DATE,
  STATUS,
  appliedColumn,
  extractTime,
  hashedAttributes,
  type Versioned,
} from "../layout";
import { linkKeyColumns } from "../model/keys";
import { pointer } from "../kinds/pit/content";
import type { Bridge, Column, Hub, Link, LoadedTable, Pit, Satellite, Source, VaultTable } from "../vault";
import type { Derivation } from "./graph";
import { namesIn } from "./user-sql";

export interface Mapping {
  /** Nothing, where the table lacks that audit column. */
  readonly column: string | undefined;
  readonly from: Source | LoadedTable;
  readonly inputs: readonly string[];
  readonly via: Derivation;
}

type Mapper = (
  column: string | undefined,
  inputs: readonly (Pick<Column, "name"> | undefined)[],
  via: Derivation,
) => Mapping;

const mapperOf =
  (from: Mapping["from"]): Mapper =>
  (column, inputs, via) => ({ column, from, via, inputs: inputs.flatMap((input) => input?.name ?? []) });

export function mappingsOf(table: VaultTable): Mapping[] {
  switch (table.type) {
    case "hub":
      return hubMappings(table);
    case "link":
      return linkMappings(table);
    case "satellite":
      return [...versionMappings(table), ...satelliteMappings(table)];
    case "reference":
      return [
        ...versionMappings(table),
        ...table.keys.map(({ name, from }) => mapperOf(table.source)(name, [from], "copy")),
      ];
    case "pit":
      return pitMappings(table);
    case "bridge":
      return bridgeMappings(table);
  }
}

function timeMappings(table: LoadedTable, source: Source): Mapping[] {
  const { audit } = table;
  const [map, time] = [mapperOf(source), extractTime(table) ?? source.appliedAt];
  return [map(audit.applied, [time], "copy"), map(audit.lastSeen, [time], "aggregate")];
}

function hubMappings(hub: Hub): Mapping[] {
  return hub.feeds.flatMap(({ source, keys }) => {
    const map = mapperOf(source);
    const ofKeys = keys.flatMap(({ columns }) => [
      map(hub.hashKey, columns, "hash"),
      ...hub.keys.map((name, index) => map(name, [columns[index]], "copy")),
    ]);
    return [...ofKeys, ...timeMappings(hub, source)];
  });
}

function linkMappings(link: Link): Mapping[] {
  return link.feeds.flatMap(({ source, keys }) => {
    const map = mapperOf(source);
    const ofKeys = keys.flatMap((key) => [
      map(link.hashKey, linkKeyColumns(key), "hash"),
      ...link.roles.map(({ hashKey }, index) => map(hashKey, key.roles[index]?.columns ?? [], "hash")),
      ...link.childKeys.map((name, index) => map(name, [key.childKeys[index]], "copy")),
    ]);
    return [...ofKeys, ...timeMappings(link, source)];
  });
}

function versionMappings(table: Versioned): Mapping[] {
  const map = mapperOf(table.source);
  const attributes = hashedAttributes(table);
  return [
    ...attributes.map(({ name, from }) => map(name, [from], "copy")),
    map(
      table.hashdiff,
      attributes.map(({ from }) => from),
      "hash",
    ),
    map(SEQUENCE, [table.source.orderBy], "copy"),
    ...timeMappings(table, table.source),
  ];
}

function satelliteMappings(satellite: Satellite): Mapping[] {
  const { parent, source, kind, hashdiff, drivingKey } = satellite;
  const deletion = namesIn(source.deletedWhen).map((name) => ({ name }));
  const map = mapperOf(source);
  const keyColumns = parent.type === "hub" ? parent.key.columns : linkKeyColumns(parent.key);
  const key = map(satellite.hashKey, keyColumns, "hash");
  if (kind === "recordTracking") return [key, map(hashdiff, [source.appliedAt], "hash")];
  if (kind === "status") {
    const inputs = [...keyColumns, ...deletion];
    return [key, map(STATUS.name, inputs, "expression"), map(hashdiff, inputs, "hash")];
  }
  if (kind !== "effectivity" || parent.type !== "link") return [key];
  const driving = drivingKey.flatMap((role) => parent.key.roles[parent.table.roles.indexOf(role)]?.columns ?? []);
  const time = extractTime(satellite) ?? source.appliedAt;
  return [
    key,
    map(DRIVING_KEY, driving, "hash"),
    map(START_DATE.name, [time], "expression"),
    map(END_DATE.name, [time, ...deletion], "expression"),
    map(hashdiff, [time, ...deletion], "hash"),
  ];
}

function pitMappings({ hub, satellites }: Pit): Mapping[] {
  return [copied(hub, hub.hashKey), ...satellites.flatMap(pointerMappings)];
}

function pointerMappings(satellite: Satellite): Mapping[] {
  const { hashKey, applied, loaded } = pointer(satellite);
  return [
    copied(satellite, satellite.hashKey, hashKey),
    copied(satellite, appliedColumn(satellite), applied),
    copied(satellite, satellite.audit.loaded, loaded),
  ];
}

function bridgeMappings({ links }: Bridge): Mapping[] {
  return links.flatMap((link) => [link, ...link.roles].map(({ hashKey }) => copied(link, hashKey)));
}

function copied(from: LoadedTable, name: string, column = name): Mapping {
  return { column, from, inputs: [name], via: "copy" };
}
