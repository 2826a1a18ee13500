import { structuredPatch } from "diff";
import type { Finding } from "../../compiler/deployment";

export interface DiffChange {
  /** `model`: a key of the model. `effect`: what a deployment and the next run make of that. `sql`: an object's text. */
  readonly part: "model" | "effect" | "sql";
  readonly action: Finding["action"];
  /** Such as `sources.crm.where`, or `VAULT.SAT_PROFILE`. */
  readonly object: string;
  readonly reason: string;
  /** The hunks of a unified diff: of YAML for the model, and of SQL for an object. Empty for an effect. */
  readonly diff: string;
  /** Of an effect that deserves a second look. */
  readonly warning?: true;
}

/** Finding the shortest diff takes quadratic time, so texts that differ in more lines are shown whole. */
const MOST_EDITS = 2000;

export function textDiff(before: string, after: string): string {
  const [old, now] = [before, after].map((text) => text && `${text.trimEnd()}\n`) as [string, string];
  const patch = structuredPatch("", "", old, now, "", "", { context: 3, maxEditLength: MOST_EDITS });
  if (!patch) return [before.trimEnd().replace(/^/gm, "-"), after.trimEnd().replace(/^/gm, "+")].join("\n");
  return patch.hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join("\n");
}
