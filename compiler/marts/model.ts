// What dimensions and facts share while they are checked.
import type * as z from "zod";
import type { MartKind } from "../kinds/kind";
import { Namespace, Registry, readName, storedName, writtenName } from "../model/identifiers";
import { isList } from "../model/places";
import type { Path, Problems } from "../model/problems";
import type { Scope } from "../model/scope";
import type { Draft } from "../model/shape";
import { readTargetLag } from "../model/snapshots";
import type { Column } from "../vault";
import type { shownColumns } from "./schema";
import type { Mart, MartBase, ShownColumn } from "./types";

export function martBase(
  type: Mart["type"],
  kind: MartKind,
  draft: Draft<"dimensions" | "facts">,
  scope: Scope,
): Omit<MartBase, "columns"> {
  const { label, path, given } = draft;
  return {
    kind,
    name: storedName(label),
    label,
    table: scope.naming.table(type, kind, draft),
    description: given.description,
    targetLag: given.targetLag && readTargetLag(given.targetLag, path, scope),
    load: false,
    after: [],
  };
}

/** A mart's columns, of which no two may have one name. */
export class MartColumns {
  readonly all: Column[] = [];
  private readonly names: Namespace;

  constructor(
    table: string,
    private readonly problems: Problems,
  ) {
    this.names = new Namespace(problems, table);
  }

  add(column: Column, owner: string, path: Path): void {
    this.names.claim(column.name, owner, path);
    this.all.push({ name: column.name, type: column.type, description: column.description });
  }

  /** Adds those that the model chooses from a table, such as `satellite "profile"`. */
  choose(written: z.output<typeof shownColumns>, stored: Registry<Column>, table: string, path: Path): ShownColumn[] {
    const entries = isList(written) ? written.map((label) => [label, label] as const) : Object.entries(written);
    return entries.flatMap(([label, value], index) => {
      const at = [...path, isList(written) ? index : label];
      const { column = label, description } = typeof value === "string" ? { column: value } : value;
      const from = stored.find(column, at, "Name one of its attributes.");
      if (!from) return [];
      const name = readName(label, at, this.problems);
      const chosen = { name, type: from.type, description: description ?? from.description, from: from.name };
      this.add(chosen, `"${label}" of ${table}`, at);
      return chosen;
    });
  }
}

/** Columns to look up by name. `home` is where the model declares them. */
export function columnRegistry(
  columns: readonly Column[],
  noun: string,
  home: Path,
  problems: Problems,
): Registry<Column> {
  const registry = new Registry<Column>(problems, noun, home);
  for (const column of columns) {
    const label = writtenName(column.name);
    if (!registry.get(label)) registry.declare(label, home, column);
  }
  return registry;
}
