// Tasks, views, functions, streams and warehouses against what the last deployment left.
import { ROOT_TASK } from "../names";
import { Notes, objectLabel, type Finding } from "./findings";
import type { Live, LiveObject } from "./live";
import { objectKey, type DeployedObject } from "./manifest";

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

/** Only objects that stay in the model count: the others are about to go anyway. */
export function findDrift(live: Live, planned: ReadonlySet<string>, taskComment: string): Drift {
  const findings: Finding[] = [];
  const damaged = new Set<string>();
  // The manifest lists views before streams.
  const editedViews = new Set<string | undefined>();
  for (const deployed of live.manifest.objects) {
    const key = objectKey(deployed);
    if (deployed.kind === "table" || !planned.has(key)) continue;
    const found = live.objects.get(key);
    const notes = new Notes(objectLabel(deployed));
    const subject = `The ${deployed.kind}${deployed.table ? ` that loads ${deployed.table}` : ""}`;
    const differing = Object.keys({ ...deployed.traits, ...found?.traits }).filter(
      (trait) => deployed.traits?.[trait] !== found?.traits[trait],
    );

    if (!found) {
      notes.drift(`${subject} was dropped. ${deployed.kind === "stream" ? UNREAD_ROWS : "It is recreated."}`);
    } else if (found.kind === "task") {
      for (const trait of differing) notes.drift(`${subject} ${TASK_EDITS[trait]}. It is restored.`);
      if (found.comment !== taskComment) notes.drift(`${subject} was edited: its comment differs. It is restored.`);
      reportTaskState(deployed, found, live.manifest.deployment?.facts.paused ?? false, subject, notes);
    } else if (found.kind === "warehouse") {
      const sizes = `from ${deployed.traits?.size} to ${found.traits.size}`;
      if (differing.length > 0) notes.drift(`${subject} was resized ${sizes}. It gets the model's size again.`);
    } else if (found.stale && editedViews.has(deployed.view)) {
      notes.drift(`${subject} is stale, since its view was replaced or dropped. ${UNREAD_ROWS}`);
    } else if (found.stale) {
      notes.loss(
        `${subject} is stale: it went unread for too long, or its source table was replaced. Unread rows that are ` +
          "no longer in that table are gone, so land them again. It is recreated, and reads all that the table holds.",
      );
    } else if (differing.length > 0 || !found.ours) {
      notes.drift(`${subject} was edited. ${found.kind === "stream" ? UNREAD_ROWS : "It is restored."}`);
    }

    if (found && (found.stale || !found.ours || differing.some((trait) => trait === "body" || found.kind !== "task"))) {
      damaged.add(key);
    }
    if (!found && (deployed.kind === "stream" || deployed.kind === "function")) damaged.add(key);
    if (deployed.kind === "view" && notes.findings.length > 0) editedViews.add(deployed.name);
    findings.push(...notes.findings);
  }
  return { findings, damaged };
}

function reportTaskState(
  deployed: DeployedObject,
  found: LiveObject,
  paused: boolean,
  subject: string,
  notes: Notes,
): void {
  if (deployed.name === ROOT_TASK) {
    if (paused && found.started)
      notes.drift("The root task was resumed, but the vault is paused. It is suspended again.");
    if (!paused && !found.started) notes.drift("The root task is suspended, so nothing loads. It is resumed.");
  } else if (deployed.name !== deployed.root && !found.started) {
    notes.drift(`${subject} is suspended. It is resumed.`);
  }
}
