import type { ObjectName } from "../vault";
import type { Path, Problems } from "./problems";

export const LONGEST_NAME = 255;
const IN_QUOTES = /^".*"$/s;

/** A name as Snowflake stores it: in upper case, unless it is written inside double quotes. */
export function storedName(written: string): string {
  return IN_QUOTES.test(written) ? written.slice(1, -1).replaceAll('""', '"') : written.toUpperCase();
}

/** How a model spells a stored name. */
export function writtenName(stored: string): string {
  const lower = stored.toLowerCase();
  return storedName(lower) === stored ? lower : `"${stored.replaceAll('"', '""')}"`;
}

/** The parts of a name such as `RAW."crm.eu".CUSTOMERS`, as stored. Empty if the text is no such name. */
export function storedParts(written: string): string[] {
  const parts = written.match(/"(?:[^"]|"")+"|[^."]+/g) ?? [];
  return parts.join(".") === written ? parts.map(storedName) : [];
}

/** A table as messages and lineage show it, without quotes. */
export function tableLabel({ database, schema, name }: ObjectName): string {
  return [database, schema, name].join(".");
}

/** The stored form of a name that the model introduces. */
export function readName(written: string, path: Path, problems: Problems): string {
  const name = storedName(written);
  if (name.trim() === "") problems.add("invalid-name", path, "The name is empty.", "Give it a name.");
  else if (/\p{Cc}/u.test(name)) {
    problems.add("invalid-name", path, `The name ${JSON.stringify(written)} holds a control character.`, "Remove it.");
  } else checkLength(name, path, problems);
  return name;
}

export function checkLength(name: string, path: Path, problems: Problems): void {
  if (name.length <= LONGEST_NAME) return;
  const cause = `The name ${name.slice(0, 40)}… has ${name.length} characters, and Snowflake allows ${LONGEST_NAME}.`;
  problems.add("invalid-name", path, cause, "Shorten the names that it is made of.");
}

/** Things that the model refers to by name, in any letter case. */
export class Registry<Thing> {
  private readonly entries = new Map<string, { readonly label: string; readonly thing: Thing }>();

  /**
   * @param noun What the things are, such as `column of source "crm"`.
   * @param home Where they are declared. If that could not be read, no name is reported as unknown.
   */
  constructor(
    private readonly problems: Problems,
    private readonly noun: string,
    private readonly home: Path,
  ) {}

  get things(): Thing[] {
    return [...this.entries.values()].map(({ thing }) => thing);
  }

  declare(label: string, path: Path, thing: Thing): void {
    const name = readName(label, path, this.problems);
    const other = this.entries.get(name);
    if (!other) this.entries.set(name, { label, thing });
    else {
      const cause =
        other.label === label
          ? `"${label}" is given twice.`
          : `"${label}" and "${other.label}" collide: both are stored as ${name}.`;
      this.problems.add("name-collision", path, cause, "Rename or remove one of them.");
    }
  }

  /** Gives a declared name to another thing. */
  replace(label: string, thing: Thing): void {
    this.entries.set(storedName(label), { label, thing });
  }

  get(written: string): Thing | undefined {
    return this.entries.get(storedName(written))?.thing;
  }

  /** Like `get`, but a name that is not there is a problem. */
  find(
    written: string | undefined,
    path: Path,
    otherwise = `Declare it under ${this.home.join(".")}.`,
  ): Thing | undefined {
    if (written === undefined) return undefined;
    const thing = this.get(written);
    if (thing === undefined && !this.problems.isUnreadable(this.home, storedName(written))) {
      const fix = this.problems.suggest(written, this.labels(), otherwise);
      const shown = IN_QUOTES.test(written) ? written : `"${written}"`;
      this.problems.add("unknown-name", path, `No ${this.noun} is named ${shown}.`, fix);
    }
    return thing;
  }

  private *labels(): Iterable<string> {
    for (const { label } of this.entries.values()) yield label;
  }
}

/** Stored names of which no two may be alike, such as the columns of one table. */
export class Namespace {
  private readonly owners = new Map<string, string>();

  constructor(
    private readonly problems: Problems,
    private readonly where: string,
  ) {}

  claim(name: string | undefined, owner: string, path: Path): void {
    if (name === undefined) return;
    checkLength(name, path, this.problems);
    const other = this.owners.get(name);
    if (other === undefined) this.owners.set(name, owner);
    else if (other === owner)
      this.problems.add("name-collision", path, `In ${this.where}, ${owner} is given twice.`, "Remove one of them.");
    else {
      const cause = `In ${this.where}, ${owner} and ${other} collide: both are stored as ${name}.`;
      this.problems.add("name-collision", path, cause, "Rename one of them.");
    }
  }
}
