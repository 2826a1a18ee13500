// How far a migration or an undo has got. It is written in the manifest before each step that cannot simply be repeated.

import { refusal, type Finding } from "../deployment/findings";
import { latestEntries, REBUILDS, type Entry, type Manifest, type Place } from "../deployment/manifest";
import { sql, text, type Sql } from "../sql";
import type { ObjectName } from "../vault";

export interface JournalTable {
  readonly schema: string;
  readonly name: string;
  /** Its name in the rebuild's own schema: of the new table until the swap, and of the old one after it. */
  readonly side: string;
  /** `in` has no predecessor, and `out` no successor. Of `rows`, only some rows go aside. */
  readonly move: "swap" | "in" | "out" | "rows";
  /** The `side` of the table that it was built from. */
  readonly from?: string;
  /** When the old table was created, which tells whether it has been swapped. */
  readonly created?: string;
  readonly rows: number;
}

/** The runs that an undo takes out. The times are load times. */
export interface UndoneRuns {
  readonly first: string;
  readonly count: number;
  readonly from: string;
  readonly until: string;
}

export interface RebuildFacts {
  readonly number: number;
  readonly command: "migrate" | "undo";
  readonly state: "building" | "swapping" | "done" | "reverting" | "reverted";
  /** How far it had got when it was reverted. */
  readonly reached?: "building" | "swapping" | "done";
  readonly user: string;
  readonly ticket?: string;
  /** In UTC. */
  readonly startedAt: string;
  /** The revision of the deployment that it started from. */
  readonly deployed: number;
  readonly tables: readonly JournalTable[];
  readonly runs?: UndoneRuns;
  /** The streams that an undo makes anew. */
  readonly streams?: readonly string[];
}

export type Journal = Entry<RebuildFacts>;

/** Nobody is granted anything on it. */
export const keptSchema = ({ schemas }: Place, number: number): string => `${schemas.utilities}_KEPT_${number}`;

export function beside(place: Place, number: number, name: string): ObjectName {
  return { database: place.database, schema: keptSchema(place, number), name };
}

/** The manifest as the rebuild found it, and the entries that a migration replaces. */
export const MANIFEST_BEFORE = "DV_MANIFEST_BEFORE";
export const MANIFEST_CHANGES = "DV_MANIFEST_CHANGES";

export const isUnfinished = ({ state }: RebuildFacts): boolean => state !== "done" && state !== "reverted";

/** Each table that migrations have made under a new name, with each that it stems from, and the entry of the one that left it. */
export function forerunners(rebuilds: readonly Journal[]): { table: string; old: string; entry: string }[] {
  const found: ReturnType<typeof forerunners> = [];
  for (const { entry, facts } of rebuilds.filter((each) => each.facts.state === "done")) {
    for (const { name: table, from } of facts.tables.filter(({ move }) => move === "in")) {
      const old = facts.tables.find(({ side }) => side === from)?.name ?? from ?? "";
      const earlier = found.filter((each) => each.table === old);
      found.push({ table, old, entry }, ...earlier.map((each) => ({ ...each, table })));
    }
  }
  return found;
}

export function describeUnfinished({ command, state, runs }: RebuildFacts): string {
  const again = runs ? `dv undo ${runs.first}` : `dv ${command}`;
  return state === "reverting"
    ? `${again} --revert is under way or did not finish. Run it again.`
    : `${again} is under way or did not finish. Run it again to finish it, or with --revert to restore the vault.`;
}

export function guardRebuilds(vault: string, { rebuilds }: Manifest): Finding[] {
  return rebuilds.flatMap(({ facts }) => (isUnfinished(facts) ? refusal(vault, describeUnfinished(facts)) : []));
}

/** The same as a query, for a script. */
export function unfinishedRebuilds(place: Place): Sql {
  return sql`
    SELECT 1 FROM (${latestEntries(place)})
    WHERE STARTSWITH("ENTRY", ${text(REBUILDS)}) AND PARSE_JSON("FACTS"):state::VARCHAR NOT IN ('done', 'reverted')`;
}
