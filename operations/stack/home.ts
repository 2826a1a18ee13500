import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OperationError } from "../errors";
import { parseJson } from "../format";
import { writeWhole } from "../write-whole";

const FORMAT_VERSION = 1;

export const accountDirectory = (home: string): string => join(home, "account");

/** Pulumi's own state of the local stacks. */
export const stateDirectory = (home: string): string => join(home, "state");

const formatFile = (home: string): string => join(home, "format.json");

/** Refuses a `.dv` folder whose layout this version does not know. */
export function checkHome(home: string): void {
  const file = formatFile(home);
  if (!existsSync(file)) return;
  const { version } = (parseJson(readFileSync(file, "utf8")) ?? {}) as { version?: unknown };
  if (typeof version !== "number") {
    throw new OperationError(`${file} is damaged. Delete that file, and dv will write it again.`);
  }
  if (version > FORMAT_VERSION) {
    throw new OperationError(
      `${home} has format ${version}, and this version of dv reads up to ${FORMAT_VERSION}. Upgrade pulumi-data-vault.`,
    );
  }
}

/** Makes the `.dv` folder, if it is missing. Call it before writing anything there. */
export function prepareHome(home: string): void {
  if (existsSync(formatFile(home))) return;
  try {
    mkdirSync(home, { recursive: true });
    writeFileSync(join(home, ".gitignore"), "*\n");
    writeWhole(formatFile(home), `${JSON.stringify({ version: FORMAT_VERSION })}\n`);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new OperationError(`Cannot write to ${home} (${code}). Copy the model to a folder that you can write to.`);
  }
}
