// The files of the package that dv is part of.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

function packageRoot(directory = __dirname): string {
  return existsSync(join(directory, "package.json")) ? directory : packageRoot(dirname(directory));
}

export function packageFile(path: string): string {
  return join(packageRoot(), path);
}

export function version(): string {
  return (JSON.parse(readFileSync(packageFile("package.json"), "utf8")) as { version: string }).version;
}
