import { resolveHashedColumns, resolvePeriod, resolveTracks } from "../../adopted/model";
import { APPLIED_END, SEQUENCE, extractTime, names } from "../../layout";
import { checkAppliedColumn, resolveAttributes, resolveKeyAttributes } from "../../model/attributes";
import { Registry, storedName } from "../../model/identifiers";
import { either } from "../../model/problems";
import { columnsOf, loadedTable, orphanPolicy, type LinkEntry, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { SourceEntry } from "../../model/sources";
import type { Role, Satellite } from "../../vault";
import { resolvePartners } from "../effectivity/model";
import { inferHub } from "../hub/model";
import type { SatelliteKind } from "../kind";
import { feedLink } from "../link/model";
import { lacks } from ".";
import { findParent, hubParent, linkParent } from "./parents";

/** Null if the satellite has no sound source or parent. Its other faults are reported all the same. */
export function resolveSatellite(draft: Draft<"satellites">, scope: Scope): Satellite | null {
  const { path, given } = draft;
  const { problems, naming } = scope;
  const kind = scope.satelliteKinds[given.kind ?? "standard"];
  if (!problems.isUnreadable([...path, "kind"])) checkKind(kind, draft, scope);
  const from = scope.sources.find(given.source, [...path, "source"]);
  const owner = findParent(`Satellite "${draft.label}"`, draft, scope);
  const parentTable = owner && ("hub" in owner ? owner.hub : owner.link);

  const placeholders = { parent: parentTable?.name, source: from?.source.name };
  const base = loadedTable("satellite", kind, draft, from ? [from.source] : [], scope, placeholders);
  const ownKey = given.columnNames?.hashKey;
  const hashKey = ownKey === undefined ? parentTable?.hashKey : naming.column("hubKey", base.name, ownKey, path);
  const hashdiff = naming.column("hashdiff", base.name, given.columnNames?.hashdiff, path);
  const columns = columnsOf(base, path, problems);
  columns.claim(hashKey, "the parent's hash key", path);
  columns.claim(hashdiff, "the hashdiff", path);
  for (const name of [SEQUENCE, APPLIED_END, ...names(kind.ownColumns)]) {
    columns.claim(name, "a column of the vault's own", path);
  }
  const childKeys = resolveKeyAttributes(given.childKeys ?? [], [...path, "childKeys"], from, columns, scope);
  const parent =
    from && owner && ("hub" in owner ? hubParent(owner, from, draft, scope) : linkParent(owner, from, draft, scope));
  const keys = [...(parent?.table.kind.keyColumns(parent.key) ?? []), ...childKeys.map((key) => key.from)];
  const attributes = resolveAttributes(draft, from, keys, columns, scope);
  const drivingKey =
    kind.modelKeys.includes("drivingKey") && owner && "link" in owner ? resolveDrivingKey(owner, draft, scope) : [];
  if (!from || !owner || !parent || hashKey === undefined) return null;

  const { source } = from;
  checkAppliedColumn(base, path, from, scope, extractTime({ kind, source }) && "extractedAt");
  const orphans = orphanPolicy(draft.given.orphans, source, scope);
  if (orphans === "infer" && base.load) {
    if ("hub" in owner && parent.type === "hub") inferHub(owner, source, parent.key, path, scope);
    if ("link" in owner && parent.type === "link") feedLink(owner, source, parent.key, { declared: 0, path }, scope);
  }
  const splitFrom = given.splitFrom === undefined ? undefined : storedName(given.splitFrom);
  if (splitFrom === base.name) {
    problems.add(
      "invalid-value",
      [...path, "splitFrom"],
      `Satellite "${draft.label}" cannot be split from itself.`,
      "Name the satellite that has its attributes so far.",
    );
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
    hashedColumns: resolveHashedColumns(given.hashedColumns, from, [...path, "hashedColumns"], scope),
    childKeys,
    drivingKey,
    partners:
      drivingKey.length > 0 && "link" in owner
        ? resolvePartners(draft, owner, { ...base, source, drivingKey }, problems)
        : undefined,
    lateRows,
    orphans,
    maxDeletedShare,
    period: resolvePeriod(draft, from, scope),
    otherTracks: resolveTracks(draft, kind, (track) => resolveSatellite(track, scope)),
    splitFrom,
  };
}

function checkKind(kind: SatelliteKind, draft: Draft<"satellites">, { problems, satelliteKinds }: Scope): void {
  const kinds = Object.values(satelliteKinds);
  for (const key of new Set(kinds.flatMap(({ modelKeys }) => modelKeys))) {
    if (kind.modelKeys.includes(key) || lacks(draft, key, problems) || !(key in draft.given)) continue;
    const takers = kinds.filter(({ modelKeys }) => modelKeys.includes(key)).map(({ name }) => name);
    const fix = `Remove it, or set \`kind\` to ${either(takers)}.`;
    problems.add("misplaced-key", [...draft.path, key], `A satellite of kind ${kind.name} takes no \`${key}\`.`, fix);
  }
  kind.check(draft, problems);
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
  if (!kind.modelKeys.includes("maxDeletes")) return undefined;
  if (from.source.extract === "full" || from.source.updatedInPlace) {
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
