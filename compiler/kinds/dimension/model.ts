import { VARCHAR } from "../../../syntax/data-types";
import { names } from "../../layout";
import { MartColumns, columnRegistry, martBase } from "../../marts/model";
import type { Dimension, Lookup } from "../../marts/types";
import { writtenName } from "../../model/identifiers";
import type { Path } from "../../model/problems";
import { tablePath, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { Hub, Satellite } from "../../vault";
import { STATUS } from "../status";
import { DIMENSION } from ".";
import { IS_CURRENT, IS_DELETED, VALID_FROM, VALID_TO } from "./columns";
import { areComparable } from "./lookups";

/** Null if the hub is unknown. */
export function resolveDimension(draft: Draft<"dimensions">, scope: Scope): Dimension | null {
  const { label, path, given } = draft;
  const { problems } = scope;
  const base = martBase("dimension", DIMENSION, draft, scope);
  if (given.hub === undefined && !["hub", "from", "to"].some((key) => problems.isUnreadable([...path, key]))) {
    const fix = "Name its `hub`, or give a date dimension `from` and `to`.";
    problems.add("missing-key", [...path, "hub"], `Dimension "${label}" has no hub.`, fix);
  }
  const hub = scope.hubs.find(given.hub, [...path, "hub"])?.hub;
  if (!hub) return null;

  const key = `${base.name}_KEY`;
  const columns = new MartColumns(base.table, problems);
  columns.add({ name: key, type: VARCHAR }, "the dimension's key", path);
  for (const name of hub.keys) columns.add({ name, type: VARCHAR }, `the business key "${writtenName(name)}"`, path);
  const parts = Object.entries(given.attributes ?? {}).flatMap(([written, chosen]) => {
    const at = [...path, "attributes", written];
    const satellite = satelliteOf(hub, written, at, scope);
    if (!satellite || fansOut(satellite, at, scope)) return [];
    const table = `satellite "${satellite.label}"`;
    const home = [...tablePath(satellite), "attributes"];
    const stored = columnRegistry(satellite.attributes, `attribute of ${table}`, home, problems);
    const attributes = columns.choose(chosen, stored, table, at);
    return attributes.length > 0 ? { satellite, attributes } : [];
  });
  const lookups = resolveLookups(draft, columns, scope);
  const status = resolveStatus(hub, draft, scope);
  const keepsHistory = given.type === 2;
  for (const column of [...(status ? [IS_DELETED] : []), ...(keepsHistory ? [VALID_FROM, VALID_TO, IS_CURRENT] : [])]) {
    columns.add(column, "a column of the dimension's own", path);
  }
  return { ...base, type: "dimension", columns: columns.all, key, hub, keepsHistory, parts, status, lookups };
}

function satelliteOf(hub: Hub, written: string | undefined, path: Path, scope: Scope): Satellite | undefined {
  const satellite = scope.satellites.find(written, path) ?? undefined;
  if (!satellite || satellite.parent.table === hub) return satellite;
  const { type, label } = satellite.parent.table;
  const cause = `Satellite "${satellite.label}" describes ${type} "${label}", not hub "${hub.label}".`;
  scope.problems.add("mart", path, cause, "Take a satellite of the dimension's hub, or make a fact of this one.");
  return undefined;
}

function fansOut({ label, kind, childKeys }: Satellite, path: Path, { problems }: Scope): boolean {
  const reason =
    (kind.storesSets && "holds a set of rows for a key") ||
    (kind.storesEvents && "holds every event of a key") ||
    (childKeys.length > 0 && `holds a row for each ${names(childKeys).map(writtenName).join(" and ")} of a key`);
  if (!reason) return false;
  const cause = `Satellite "${label}" is ${kind.name}, and ${reason}. The dimension would fan out, and a fact that joins it would count twice.`;
  problems.add("fan-out", path, cause, "Make a fact of it, or reduce it to one row for each key in a derived source.");
  return true;
}

function resolveStatus(hub: Hub, { path, given }: Draft<"dimensions">, scope: Scope): Satellite | undefined {
  const at = [...path, "status"];
  const satellite = satelliteOf(hub, given.status, at, scope);
  if (!satellite || satellite.kind.ownColumns.includes(STATUS)) return satellite;
  const cause = `Satellite "${satellite.label}" is ${satellite.kind.name}, and records no deletes.`;
  scope.problems.add("mart", at, cause, "Name a satellite of kind status.");
  return undefined;
}

function resolveLookups({ label, path, given }: Draft<"dimensions">, columns: MartColumns, scope: Scope): Lookup[] {
  const { problems } = scope;
  const noun = `business key or attribute of dimension "${label}"`;
  const codes = columnRegistry(columns.all.slice(1), noun, [...path, "attributes"], problems);
  return Object.entries(given.lookups ?? {}).flatMap(([name, lookup]) => {
    const at = [...path, "lookups", name];
    const reference = scope.references.find(lookup.reference ?? name, at);
    if (!reference) return [];
    const table = `reference table "${reference.label}"`;
    const keys = names(reference.keys).map(writtenName);
    const written = lookup.by ?? keys;
    if (written.length !== keys.length) {
      const fansOut = written.length < keys.length;
      const cause = `The code of ${table} is ${keys.join(", ")}, and \`by\` gives ${written.join(", ")}.`;
      const result = fansOut ? " Part of a code finds several rows, so the dimension would fan out." : "";
      problems.add(fansOut ? "fan-out" : "mart", [...at, "by"], cause + result, "Give one column for each.");
    }
    const by = written.flatMap(
      (column) => codes.find(column, [...at, "by"], "Show it under `attributes`, or name another under `by`.") ?? [],
    );
    reference.keys.forEach((key, index) => {
      const code = by[index];
      if (!code || by.length !== keys.length || areComparable(key.type, code.type)) return;
      const cause = `"${writtenName(code.name)}" is a ${code.type.kind}, and "${writtenName(key.name)}" of ${table} a ${key.type.kind}, so no code would find its label.`;
      problems.add("invalid-type", [...at, "by"], cause, "Give both one type, with `derive` in a source.");
    });
    const home = [...tablePath(reference), "attributes"];
    const stored = columnRegistry(reference.attributes, `attribute of ${table}`, home, problems);
    const attributes = columns.choose(lookup.attributes, stored, `lookup "${name}"`, [...at, "attributes"]);
    return { reference, by, attributes };
  });
}
