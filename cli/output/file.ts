import { writeFileSync } from "node:fs";
import { OperationError, messageOf } from "../../operations/errors";

/** Writes a result to the file that the user has named. */
export function saveFile(file: string, content: string): void {
  try {
    writeFileSync(file, content);
  } catch (error) {
    throw new OperationError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}
