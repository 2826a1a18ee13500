import { END_DATE } from "../../layout";
import { Namespace, storedName } from "../../model/identifiers";
import type { Path } from "../../model/problems";
import type { LinkEntry, Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import { resolveSnapshots } from "../../model/snapshots";
import type { Bridge, BridgeStep, Hub, Role, Satellite } from "../../vault";
import { BRIDGE } from ".";

/** A hub that a path has reached, by a role of one of its links. */
interface Stop {
  readonly step: number;
  readonly role: Role;
}

export function resolveBridge(draft: Draft<"bridges">, satellites: readonly Satellite[], scope: Scope): Bridge | null {
  const { path, given } = draft;
  const base = resolveSnapshots("bridge", BRIDGE, draft, scope);
  const hub = scope.hubs.find(given.hub, [...path, "hub"])?.hub;
  const written = (given.links ?? []).map((step, index) => {
    const at = [...path, "links", index];
    const { link, from } = typeof step === "string" ? { link: step, from: undefined } : step;
    return { entry: scope.links.find(link, at), from, at };
  });
  if (!hub) return null;

  const steps: BridgeStep[] = [];
  const stops: Stop[] = [];
  const columns = new Namespace(scope.problems, `bridge "${draft.label}"`);
  for (const [step, { entry, from, at }] of written.entries()) {
    const way = entry?.sound ? enter(entry, from, stops, hub, at, scope) : undefined;
    if (!entry || !way) break;
    const { link } = entry;
    columns.claim(link.hashKey, `the key of link "${link.label}"`, at);
    // A role has one column in the bridge, so links that share a role must agree on it.
    const shared = link.roles.flatMap((role) => {
      const stop = stops.find((known) => known.role.hashKey === role.hashKey && known.role.hub === role.hub);
      if (!stop) columns.claim(role.hashKey, `the role "${role.name}" of link "${link.label}"`, at);
      return stop ? { role, step: stop.step, equals: stop.role } : [];
    });
    const entered =
      way.stop && !shared.some(({ role }) => role === way.role)
        ? [{ role: way.role, step: way.stop.step, equals: way.stop.role }]
        : [];
    const effectivity = satellites.filter(
      ({ parent, kind }) => parent.table === link && kind.ownColumns.includes(END_DATE),
    );
    steps.push({ link, joins: [...entered, ...shared], effectivity });
    stops.push(
      { step, role: way.role },
      ...link.roles.filter((role) => role !== way.role).map((role) => ({ step, role })),
    );
  }
  return { ...base, type: "bridge", hub, links: steps.map(({ link }) => link), path: steps };
}

/** The role by which a path enters a link: one that it has met by name, else one of the hub that it reached last. */
function enter(
  { link, roles }: LinkEntry,
  from: string | undefined,
  stops: readonly Stop[],
  start: Hub,
  path: Path,
  { problems }: Scope,
): { readonly role: Role; readonly stop?: Stop } | undefined {
  const candidates = link.roles.filter(({ name }) => from === undefined || name === storedName(from));
  if (from !== undefined && candidates.length === 0) {
    const fix = problems.suggest(
      from,
      roles.map(({ label }) => label),
      "Name one of its roles.",
    );
    problems.add("unknown-name", [...path, "from"], `No role of link "${link.label}" is named "${from}".`, fix);
    return undefined;
  }
  const ways = [...stops]
    .reverse()
    .flatMap((stop) => candidates.filter(({ hub }) => hub === stop.role.hub).map((role) => ({ role, stop })));
  const first = candidates.find(({ hub }) => hub === start);
  const way =
    stops.length === 0
      ? first && { role: first }
      : (ways.find(({ role, stop }) => role.hashKey === stop.role.hashKey) ?? ways[0]);
  if (!way) {
    const reached = [...new Set([start, ...stops.map(({ role }) => role.hub)])].map(({ label }) => label).join(", ");
    const cause = `Link "${link.label}" does not continue the path, which has reached the hubs ${reached}.`;
    problems.add("snapshot", path, cause, "List the links in the order in which they lead on from the bridge's hub.");
  }
  return way;
}
