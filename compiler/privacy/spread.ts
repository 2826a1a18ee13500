// A column that comes from a personal one is personal too.
import { tableEntry } from "../deployment/manifest";
import type { Dataset, LineageColumn } from "../lineage/graph";
import { tableLabel } from "../model/identifiers";
import type { Plan } from "../plan";
import type { Hub, Source, Vault } from "../vault";
import { distinctPeople, occurrencesOf, type Person, type Personal } from "./people";

export function markPersonal({ vault, tables, retained }: Plan, datasets: readonly Dataset[]): void {
  const declared = new Set<LineageColumn>();
  const changed: LineageColumn[] = [];
  const mark = (column: LineageColumn, more: Personal): void => {
    const { personal: before } = column;
    if (declared.has(column)) return;
    const hubs = [...new Set([...(before?.hubs ?? []), ...more.hubs])];
    const people = distinctPeople([...(before?.people ?? []), ...whoseIs(vault, column, more)]);
    const agree = !before || (before.mask && more.mask && tableLabel(before.mask) === tableLabel(more.mask));
    const mask = agree ? more.mask : undefined;
    if (before?.hubs.length === hubs.length && before.people.length === people.length && !before.mask === !mask) return;
    column.personal = { hubs, people, mask };
    changed.push(column);
  };
  const inSource = (source: Source, { hubs }: Personal): Personal => ({
    hubs,
    people: occurrencesOf(vault, source).filter(({ hub }) => hubs.includes(hub)),
  });
  const columnsOf = (owner: unknown, name: string): LineageColumn[] =>
    datasets.flatMap((each) => (each.owner === owner ? each.columns.filter((column) => column.name === name) : []));

  for (const { source, column: name, ...personal } of vault.personal ?? []) {
    for (const column of columnsOf(source, name)) {
      mark(column, personal);
      declared.add(column);
    }
    // Also where the source only refers to the hub, and does not feed it.
    for (const { hub, key } of occurrencesOf(vault, source).filter(({ hub }) => !hub.readOnly)) {
      const part = hub.keys[key.columns.findIndex((column) => column.name === name)];
      const mask = key.columns.some((each) => each.name === name && each.type.kind === "VARCHAR")
        ? personal.mask
        : undefined;
      for (const column of part === undefined ? [] : columnsOf(hub, part)) mark(column, { ...personal, mask });
    }
  }
  for (const table of tables) {
    for (const { column: name, hubs } of retained?.get(tableEntry(table)) ?? []) {
      const { owner } = table;
      const names = owner !== "vault" && "hashdiff" in owner ? [name, owner.hashdiff] : [name];
      const personal = { hubs: vault.hubs.filter((hub) => hubs.includes(hub.table)), people: [] };
      for (const column of names.flatMap((each) => columnsOf(owner, each))) mark(column, personal);
    }
  }

  for (const from of changed) {
    const { personal, dataset } = from;
    if (!personal) continue;
    for (const { column: to, via } of from.outputs) {
      if (via === "hash" && !isHashdiff(to)) continue;
      const { owner } = to.dataset;
      // That a key is there, or gone, is no value of hers.
      if ("source" in owner && !owner.kind.hasAttributes) continue;
      const mask = via === "copy" && to.type?.kind === from.type?.kind ? personal.mask : undefined;
      if ("origin" in owner && owner !== dataset.owner) mark(to, { ...inSource(owner, personal), mask });
      else mark(to, { ...personal, people: "origin" in dataset.owner ? personal.people : [], mask });
    }
    // A business key is the same value in every source that brings it.
    if (!("feeds" in dataset.owner)) continue;
    for (const { column } of from.inputs) {
      const { owner } = column.dataset;
      if ("origin" in owner && !column.personal) mark(column, inSource(owner, personal));
    }
    for (const source of vault.sources) {
      for (const column of keyParts(vault, source, from).flatMap((name) => columnsOf(source, name))) {
        if (!column.personal) mark(column, inSource(source, personal));
      }
    }
  }
}

/** The source's columns that stand for this column of a hub, in a link's or a satellite's key too. */
function keyParts(vault: Vault, source: Source, { name, dataset }: LineageColumn): string[] {
  return occurrencesOf(vault, source).flatMap(({ hub, key }) =>
    hub === dataset.owner ? (key.columns[hub.keys.indexOf(name)]?.name ?? []) : [],
  );
}

/** Where a row has the keys of two people, each key is its own person's alone. */
function whoseIs(vault: Vault, { name, dataset: { owner } }: LineageColumn, { hubs, people }: Personal): Person[] {
  const all = "origin" in owner ? occurrencesOf(vault, owner) : [];
  const named = all.filter(({ hub, key }) => hubs.includes(hub) && key.columns.some((each) => each.name === name));
  const isNamed = (hub: Hub): boolean => named.some((each) => each.hub === hub);
  return [...named, ...people.filter(({ hub }) => !isNamed(hub))];
}

/** Any other hash is a key. That stays readable, since nothing could be joined without it. */
export function isHashdiff({ name, dataset: { owner } }: LineageColumn): boolean {
  return "hashdiff" in owner && owner.hashdiff === name;
}
