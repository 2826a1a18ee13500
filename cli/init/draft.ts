// A first model for some tables: a hub for each key, a link for each reference, and a satellite for the rest.
import { shortType } from "../output/data-type";
import { inlineYaml } from "../output/yaml";
import { appliedAt, fallbackKey, type Finding, ownKey, references, singular, subjectOf } from "./keys";
import type { FoundTable, Reference } from "./tables";

export interface Guess {
  readonly path: string;
  readonly reason: string;
}

interface Entry {
  readonly fields: Record<string, unknown>;
  readonly guess?: string;
}

type Section = "sources" | "hubs" | "links" | "satellites";
type Key = Finding<readonly string[]>;

interface Role {
  readonly hub: string;
  readonly columns: readonly string[];
}

function unused(wanted: string, taken: { has(name: string): boolean }): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`;
  return name;
}

export class Draft {
  private readonly sections: Record<Section, Map<string, Entry>> = {
    sources: new Map(),
    hubs: new Map(),
    links: new Map(),
    satellites: new Map(),
  };
  /** By table: its hub, and its own columns that hold that hub's key. */
  private readonly hubs = new Map<string, Role>();

  constructor(tables: readonly FoundTable[]) {
    const own = new Map(tables.map((table) => [table, ownKey(table)]));
    const known = new Map([...own].flatMap(([table, key]) => (key ? [[table, key.value] as const] : [])));
    const keys = new Map<FoundTable, Key>();
    for (const [table, declared] of own) {
      const pointers = references(table, known).map(({ value }) => value.columns);
      const within = pointers.filter((columns) => columns.every((name) => declared?.value.includes(name) ?? true));
      const key = declared ?? fallbackKey(table);
      const isOnlyPointers = key?.value.every((name) => within.flat().includes(name)) ?? true;
      // A table whose key only points at others is a link or a satellite, and gets no hub.
      if (!key || isOnlyPointers) continue;
      known.set(table, key.value);
      keys.set(table, key);
    }
    for (const [table, key] of keys) this.addHub(table, key);
    for (const table of tables) this.addTable(table, references(table, known), own.get(table));
  }

  get guesses(): Guess[] {
    return Object.entries(this.sections).flatMap(([section, entries]) =>
      [...entries].flatMap(([name, { guess }]) => (guess ? { path: `${section}.${name}`, reason: guess } : [])),
    );
  }

  /** The sections of the model, as YAML. */
  toString(): string {
    const field = ([key, value]: [string, unknown]): string[] =>
      key === "columns"
        ? [
            "    columns:",
            ...Object.entries(value as object).map(([name, type]) => `      ${inlineYaml(name)}: ${inlineYaml(type)}`),
          ]
        : [`    ${key}: ${inlineYaml(value)}`];
    const entry = ([name, { fields, guess }]: [string, Entry]): string[] => [
      ...(guess ? [`  # GUESS: ${guess.replace(/\s+/g, " ")}`] : []),
      `  ${inlineYaml(name)}:`,
      ...Object.entries(fields)
        .filter(([, value]) => value !== undefined)
        .flatMap(field),
    ];
    const filled = Object.entries(this.sections).filter(([, entries]) => entries.size > 0);
    return filled
      .map(([section, entries]) => `${[`${section}:`, ...[...entries].flatMap(entry)].join("\n")}\n`)
      .join("\n");
  }

  private add(
    section: Section,
    wanted: string,
    fields: Entry["fields"],
    ...guesses: (string | false | undefined)[]
  ): string {
    const name = unused(wanted, this.sections[section]);
    this.sections[section].set(name, { fields, guess: guesses.filter(Boolean).join(" ") });
    return name;
  }

  private addHub(table: FoundTable, { value: columns, guess }: Key): void {
    const fields = { keys: columns, sources: { [table.name]: columns } };
    const hub = this.add(
      "hubs",
      singular(table.name),
      fields,
      guess && `${columns.join(", ")} is the key, since ${guess}.`,
    );
    this.hubs.set(table.name, { hub, columns });
  }

  /** The hub that a reference points at, provided that it names all of that hub's key. */
  private target({ table, columns, targets }: Reference): Role | undefined {
    const { hub, columns: key = [] } = this.hubs.get(table) ?? {};
    const ordered = key.flatMap((name) => columns[targets.indexOf(name)] ?? []);
    return hub !== undefined && ordered.length === key.length ? { hub, columns: ordered } : undefined;
  }

  private addLink(
    table: FoundTable,
    name: string | undefined,
    roles: readonly Role[],
    guess: string | undefined,
  ): string {
    const named = new Map<string, Role>();
    for (const role of roles) {
      const isShared = roles.some((other) => other !== role && other.hub === role.hub);
      named.set(unused((isShared && subjectOf(role.columns.join("_"))) || role.hub, named), role);
    }
    const byRole = <T>(pick: (role: Role) => T): Record<string, T> =>
      Object.fromEntries([...named].map(([key, role]) => [key, pick(role)]));
    const hubs = [...named].every(([key, { hub }]) => key === hub) ? [...named.keys()] : byRole(({ hub }) => hub);
    return this.add(
      "links",
      name ?? [...named.keys()].join("_"),
      { hubs, sources: { [table.name]: byRole(({ columns }) => columns) } },
      guess && `${guess}.`,
    );
  }

  private addTable(table: FoundTable, found: readonly Finding<Reference>[], key: Key | undefined): void {
    const applied = appliedAt(table);
    const columns = Object.fromEntries(table.columns.map(({ name, type }) => [name, shortType(type).toLowerCase()]));
    const pointers = found.flatMap(({ value, guess }) => {
      const role = this.target(value);
      return role ? { ...role, guess } : [];
    });
    const own = this.hubs.get(table.name);
    const [only] = pointers;
    let parent: Entry["fields"] | undefined;
    if (own) {
      for (const pointer of pointers) this.addLink(table, undefined, [own, pointer], pointer.guess);
      parent = { hub: own.hub };
    } else if (pointers.length > 1) {
      const guess = pointers.flatMap((pointer) => pointer.guess ?? []).join("; ");
      parent = { link: this.addLink(table, singular(table.name), pointers, guess) };
    } else if (only) parent = { hub: only.hub, keys: only.columns };

    this.add(
      "sources",
      table.name,
      { table: "table" in table.origin ? table.origin.table : undefined, appliedAt: applied, columns },
      "file" in table.origin && "The types come from the file's first rows.",
      applied && `By its name, ${applied} says when a row was true.`,
      !parent && "No column looks like a key, so nothing loads from this source yet.",
    );
    const taken = new Set([applied, ...(own?.columns ?? []), ...pointers.flatMap((pointer) => pointer.columns)]);
    const attributes = table.columns.map(({ name }) => name).filter((name) => !taken.has(name));
    if (!parent || attributes.length === 0) return;

    const parentKey = own ? own.columns : pointers.flatMap((pointer) => pointer.columns);
    const isUnique = table.columns.some(({ name, isUnique }) => isUnique && parentKey.includes(name));
    const isSingle = isUnique || (key && !key.guess) || (own && (applied !== undefined || "table" in table.origin));
    this.add(
      "satellites",
      `${table.name}_details`,
      { kind: isSingle ? undefined : "multiActive", ...parent, source: table.name, attributes },
      !own && pointers.length === 1 && only?.guess && `${only.guess}.`,
      !isSingle && "A key may have several rows at once.",
    );
  }
}
