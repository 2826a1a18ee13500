import { isTracker } from "../../layout";
import { formatDataType } from "../../../syntax/data-types";
import { Namespace, writtenName } from "../../model/identifiers";
import type { Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import { resolveSnapshots } from "../../model/snapshots";
import { SNAPSHOT_DATE } from "../../snapshots/calendar";
import type { Pit, Satellite } from "../../vault";
import { findParent } from "../satellite/parents";
import { PIT } from ".";
import { hasChildren } from "./children";

export function resolvePit(draft: Draft<"pits">, scope: Scope): Pit | null {
  const { label, path, given } = draft;
  const { problems } = scope;
  const base = resolveSnapshots("pit", PIT, draft, scope);
  const entry = findParent(`PIT "${label}"`, draft, scope);
  const own = entry && ("hub" in entry ? entry.hub : entry.link);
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
      own && parent.table !== own
        ? `it describes ${parent.type} "${parent.table.label}", not ${own.type} "${own.label}"`
        : isTracker(satellite)
          ? "it has a row for each of its tracks"
          : kind.barsPit && `it is ${kind.name}, and ${kind.barsPit}`;
    if (reason) {
      const cause = `A PIT cannot point into satellite "${written}": ${reason}.`;
      problems.add("snapshot", at, cause, "Remove it from the PIT, and join its history view instead.");
    }
    return satellite;
  });

  const [first, ...others] = satellites.filter(hasChildren);
  const at = [...path, "satellites"];
  const other = first && others.find((each) => childKeysOf(each) !== childKeysOf(first));
  if (first && other) {
    const cause = `A PIT has a row for each child, but "${first.label}" tells them apart by ${childKeysOf(first)}, and "${other.label}" by ${childKeysOf(other)}.`;
    problems.add("snapshot", at, cause, "Give each a PIT of its own.");
  }
  const childKeys = first?.childKeys.map(({ name, type }) => ({ name, type })) ?? [];
  columns.claim(SNAPSHOT_DATE, "the snapshot's date", at);
  for (const { name } of childKeys) columns.claim(name, `the child key "${writtenName(name)}"`, at);
  return own ? { ...base, type: "pit", subject: own, satellites, childKeys } : null;
}

function childKeysOf({ childKeys }: Satellite): string {
  return childKeys
    .map(({ name, type }) => `${writtenName(name)} ${formatDataType(type)}`)
    .sort()
    .join(", ");
}
