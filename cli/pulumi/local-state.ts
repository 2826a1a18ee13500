import { statSync } from "node:fs";
import { join } from "node:path";
import type { Stack } from "../../operations/stack";
import { stateDirectory } from "../../operations/stack/home";
import { writeIfMissing, writeWhole } from "../../operations/write-whole";
import { projectName } from "./workspace";

/** A state without resources is smaller than this, and one with the smallest vault is far larger. */
const EMPTY_BYTES = 4096;
const LARGE_BYTES = 4 * 1024 * 1024;

const stateFile = (stack: Stack): string =>
  join(stateDirectory(stack.home), ".pulumi", "stacks", projectName(stack), `${stack.name}.json`);

const emptyState = (stack: Stack): string =>
  JSON.stringify({ version: 3, checkpoint: { stack: `organization/${projectName(stack)}/${stack.name}` } });

/** Does what `pulumi stack init` would, without the half second that it takes. */
export const ensureLocalState = (stack: Stack): void => writeIfMissing(stateFile(stack), emptyState(stack));

export const forgetLocalState = (stack: Stack): void => writeWhole(stateFile(stack), emptyState(stack));

/**
 * Pulumi writes a local state whole, before and after every change, so its time grows with the square of the vault.
 * Where there is no state to lose, or too much of it to write so often, it is saved once.
 */
export function savesOnlyAtEnd(stack: Stack): boolean {
  const { size } = statSync(stateFile(stack));
  return size < EMPTY_BYTES || size > LARGE_BYTES;
}
