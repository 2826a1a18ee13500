import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The `Pulumi.yaml` in a folder, or in the nearest one above it. */
export function findProjectFile(directory: string): string | undefined {
  const found = ["Pulumi.yaml", "Pulumi.yml"].map((name) => join(directory, name)).find(existsSync);
  return found ?? (dirname(directory) === directory ? undefined : findProjectFile(dirname(directory)));
}
