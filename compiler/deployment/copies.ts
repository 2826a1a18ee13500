// A vault in a copy of the database that it was deployed to. Until it is deployed again, whatever was copied with the
// tables still names the original, and so does the manifest.
import { quoteName } from "../../syntax/quoting";
import { tokenize } from "../../syntax/tokens";
import { compile } from "../compile";
import { PLACEHOLDER, settingsIn } from "../model/definition";
import { storedName } from "../model/identifiers";
import type { Plan } from "../plan";
import { Notes, type Finding } from "./findings";
import type { Live } from "./live";
import type { Entry, Manifest, ManifestRow, Place, SourceFacts, TableFacts } from "./manifest";
import { definitionIn } from "./model-entries";

/** The entry that `dv clone` leaves, under the revision of the deployment that it has copied. */
export const CLONE = "clone";

export interface CloneFacts {
  readonly from: string;
  /** The entry says nothing of a database that has it by being copied or renamed once more. */
  readonly to: string;
}

export interface Origin {
  /** The database that the last whole deployment was made to. Left out where the manifest does not say. */
  readonly deployedTo?: string;
  /** The same, if that is another database than this one. */
  readonly copiedFrom?: string;
  /** The database that `dv clone` made this one from. */
  readonly cloneOf?: string;
}

export function originOf({ database }: Place, { deployment }: Manifest, rows: readonly ManifestRow[]): Origin {
  const row = rows.find(({ entry }) => entry === CLONE);
  const clone = row && (JSON.parse(row.facts) as CloneFacts);
  const cloneOf = clone?.to === database ? clone.from : undefined;
  const written = deployment && settingsIn(definitionIn(rows, deployment.revision)).database;
  const stored = typeof written === "string" && !written.startsWith(PLACEHOLDER) ? storedName(written) : undefined;
  const deployedTo = (row?.revision === deployment?.revision && cloneOf) || stored;
  return { deployedTo, copiedFrom: deployedTo === database ? undefined : deployedTo, cloneOf };
}

/** What the manifest would say if it had been written here. An entry that differs gets a new revision, and so is stored. */
export function relocated(manifest: Manifest, from: string, { database, schemas }: Place): Manifest {
  const revised = <Facts>(entry: Entry<Facts>, moved: Facts, changes: Partial<Facts>): Entry<Facts> =>
    JSON.stringify(moved) === JSON.stringify(entry.facts)
      ? entry
      : { ...entry, revision: entry.revision + 1, facts: { ...moved, ...changes } };
  const table = (entry: Entry<TableFacts>): Entry<TableFacts> => {
    const personal = entry.facts.personal?.map((column) =>
      column.policy?.database === from ? { ...column, policy: { ...column.policy, database } } : column,
    );
    return revised(entry, { ...entry.facts, personal }, { changes: [] });
  };
  const inQuery = (query: string): string =>
    tokenize(query).reduceRight((text, { value, start, end }, index, all) => {
      const names = value === from && all[index + 1]?.value === "." && all[index + 2]?.value === schemas.vault;
      return names ? `${text.slice(0, start)}${quoteName(database)}${text.slice(end)}` : text;
    }, query);
  const source = (entry: Entry<SourceFacts>): Entry<SourceFacts> => {
    const { rule } = entry.facts;
    const moved = { ...entry.facts, rule: rule && { ...rule, query: inQuery(rule.query) } };
    return revised(entry, moved, { changes: { renamedColumns: [], closes: false } });
  };
  return {
    ...manifest,
    tables: new Map([...manifest.tables].map(([name, entry]) => [name, table(entry)])),
    sources: new Map([...manifest.sources].map(([name, entry]) => [name, source(entry)])),
  };
}

/** Its tasks and procedures are there, and would write to the original. `dv clone` drops those. */
export const isCopiedByHand = ({ copiedFrom, cloneOf }: Origin): boolean =>
  copiedFrom !== undefined && cloneOf === undefined;

/** A clone is deployed paused, and alerts nobody, until its model says `paused: false`. Its alerts are the original's. */
export function pausedIfClone(plan: Plan, { cloneOf, copiedFrom }: Origin): Plan {
  const { vault } = plan;
  if (cloneOf === undefined) return plan;
  const saysSo = !vault.settings.paused && (settingsIn(vault.definition).paused ?? null) !== null;
  if (saysSo && copiedFrom === undefined) return plan;
  return compile({ ...vault, settings: { ...vault.settings, paused: true, alerts: [], errorIntegration: undefined } });
}

export function copyFindings({ vault: { settings } }: Plan, live: Live): Finding[] {
  const notes = new Notes(settings.database);
  const { copiedFrom: from } = live;
  if (isCopiedByHand(live)) {
    const reason =
      `Its vault was deployed to ${from}, so this database is a copy of that one, or has been renamed. Its tasks, views ` +
      `and procedures are made anew, and then work on it alone. A stack that deploys to ${from} can go on as before. ` +
      "dv clone makes such a copy, paused.";
    notes.change("update", reason, "warning");
  } else if (from !== undefined) {
    notes.change("update", `It is a clone of ${from}, and gets its own tasks, paused. dv run loads it.`);
  }
  return notes.findings;
}
