import { APPLIED_END, END_DATE, SEQUENCE, START_DATE, STATUS, extractTime } from "../../layout";
import type { Role, Satellite, SatelliteKind } from "../../vault";
import { checkAppliedColumn, resolveAttributes, resolveKeyAttributes } from "../../model/attributes";
import { inferHub } from "../hub/model";
import { Registry, storedName } from "../../model/identifiers";
import { feedLink } from "../link/model";
import { findParent, hubParent, linkParent } from "./parents";
import { either } from "../../model/problems";
import { columnsOf, loadedTable, orphanPolicy, type LinkEntry, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { SourceEntry } from "../../model/sources";

type Given = Draft<"satellites">["given"];

const WITH_ATTRIBUTES: readonly SatelliteKind[] = ["standard", "nonHistorized", "multiActive", "dependentChild"];

/** The keys that only some kinds take. */
const KINDS_BY_KEY: Partial<Record<keyof Given, readonly SatelliteKind[]>> = {
  attributes: WITH_ATTRIBUTES,
  renamedFrom: WITH_ATTRIBUTES,
  lateRows: ["standard"],
  childKeys: ["dependentChild"],
  drivingKey: ["effectivity"],
  maxDeletes: ["status", "effectivity"],
};

const OWN_COLUMNS: Partial<Record<SatelliteKind, readonly string[]>> = {
  status: [STATUS.name],
  effectivity: [START_DATE.name, END_DATE.name],
};

/** Null if the satellite has no sound source or parent. Its other faults are reported all the same. */
export function resolveSatellite(draft: Draft<"satellites">, scope: Scope): Satellite | null {
  const { path, given } = draft;
  const { problems, naming } = scope;
  const kind = given.kind ?? "standard";
  if (!problems.isUnreadable([...path, "kind"])) checkKind(kind, draft, scope);
  const from = scope.sources.find(given.source, [...path, "source"]);
  const owner = findParent(draft, scope);
  const parentTable = owner && ("hub" in owner ? owner.hub : owner.link);

  const placeholders = { parent: parentTable?.name, source: from?.source.name };
  const base = loadedTable("satellite", draft, from ? [from.source] : [], scope, placeholders);
  const ownKey = given.columnNames?.hashKey;
  const hashKey = ownKey === undefined ? parentTable?.hashKey : naming.column("hubKey", base.name, ownKey, path);
  const hashdiff = naming.column("hashdiff", base.name, given.columnNames?.hashdiff, path);
  const columns = columnsOf(base, path, problems);
  columns.claim(hashKey, "the parent's hash key", path);
  columns.claim(hashdiff, "the hashdiff", path);
  for (const name of [SEQUENCE, APPLIED_END, ...(OWN_COLUMNS[kind] ?? [])]) {
    columns.claim(name, "a column of the vault's own", path);
  }
  const childKeys = resolveKeyAttributes(given.childKeys ?? [], [...path, "childKeys"], from, columns, scope);
  const attributes = resolveAttributes(draft, from, columns, scope);
  const drivingKey = kind === "effectivity" && owner && "link" in owner ? resolveDrivingKey(owner, draft, scope) : [];
  if (!from || !owner || hashKey === undefined) return null;

  const { source } = from;
  checkAppliedColumn(base, path, from, scope, extractTime({ type: "satellite", kind, source }) && "extractedAt");
  const orphans = orphanPolicy(draft, source, scope);
  const parent = "hub" in owner ? hubParent(owner, from, draft, scope) : linkParent(owner, from, draft, scope);
  if (orphans === "infer" && base.load) {
    if ("hub" in owner && parent.type === "hub") inferHub(owner, source, parent.key, path, scope);
    if ("link" in owner && parent.type === "link") feedLink(owner, source, parent.key, { inferred: true, path }, scope);
  }
  const lateRows = given.lateRows ?? "keep";
  const maxDeletedShare = resolveDeleteLimit(kind, draft, from, scope);
  return {
    ...base,
    type: "satellite",
    kind,
    parent,
    source,
    hashKey,
    hashdiff,
    attributes,
    childKeys,
    drivingKey,
    lateRows,
    orphans,
    maxDeletedShare,
  };
}

function checkKind(kind: SatelliteKind, { label, path, given }: Draft<"satellites">, { problems }: Scope): void {
  const lacks = (key: keyof Given): boolean =>
    Object.keys(given[key] ?? {}).length === 0 && !problems.isUnreadable([...path, key]);
  for (const [key, kinds] of Object.entries(KINDS_BY_KEY)) {
    if (kinds.includes(kind) || lacks(key as keyof Given) || !(key in given)) continue;
    const fix = `Remove it, or set \`kind\` to ${either(kinds)}.`;
    problems.add("misplaced-key", [...path, key], `A satellite of kind ${kind} takes no \`${key}\`.`, fix);
  }
  if (kind === "dependentChild" && lacks("childKeys")) {
    const fix = "Add `childKeys`: the columns that tell the children of one parent apart.";
    problems.add("missing-key", [...path, "childKeys"], `The dependent child "${label}" has no child keys.`, fix);
  } else if (kind !== "dependentChild" && WITH_ATTRIBUTES.includes(kind) && lacks("attributes")) {
    const fix = "List them under `attributes`, or use kind status or recordTracking to record keys alone.";
    problems.add("missing-key", [...path, "attributes"], `Satellite "${label}" has no attributes.`, fix);
  }
  if (kind === "effectivity" && given.hub !== undefined) {
    const cause = "An effectivity satellite says when a relationship held, so its parent is a link.";
    problems.add("misplaced-key", [...path, "hub"], cause, "Name a `link`, or use kind status for a hub.");
  }
}

function resolveDrivingKey(
  link: LinkEntry,
  { path, given }: Draft<"satellites">,
  { problems }: Scope,
): readonly Role[] {
  if (!given.drivingKey || !link.sound) return link.link.roles;
  const roles = new Registry<Role>(problems, `role of link "${link.label}"`, [...link.path, "hubs"]);
  for (const { label, role } of link.roles) roles.declare(label, link.path, role);
  const named = given.drivingKey.map(storedName);
  given.drivingKey.forEach((label, index) => {
    const at = [...path, "drivingKey", index];
    if (named.indexOf(storedName(label)) === index) roles.find(label, at);
    else problems.add("duplicate", at, `The role "${label}" is listed twice.`, "Remove one of them.");
  });
  return link.link.roles.filter(({ name }) => named.includes(name));
}

function resolveDeleteLimit(
  kind: SatelliteKind,
  { path, given }: Draft<"satellites">,
  from: SourceEntry,
  scope: Scope,
): number | undefined {
  if (!KINDS_BY_KEY.maxDeletes?.includes(kind)) return undefined;
  if (from.source.extract === "full") {
    const limit = given.maxDeletes ?? from.given.maxDeletes ?? scope.defaults.maxDeletes;
    return limit === undefined ? undefined : Number(`${parseFloat(limit)}e-2`);
  }
  if (given.maxDeletes !== undefined) {
    const cause = `\`maxDeletes\` limits what a full extract deletes, and source "${from.label}" is not one.`;
    scope.problems.add(
      "misplaced-key",
      [...path, "maxDeletes"],
      cause,
      "Remove it, or set `extract: full` on the source.",
    );
  }
  return undefined;
}
