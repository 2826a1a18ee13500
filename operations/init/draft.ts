// A first model for some tables: a hub for each key, a link for each reference, and a satellite for the rest.
import { shortType } from "../format/data-type";
import { inlineYaml } from "../format/yaml";
import type { Key, KeyedTable } from "./keys";
import { appliedAt, describesDelivery, singular, stemOf, subjectOf } from "./names";
import { looksPersonal, namesPeople } from "./personal";
import { type FoundTable, label, type Reference, unused } from "./tables";

export interface Guess {
  readonly path: string;
  readonly reason: string;
}

interface Entry {
  readonly fields: Record<string, unknown>;
  readonly guess?: string;
}

type Section = "sources" | "hubs" | "links" | "satellites";

interface Role {
  readonly hub: string;
  readonly columns: readonly string[];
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

  constructor(tables: readonly KeyedTable[]) {
    for (const table of tables) if (table.key) this.addHub(table, table.key);
    for (const table of tables) this.addTable(table);
  }

  get guesses(): Guess[] {
    return Object.entries(this.sections).flatMap(([section, entries]) =>
      [...entries].flatMap(([name, { guess }]) => (guess ? { path: `${section}.${name}`, reason: guess } : [])),
    );
  }

  /** The sections of the model, as YAML. */
  toString(): string {
    const field = ([key, value]: [string, unknown]): string[] =>
      key === "columns" || key === "derive"
        ? [
            `    ${key}:`,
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

  /** For a hub that is in a link twice. */
  private roleName(table: FoundTable, role: Role): string | undefined {
    if (role === this.hubs.get(table.name)) return undefined;
    const column = role.columns.join("_");
    return subjectOf(table, column) ?? stemOf(table, column);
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
      named.set(unused((isShared && this.roleName(table, role)) || role.hub, named), role);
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

  private addTable(table: KeyedTable): void {
    const { origin, isSingle, connector } = table;
    const applied = connector?.appliedAt ?? appliedAt(table);
    const columns = Object.fromEntries(
      (connector ?? table).columns.map(({ name, type }) => [name, shortType(type).toLowerCase()]),
    );
    const pointers = table.references.flatMap(({ value, guess }) => {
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

    const taken = new Set([applied, ...(own?.columns ?? []), ...pointers.flatMap((pointer) => pointer.columns)]);
    const rest = table.columns.filter(({ name }) => !taken.has(name));
    const ofDelivery = rest.filter(describesDelivery).map(({ name }) => name);
    const strays = rest
      .map(({ name }) => name)
      .filter((name) => /._id$/.test(label(name)) && !ofDelivery.includes(name));
    const person = [own, ...pointers].find((role) => role && namesPeople(role.hub))?.hub;
    const personal = table.columns.flatMap(({ name }) =>
      looksPersonal(name, person !== undefined && person === own?.hub) ? name : [],
    );
    const file = "file" in origin ? origin.settings : undefined;
    const identity = table.declaredKey ?? own?.columns ?? pointers.flatMap((pointer) => pointer.columns);
    this.add(
      "sources",
      table.name,
      {
        table: "table" in origin ? origin.table : undefined,
        file,
        appliedAt: applied,
        columns,
        ...connector?.keys(identity),
      },
      connector?.guess,
      "file" in origin && "The types come from the file's first rows.",
      Boolean(file?.nulls?.length) && "The texts in file.nulls stand for no value.",
      !connector && applied && `By its name, ${applied} says when a row was true.`,
      ofDelivery.length > 0 && `No satellite stores ${ofDelivery.join(", ")}, or each delivery would be a new version.`,
      "file" in origin &&
        strays.length > 0 &&
        `No table was found for ${strays.join(", ")}. Add a link if there is one.`,
      personal.length > 0 &&
        `By their names, ${personal.join(", ")} may be personal. To mask one, and be able to erase it, write {type: …, personal: ${person ?? "HUB"}}.`,
      !parent && "No column looks like a key, so nothing loads from this source yet.",
    );
    if (parent && connector?.showsDeletes && (own ?? parent.link)) {
      this.add("satellites", `${table.name}_status`, { kind: "status", ...parent, source: table.name });
    }
    const attributes = rest.map(({ name }) => name).filter((name) => !ofDelivery.includes(name));
    if (!parent || attributes.length === 0) return;

    this.add(
      "satellites",
      `${table.name}_details`,
      { kind: isSingle ? undefined : "multiActive", ...parent, source: table.name, attributes },
      !own && pointers.length === 1 && only?.guess && `${only.guess}.`,
      !isSingle && "A key may have several rows at once.",
    );
  }
}
