import { FIRST_POSSIBLE_DAY as EARLIEST, LAST_POSSIBLE_DAY as LATEST } from "../snapshots/calendar";
import type { Bridge, BridgeStep, Cadence, Hub, Link, Pit, Role, Satellite, SnapshotsBase } from "../vault";
import { Namespace, storedName } from "./identifiers";
import type { Path } from "./problems";
import type { LinkEntry, Scope } from "./scope";
import type { Draft } from "./shape";
import { inLargestUnit, isDate, readDuration } from "./time";

const SUFFIXES: Readonly<Record<Cadence, string>> = { day: "DAILY", week: "WEEKLY", month: "MONTHLY" };
const CADENCES = Object.keys(SUFFIXES) as Cadence[];

function resolveSnapshots(
  type: "pit" | "bridge",
  draft: Draft<"pits" | "bridges">,
  scope: Scope,
): SnapshotsBase | undefined {
  const { label, path, given } = draft;
  const { problems } = scope;
  const { from = EARLIEST, to, every = [], keep = {} } = given.snapshots ?? {};
  const at = [...path, "snapshots"];
  for (const [key, date] of Object.entries({ from, to })) {
    if (date === undefined || (isDate(date) && date >= EARLIEST && date <= LATEST)) continue;
    problems.add(
      "snapshot",
      [...at, key],
      `"${date}" is not a date from ${EARLIEST} to ${LATEST}.`,
      "Write it as YYYY-MM-DD.",
    );
  }
  if (to !== undefined && isDate(from) && isDate(to) && to < from) {
    problems.add(
      "snapshot",
      [...at, "to"],
      `The snapshots end on ${to}, before they start on ${from}.`,
      "Swap the dates.",
    );
  }
  if (new Set(every).size < every.length) {
    problems.add("duplicate", [...at, "every"], "A cadence is listed twice.", "Remove one of them.");
  }
  for (const cadence of CADENCES.filter((cadence) => keep[cadence] !== undefined && !every.includes(cadence))) {
    problems.add(
      "snapshot",
      [...at, "keep", cadence],
      `No snapshot is taken every ${cadence}.`,
      "Add it to `every`, or remove it here.",
    );
  }
  if (given.targetLag !== undefined) checkDynamic(given.targetLag, draft, scope);

  const hub = scope.hubs.find(given.hub, [...path, "hub"])?.hub;
  const table = scope.naming.table(type, draft);
  const tables = CADENCES.filter((cadence) => every.includes(cadence)).map((cadence) => ({
    cadence,
    table: `${table}_${SUFFIXES[cadence]}`,
    keep: keep[cadence],
  }));
  const targetLag = given.targetLag && inLargestUnit(given.targetLag);
  const { description, load = true } = given;
  return (
    hub && { name: storedName(label), label, table, description, hub, tables, from, to, targetLag, load, after: [] }
  );
}

function checkDynamic(
  targetLag: string,
  { path, given }: Draft<"pits" | "bridges">,
  { problems, settings }: Scope,
): void {
  readDuration(targetLag, "1 minute", "365 days", [...path, "targetLag"], problems);
  if (settings.warehouses.snapshots.kind === "serverless") {
    const fix = "Give vault.warehouses.snapshots a `size` or a `name`.";
    problems.add(
      "snapshot",
      [...path, "targetLag"],
      "A dynamic table needs a warehouse, and snapshots are serverless.",
      fix,
    );
  }
  if (given.load === false || given.after?.length) {
    const key = given.load === false ? "load" : "after";
    problems.add(
      "misplaced-key",
      [...path, key],
      `A dynamic table has no task, so it takes no \`${key}\`.`,
      "Remove it or `targetLag`.",
    );
  }
}

const NO_SINGLE_VERSION: Partial<Record<Satellite["kind"], string>> = {
  dependentChild: "each of its children has a version of its own",
  nonHistorized: "its rows are events, of which none replaces another",
};

export function resolvePit(draft: Draft<"pits">, scope: Scope): Pit | null {
  const { label, path, given } = draft;
  const { problems } = scope;
  const base = resolveSnapshots("pit", draft, scope);
  if (!scope.settings.ghosts) {
    const cause = `PIT "${label}" points at a satellite's ghost where a key has no version yet.`;
    problems.add("needs-ghosts", ["vault", "ghosts"], cause, "Turn ghosts on, or remove the PIT.");
  }
  const columns = new Namespace(problems, `PIT "${label}"`);
  const satellites = (given.satellites ?? []).flatMap((written, index) => {
    const at = [...path, "satellites", index];
    const satellite = scope.satellites.find(written, at);
    if (!satellite) return [];
    columns.claim(`${satellite.name}_DV_APPLIED_TIMESTAMP`, `the pointer into "${written}"`, at);
    const { parent, kind } = satellite;
    const reason =
      base && parent.table !== base.hub
        ? `it describes ${parent.type} "${parent.table.label}", not hub "${base.hub.label}"`
        : NO_SINGLE_VERSION[kind] && `it is ${kind}, and ${NO_SINGLE_VERSION[kind]}`;
    if (reason) {
      const cause = `A PIT cannot point into satellite "${written}": ${reason}.`;
      problems.add("snapshot", at, cause, "Remove it from the PIT, and join its history view instead.");
    }
    return satellite;
  });
  return base ? { ...base, type: "pit", satellites } : null;
}

/** A hub that a path has reached, by a role of one of its links. */
interface Stop {
  readonly step: number;
  readonly role: Role;
}

export function resolveBridge(
  draft: Draft<"bridges">,
  effectivity: ReadonlyMap<Link, Satellite[]>,
  scope: Scope,
): Bridge | null {
  const { path, given } = draft;
  const base = resolveSnapshots("bridge", draft, scope);
  const written = (given.links ?? []).map((step, index) => {
    const at = [...path, "links", index];
    const { link, from } = typeof step === "string" ? { link: step, from: undefined } : step;
    return { entry: scope.links.find(link, at), from, at };
  });
  if (!base) return null;

  const steps: BridgeStep[] = [];
  const stops: Stop[] = [];
  const columns = new Namespace(scope.problems, `bridge "${draft.label}"`);
  for (const [step, { entry, from, at }] of written.entries()) {
    const way = entry?.sound ? enter(entry, from, stops, base.hub, at, scope) : undefined;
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
    steps.push({ link, joins: [...entered, ...shared], effectivity: effectivity.get(link) ?? [] });
    stops.push(
      { step, role: way.role },
      ...link.roles.filter((role) => role !== way.role).map((role) => ({ step, role })),
    );
  }
  return { ...base, type: "bridge", links: steps.map(({ link }) => link), path: steps };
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
