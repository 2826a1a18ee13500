// Whose data a column is, and where a source says who that is.
import { tracksOf } from "../layout";
import type { PersonalColumn } from "../plan";
import type { Column, Hub, HubKey, Link, LinkKey, ObjectName, Source, Vault } from "../vault";

/** Where the rows of one source hold a person's business key. */
export interface Person {
  readonly hub: Hub;
  readonly key: HubKey;
}

export interface Personal {
  readonly hubs: readonly Hub[];
  /** In a source's column: who a row's value belongs to. Empty where the source does not say. */
  readonly people: readonly Person[];
  /** A policy of the user's own. */
  readonly mask?: ObjectName;
}

/** A column that the model calls personal. */
export interface Declaration extends Personal {
  readonly source: Source;
  readonly column: string;
}

/** By a table's entry in the manifest, the personal columns that stay although the model no longer has them. */
export type Retained = ReadonlyMap<string, readonly PersonalColumn[]>;

export interface Occurrence extends Person {
  readonly link?: Link;
  readonly role?: string;
}

export const isSamePerson = (a: Person, b: Person): boolean =>
  a.hub === b.hub &&
  a.key.collisionCode === b.key.collisionCode &&
  a.key.columns.every(({ name }, index) => name === b.key.columns[index]?.name);

export function distinctPeople<Each extends Person>(people: readonly Each[]): Each[] {
  return people.filter((person, index) => people.findIndex((other) => isSamePerson(person, other)) === index);
}

export function occurrencesIn(table: Hub | Link, key: HubKey | LinkKey): Occurrence[] {
  if (!("roles" in table)) return "columns" in key ? [{ hub: table, key }] : [];
  return table.kind
    .parentKeys(table, key)
    .map((each, index) => ({ ...each, link: table, role: table.roles[index]?.name }));
}

/** Each place where the source holds the key of a hub or link. */
export function keysOf(vault: Vault, source: Source): { table: Hub | Link; key: HubKey | LinkKey }[] {
  return [
    ...[...vault.hubs, ...vault.links].flatMap((table) =>
      table.feeds.flatMap((feed) => (feed.source === source ? feed.keys.map((key) => ({ table, key })) : [])),
    ),
    ...vault.satellites.flatMap(tracksOf).flatMap((satellite) => (satellite.source === source ? satellite.parent : [])),
  ];
}

/** Each place where the source holds a hub's key. */
export function occurrencesOf(vault: Vault, source: Source): Occurrence[] {
  return keysOf(vault, source).flatMap(({ table, key }) => occurrencesIn(table, key));
}

/** The source's columns that a hash key depends on. */
export function hashedInto(table: Hub | Link, key: HubKey | LinkKey): Column[] {
  return [...table.kind.keyColumns(key), ...(("hashedColumns" in key && key.hashedColumns) || [])];
}
