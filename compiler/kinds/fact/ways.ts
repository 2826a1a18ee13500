// How a fact's row gets to one key of a dimension's hub, and never to two.
import { hasPartners } from "../../layout";
import type { Dimension, FactRole, Hop } from "../../marts/types";
import { storedName, writtenName } from "../../model/identifiers";
import { either, type Path } from "../../model/problems";
import type { Scope } from "../../model/scope";
import type { Hub, Link, Role, Satellite } from "../../vault";

type Way = Pick<FactRole, "start" | "hops">;

/** A way so far, and where it has come to. */
interface Stop extends Way {
  readonly name: string;
  readonly hub: Hub;
}

interface Wanted {
  readonly role: string;
  readonly through?: readonly string[];
  readonly dimension: Dimension;
}

export function findWay(satellite: Satellite, wanted: Wanted, path: Path, scope: Scope): Way | undefined {
  const { role, through, dimension } = wanted;
  const { problems } = scope;
  const own = ownStops(satellite);
  const isIt = ({ name }: Pick<Role, "name">): boolean => name === storedName(role);
  const stops = through ? follow(own, through, path, scope) : own.some(isIt) ? own : nearby(own, isIt, path, scope);
  if (!stops) return undefined;

  const [stop, other] = stops.filter(isIt);
  if (!stop) {
    const known = [...new Set(stops.map(({ name }) => writtenName(name)))];
    const fix = problems.suggest(role, known, "Name another, or the links that lead to it under `through`.");
    problems.add("unknown-name", path, `No role named "${role}" is in reach of satellite "${satellite.label}".`, fix);
  } else if (other) {
    const cause = `Several ways lead from satellite "${satellite.label}" to the role "${role}".`;
    const satellites = new Set(stops.filter(isIt).flatMap(({ hops }) => hops.map((hop) => hop.effectivity.label)));
    const fix =
      satellites.size > 1
        ? `Choose with \`through\`: ${either([...satellites])}.`
        : "Make a fact of a satellite whose link has that hub only once.";
    problems.add("mart", path, cause, fix);
  } else if (stop.hub !== dimension.hub) {
    const cause = `The role "${role}" is of hub "${stop.hub.label}", and dimension "${dimension.label}" of hub "${dimension.hub.label}".`;
    problems.add("mart", path, cause, `Name a dimension of hub "${stop.hub.label}".`);
  } else return { start: stop.start, hops: stop.hops };
  return undefined;
}

function ownStops({ parent }: Satellite): Stop[] {
  if (parent.type === "hub") return [{ name: parent.table.name, hub: parent.table, hops: [] }];
  return parent.table.roles.map((start) => ({ name: start.name, hub: start.hub, start, hops: [] }));
}

/** The stops one link away. Nothing, if the only links to the wanted role would fan out. */
function nearby(own: readonly Stop[], isIt: (role: Role) => boolean, path: Path, scope: Scope): Stop[] | undefined {
  const links = scope.links.things
    .map(({ link }) => link)
    .filter(({ roles }) => roles.some(isIt) && roles.some((role) => !isIt(role) && isReached(role, own)));
  const stops = links.flatMap((link) => cross(own, link, effectivitiesOf(link, scope)));
  const [link] = links;
  if (!link || stops.some(({ hops }) => hops.some(({ leaves }) => isIt(leaves)))) return [...own, ...stops];
  refuseFanOut(
    link,
    link.roles.find((role) => !isIt(role) && isReached(role, own)),
    path,
    scope,
  );
  return undefined;
}

function follow(own: Stop[], through: readonly string[], path: Path, scope: Scope): Stop[] | undefined {
  let stops = own;
  for (const [index, written] of through.entries()) {
    const at = [...path, "through", index];
    const named = scope.satellites.get(written);
    const chosen =
      named && named.drivingKey.length > 0 && named.parent.type === "link" ? named.parent.table : undefined;
    const link = chosen ?? scope.links.find(written, at)?.link;
    if (!link) return undefined;
    const next = cross(stops, link, named && chosen ? [named] : effectivitiesOf(link, scope));
    if (next.length === 0) {
      refuseFanOut(
        link,
        link.roles.find((role) => isReached(role, stops)),
        at,
        scope,
      );
      return undefined;
    }
    stops = next;
  }
  return stops;
}

const isReached = (role: Role, stops: readonly Stop[]): boolean => stops.some(({ hub }) => hub === role.hub);

function effectivitiesOf(link: Link, { satellites }: Scope): Satellite[] {
  return satellites.things.flatMap((satellite) => (satellite?.parent.table === link ? satellite : []));
}

/** A link is safe to enter only by a role that is the whole driving key of an effectivity satellite with one partner at a time. */
function cross(stops: readonly Stop[], link: Link, satellites: readonly Satellite[]): Stop[] {
  return satellites.filter(hasPartners).flatMap((effectivity) => {
    const [enters, more] = effectivity.drivingKey;
    if (!enters || more) return [];
    const ofHub = stops.filter(({ hub }) => hub === enters.hub);
    const namesakes = ofHub.filter(({ name }) => name === enters.name);
    const hops = link.roles.flatMap((leaves): Hop[] =>
      leaves === enters ? [] : [{ link, effectivity, enters, leaves }],
    );
    return (namesakes.length > 0 ? namesakes : ofHub).flatMap((stop) =>
      hops.map((hop) => ({ name: hop.leaves.name, hub: hop.leaves.hub, start: stop.start, hops: [...stop.hops, hop] })),
    );
  });
}

function refuseFanOut(link: Link, enters: Role | undefined, path: Path, { problems }: Scope): void {
  if (!enters) {
    const cause = `Link "${link.label}" has no hub that the way has reached.`;
    return problems.add("mart", path, cause, "List the links in the order in which they lead on from the satellite.");
  }
  const role = writtenName(enters.name);
  const cause = `In link "${link.label}", one ${role} may have several partners. The fact would fan out, and its measures would count twice.`;
  const fix = `If it has one at a time, give the link an effectivity satellite with \`drivingKey: [${role}]\`.`;
  problems.add("fan-out", path, cause, fix);
}
