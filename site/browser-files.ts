// The styles and scripts of the site. Libraries are copied from the installed packages, so pages need no network.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { OperationError } from "../operations/errors";

const LIBRARIES = ["d3-zoom", "minisearch"];

interface PackageFile {
  readonly version: string;
  /** Its build for a script tag. */
  readonly unpkg: string;
  readonly dependencies?: Readonly<Record<string, string>>;
}

/** All of our assets with this ending, as one file. */
export function ownAssets(ending: ".css" | ".js"): string {
  const folder = join(__dirname, "assets");
  const files = readdirSync(folder).filter((file) => file.endsWith(ending));
  return files
    .toSorted()
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .join("\n");
}

/** One script, with each library after those that it needs and under its licence. */
export function libraries(): string {
  const scripts = new Map<string, string>();
  const add = (name: string, neededBy: string): void => {
    if (scripts.has(name)) return;
    const manifest = findPackage(name, neededBy);
    const folder = dirname(manifest);
    const read = (file: string): string => readFileSync(join(folder, file), "utf8");
    const { version, unpkg, dependencies = {} } = JSON.parse(read("package.json")) as PackageFile;
    for (const dependency of Object.keys(dependencies)) add(dependency, manifest);
    const licences = readdirSync(folder).filter((file) => file.startsWith("LICENSE"));
    const script = read(unpkg).replace(/^\/\/# sourceMappingURL=.*/m, "");
    scripts.set(name, `/* ${name} ${version}\n\n${licences.map(read).join("\n")}*/\n${script}\n`);
  };
  for (const name of LIBRARIES) add(name, __filename);
  return [...scripts.values()].join("");
}

/** These packages do not export their `package.json`, so it is looked for where Node.js would look. */
function findPackage(name: string, neededBy: string): string {
  const folders = createRequire(neededBy).resolve.paths(name) ?? [];
  const found = folders.map((folder) => join(folder, name, "package.json")).find((file) => existsSync(file));
  if (!found) throw new OperationError(`The site needs the package ${name}, which is not installed. Run npm install.`);
  return realpathSync(found);
}
