// Tasks, views, functions, streams and warehouses against what the last deployment left.
import { ROOT_TASK } from "../names";
import { Notes, objectLabel, type Finding } from "./findings";
import type { Live, LiveObject } from "./live";
import { objectKey, type DeployedObject, type Traits } from "./manifest";

export interface Drift {
  readonly findings: readonly Finding[];
  /** By `objectKey`, what has to be written again although the provider may see no difference. */
  readonly damaged: ReadonlySet<string>;
}

const TASK_EDITS: Readonly<Record<string, string>> = {
  body: "was edited: its SQL differs",
  predecessors: "was rewired: its predecessors differ",
  condition: "was edited: its condition differs",
  schedule: "was edited: its schedule differs",
  warehouse: "was edited: its warehouse differs",
  config: "was edited: its config differs",
};

const UNREAD_ROWS =
  "It is recreated, and reads again all that its source table holds. " +
  "If unread rows have since been deleted from that table, that is data loss.";

/** An object as the manifest has it, and as it is now. */
interface Case {
  readonly deployed: DeployedObject;
  readonly found: LiveObject;
  /** The names of the traits in which they differ. */
  readonly differing: readonly string[];
}

/** Only objects that stay in the model count: the others are about to go anyway. */
export function findDrift(live: Live, planned: ReadonlySet<string>, taskComment: string): Drift {
  const findings: Finding[] = [];
  const damaged = new Set<string>();
  const paused = live.manifest.deployment?.facts.paused ?? false;
  // The manifest lists views before streams.
  const editedViews = new Set<string | undefined>();
  for (const deployed of live.manifest.objects) {
    const key = objectKey(deployed);
    if (deployed.kind === "table" || !planned.has(key)) continue;
    const found = live.objects.get(key);
    const notes = new Notes(objectLabel(deployed));

    if (found) {
      const each = { deployed, found, differing: differingTraits(deployed.traits, found.traits) };
      if (found.kind === "task") reportTask(each, taskComment, paused, notes);
      else reportOther(each, editedViews.has(deployed.view), notes);
      if (isDamaged(each)) damaged.add(key);
    } else {
      notes.drift(
        `${subjectOf(deployed)} was dropped. ${deployed.kind === "stream" ? UNREAD_ROWS : "It is recreated."}`,
      );
      if (deployed.kind === "stream" || deployed.kind === "function") damaged.add(key);
    }
    if (deployed.kind === "view" && notes.findings.length > 0) editedViews.add(deployed.name);
    findings.push(...notes.findings);
  }
  return { findings, damaged };
}

function subjectOf({ kind, table }: DeployedObject): string {
  return `The ${kind}${table ? ` that loads ${table}` : ""}`;
}

function differingTraits(deployed: Traits | undefined, found: Traits): string[] {
  return Object.keys({ ...deployed, ...found }).filter((trait) => deployed?.[trait] !== found[trait]);
}

/** The provider itself mends all of a task but its body. */
function isDamaged({ found, differing }: Case): boolean {
  const edited = found.kind === "task" ? differing.includes("body") : differing.length > 0;
  return edited || !found.ours || found.stale === true;
}

function reportTask({ deployed, found, differing }: Case, comment: string, paused: boolean, notes: Notes): void {
  const subject = subjectOf(deployed);
  for (const trait of differing) notes.drift(`${subject} ${TASK_EDITS[trait]}. It is restored.`);
  for (const [name, value] of Object.entries(deployed.settings ?? {})) {
    if (found.settings?.[name] !== value) notes.drift(`${subject} was edited: its ${name} differs. It is restored.`);
  }
  if (found.comment !== comment) notes.drift(`${subject} was edited: its comment differs. It is restored.`);
  if (deployed.name !== ROOT_TASK) {
    // The roots of further graphs are never resumed.
    if (deployed.name !== deployed.root && !found.started) notes.drift(`${subject} is suspended. It is resumed.`);
  } else if (paused && found.started) {
    notes.drift("The root task was resumed, but the vault is paused. It is suspended again.");
  } else if (!paused && !found.started) {
    notes.drift("The root task is suspended, so nothing loads. It is resumed.");
  }
}

function reportOther({ deployed, found, differing }: Case, viewWasEdited: boolean, notes: Notes): void {
  const subject = subjectOf(deployed);
  if (found.kind === "warehouse") {
    const sizes = `from ${deployed.traits?.size} to ${found.traits.size}`;
    if (differing.length > 0) notes.drift(`${subject} was resized ${sizes}. It gets the model's size again.`);
  } else if (found.stale && viewWasEdited) {
    notes.drift(`${subject} is stale, since its view was replaced or dropped. ${UNREAD_ROWS}`);
  } else if (found.stale) {
    notes.loss(
      `${subject} is stale: it went unread for too long, or its source table was replaced. Unread rows that are ` +
        "no longer in that table are gone, so land them again. It is recreated, and reads all that the table holds.",
    );
  } else if (differing.length > 0 || !found.ours) {
    notes.drift(`${subject} was edited. ${found.kind === "stream" ? UNREAD_ROWS : "It is restored."}`);
  }
}
