import { statSync } from "node:fs";
import { join } from "node:path";
import type { Stack } from "../stack";
import { stateDirectory } from "../stack/home";
import { writeWhole } from "./files";
import { projectName } from "./workspace";

/** A state without resources is smaller than this, and one with the smallest vault is far larger. */
const EMPTY_BYTES = 4096;
const LARGE_BYTES = 4 * 1024 * 1024;

const stateFile = (stack: Stack): string =>
  join(stateDirectory(stack.home), ".pulumi", "stacks", projectName(stack), `${stack.name}.json`);

const sizeOf = (stack: Stack): number | undefined => statSync(stateFile(stack), { throwIfNoEntry: false })?.size;

export const hasLocalState = (stack: Stack): boolean => sizeOf(stack) !== undefined;

/**
 * Pulumi writes a local state whole, before and after every change, so its time grows with the square of the vault.
 * Where there is no state to lose, or too much of it to write so often, it is saved once.
 */
export function savesOnlyAtEnd(stack: Stack): boolean {
  const size = sizeOf(stack) ?? 0;
  return size < EMPTY_BYTES || size > LARGE_BYTES;
}

export function forgetLocalState(stack: Stack): void {
  const checkpoint = { stack: `organization/${projectName(stack)}/${stack.name}` };
  writeWhole(stateFile(stack), JSON.stringify({ version: 3, checkpoint }));
}
