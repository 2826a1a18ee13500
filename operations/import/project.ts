// The files of a dbt project. Nothing here evaluates them.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { messageOf, OperationError } from "../errors";
import { listNames } from "../format";
import { type Data, listOf, mapOf, member, readYaml, textOf } from "./values";

const LARGEST_FILE = 2 * 2 ** 20;
const LARGEST_CATALOG = 200 * 2 ** 20;
const MOST_FILES = 20_000;

export interface ModelFile {
  readonly name: string;
  readonly path: string;
  /** What `dbt_project.yml` and the property files set for it. */
  readonly config: Data;
}

export class DbtProject {
  readonly name: string;
  readonly settings: Data;
  readonly models: ModelFile[];
  readonly seeds: ModelFile[];
  /** The entries under `sources` in its property files. */
  readonly sources: Data[];
  /** The files that could not be read, each with the reason. */
  readonly unreadable: string[] = [];
  private readonly macros = new Map<string, Map<string, string>>();

  constructor(readonly folder: string) {
    if (!existsSync(join(folder, "dbt_project.yml"))) {
      const below = globSync("*/dbt_project.yml", { cwd: folder }).map(dirname);
      const fix = below.length > 0 ? `There is one in ${listNames(below)}.` : "Name the folder of a dbt project.";
      throw new OperationError(`${folder} has no dbt_project.yml. ${fix}`);
    }
    this.settings = this.yaml("dbt_project.yml");
    const name = textOf(this.settings.name);
    if (name === undefined) throw new OperationError(`${join(folder, "dbt_project.yml")} gives the project no name.`);
    this.name = name;
    const modelPaths = this.paths(["model-paths", "source-paths"], "models");
    const properties = this.find(modelPaths, "**/*.{yml,yaml}").flatMap(({ path }) =>
      this.lenient(() => this.yaml(path)),
    );
    const entries = (key: string): Data[] => properties.flatMap((file) => listOf(file[key]).map(mapOf));
    const own = new Map(entries("models").map((entry) => [entry.name, mapOf(entry.config)]));
    const described = (section: string) => (file: FoundFile) => ({
      ...file,
      config: { ...this.configOf(section, file), ...own.get(file.name) },
    });
    this.models = this.find(modelPaths, "**/*.sql").map(described("models"));
    this.seeds = [
      ...this.find(this.paths(["seed-paths", "data-paths"], "seeds"), "**/*.csv").map(described("seeds")),
      ...this.find(this.paths(["snapshot-paths"], "snapshots"), "**/*.sql").map(described("snapshots")),
    ];
    this.sources = entries("sources");
  }

  read(path: string, most = LARGEST_FILE): string {
    const file = resolve(this.folder, path);
    const found = statSync(file);
    if (!found.isFile()) throw new Error("it is not a file");
    if (found.size > most) throw new Error(`it is larger than ${most / 2 ** 20} MB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, "\n");
  }

  /** The macros of the project, or of a package that `dbt deps` has installed, each as its own text. */
  macrosOf(owner = this.name): ReadonlyMap<string, string> {
    const known = this.macros.get(owner);
    if (known) return known;
    const folders =
      owner === this.name ? this.paths(["macro-paths"], "macros") : [join(this.packages, owner, "macros")];
    const texts = this.find(folders, "**/*.sql").flatMap(({ path }) => this.lenient(() => this.read(path), path));
    const macros = new Map(texts.flatMap(macrosIn));
    this.macros.set(owner, macros);
    return macros;
  }

  /** What the project asks for of a package, the surest first: what is locked, listed or installed. */
  versionsOf(names: readonly string[]): unknown[] {
    const installed = names.map((name) => this.optional(join(this.packages, name, "dbt_project.yml")).version);
    const listed = ["package-lock.yml", "packages.yml", "dependencies.yml"]
      .flatMap((file) => listOf(this.optional(file).packages).map(mapOf))
      .filter((entry) =>
        names.some((name) =>
          String(entry.package ?? entry.git)
            .replaceAll("-", "_")
            .includes(name),
        ),
      );
    return [...listed.map((entry) => entry.version ?? entry.revision), ...installed].filter(
      (each) => each !== undefined,
    );
  }

  /** What `dbt docs generate` has written, if it was run. */
  catalog(): Data {
    const path = join(textOf(this.settings["target-path"]) ?? "target", "catalog.json");
    if (!existsSync(resolve(this.folder, path))) return {};
    return mapOf(this.naming(path, () => JSON.parse(this.read(path, LARGEST_CATALOG))));
  }

  private get packages(): string {
    return textOf(this.settings["packages-install-path"]) ?? "dbt_packages";
  }

  private yaml(path: string): Data {
    return mapOf(this.naming(path, () => readYaml(this.read(path))));
  }

  private optional(path: string): Data {
    return existsSync(resolve(this.folder, path)) ? this.yaml(path) : {};
  }

  private naming<T>(path: string, read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw new OperationError(`Cannot read ${join(this.folder, path)}: ${messageOf(error).split("\n")[0]}`);
    }
  }

  private lenient<T>(read: () => T, path?: string): T[] {
    try {
      return [path === undefined ? read() : this.naming(path, read)];
    } catch (error) {
      this.unreadable.push(messageOf(error));
      return [];
    }
  }

  private paths(keys: readonly string[], otherwise: string): string[] {
    return listOf(keys.map((key) => this.settings[key]).find(Boolean) ?? otherwise).map(String);
  }

  private find(folders: readonly string[], pattern: string): FoundFile[] {
    const files = folders.flatMap((folder) =>
      globSync(pattern, { cwd: resolve(this.folder, folder), followSymbolicLinks: false, caseSensitiveMatch: false })
        .sort()
        .map((path) => ({
          name: basename(path).replace(/\.\w+$/, ""),
          path: join(folder, path),
          folders: path.split("/").slice(0, -1),
        })),
    );
    if (files.length > MOST_FILES)
      throw new OperationError(`${this.folder} has more than ${MOST_FILES} files to read.`);
    return files;
  }

  /** A folder's settings replace those of the folders above it. */
  private configOf(section: string, { name, folders }: FoundFile): Data {
    const levels = [mapOf(this.settings[section])];
    for (const step of [this.name, ...folders, name]) levels.push(mapOf(member(levels.at(-1), step)));
    return Object.fromEntries(
      levels.flatMap((level) => Object.entries(level).map(([key, value]) => [key.replace(/^\+/, ""), value])),
    );
  }
}

interface FoundFile {
  readonly name: string;
  readonly path: string;
  readonly folders: readonly string[];
}

/** Each macro stands alone, so that one that cannot be parsed spoils no other. */
function macrosIn(text: string): [name: string, text: string][] {
  const macros: [string, string][] = [];
  let open: RegExpExecArray | undefined;
  for (const tag of text.matchAll(/\{%-?\s{0,99}(?:macro\s{1,99}(\w+)|endmacro\s{0,99}-?%\})/g)) {
    if (tag[1] !== undefined) open = tag;
    else if (open) macros.push([open[1] ?? "", text.slice(open.index, tag.index + tag[0].length)]);
  }
  return macros;
}
