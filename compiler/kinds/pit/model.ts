import { Namespace } from "../../model/identifiers";
import type { Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import { resolveSnapshots } from "../../model/snapshots";
import type { Pit } from "../../vault";
import { PIT } from ".";

export function resolvePit(draft: Draft<"pits">, scope: Scope): Pit | null {
  const { label, path, given } = draft;
  const { problems } = scope;
  const base = resolveSnapshots("pit", PIT, draft, scope);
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
        : kind.barsPit && `it is ${kind.name}, and ${kind.barsPit}`;
    if (reason) {
      const cause = `A PIT cannot point into satellite "${written}": ${reason}.`;
      problems.add("snapshot", at, cause, "Remove it from the PIT, and join its history view instead.");
    }
    return satellite;
  });
  return base ? { ...base, type: "pit", satellites } : null;
}
