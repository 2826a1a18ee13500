import type { Attribute, Column, LoadedTableBase } from "../vault";
import { modelName } from "./derive";
import { readName, storedName, writtenName, type Namespace } from "./identifiers";
import { keyColumn } from "./keys";
import { isList } from "./places";
import type { Path } from "./problems";
import type { Scope } from "./scope";
import type { Draft } from "./shape";
import type { SourceEntry } from "./sources";

type Described = Draft<"satellites" | "references">;
type Given = NonNullable<Described["given"]["attributes"]>;
type AllBut = { readonly except: readonly string[] };
type Written = Exclude<Given, AllBut>;

/** The attributes of a satellite or reference table. Each takes its name in `columns`. `keys` tell its rows apart. */
export function resolveAttributes(
  draft: Described,
  source: SourceEntry | undefined,
  keys: readonly Column[],
  columns: Namespace,
  scope: Scope,
): Attribute[] {
  const { path, given } = draft;
  const { problems } = scope;
  const { attributes = [] } = given;
  const written = isAllBut(attributes)
    ? remainingEntries(attributes, draft, source, keys, scope)
    : entriesOf(attributes, [...path, "attributes"]);
  if ("except" in attributes && typeof attributes.except === "string") {
    const cause = `This stores the column "${attributes.except}" in an attribute named except.`;
    problems.add(
      "except-attribute",
      [...path, "attributes", "except"],
      cause,
      `To store all the others, write it in brackets.`,
    );
  }
  const names = new Set(written.map(({ label }) => storedName(label)));

  const oldNames = new Map<string, string>();
  const renames = [
    ...Object.entries(given.renamedFrom ?? {}).map(([label, old]) => ({
      label,
      old,
      at: [...path, "renamedFrom", label],
    })),
    ...written.flatMap(({ label, renamedFrom: old, at }) => (old === undefined ? [] : { label, old, at })),
  ];
  for (const { label, old, at } of renames) {
    if (!names.has(storedName(label)) && !problems.isUnreadable([...path, "attributes"])) {
      const fix = problems.suggest(
        label,
        written.map(({ label }) => label),
        "Write `renamedFrom: {new_name: old_name}`.",
      );
      problems.add("unknown-name", at, `No attribute is named "${label}".`, fix);
    } else if (oldNames.has(storedName(label))) {
      problems.add("duplicate", at, `The attribute "${label}" is renamed twice.`, "Keep only its latest old name.");
    }
    oldNames.set(storedName(label), readName(old, at, problems));
    columns.claim(storedName(old), `the old name of "${label}"`, at);
  }

  return written.flatMap(({ label, column, description, at }) => {
    const name = readName(label, at, problems);
    columns.claim(name, `the attribute "${label}"`, at);
    const from = source?.columns.find(column, at);
    if (!from) return [];
    return {
      name,
      type: scope.types.of(from),
      description: description ?? from.description,
      from,
      renamedFrom: oldNames.get(name),
    };
  });
}

/** Attributes that tell rows apart: a dependent child's keys, or a reference table's code. */
export function resolveKeyAttributes(
  given: Written,
  path: Path,
  source: SourceEntry | undefined,
  columns: Namespace,
  scope: Scope,
): Attribute[] {
  return entriesOf(given, path).flatMap(({ label, column, at }) => {
    const name = readName(label, at, scope.problems);
    columns.claim(name, `the key "${label}"`, at);
    const from = source && keyColumn(source, column, at, scope.problems);
    return from ? { name, type: scope.types.of(from), description: from.description, from } : [];
  });
}

interface Entry {
  readonly label: string;
  readonly column: string;
  readonly description?: string;
  readonly renamedFrom?: string;
  readonly at: Path;
}

function entriesOf(given: Written, path: Path): Entry[] {
  if (isList(given)) return given.map((label, index) => ({ label, column: label, at: [...path, index] }));
  return Object.entries(given).map(([label, value]) => {
    const details = typeof value === "string" ? { column: value } : value;
    return { ...details, label, column: details.column ?? label, at: [...path, label] };
  });
}

function isAllBut(given: Given): given is AllBut {
  return "except" in given && Array.isArray(given.except);
}

/** An attribute is named like its column, and so is renamed with it. */
function remainingEntries(
  { except }: AllBut,
  { label, path, given }: Described,
  from: SourceEntry | undefined,
  keys: readonly Column[],
  { problems }: Scope,
): Entry[] {
  if (!from) return [];
  Object.assign(from.source, { isStoredWhole: true });
  const at = [...path, "attributes"];
  const { appliedAt, extractedAt, orderBy, recordSourceColumn, columns: landed } = from.source;
  const listed = except.map((name, index) => from.columns.find(name, [...at, "except", index], "Remove it."));
  const leftOut = new Set([...listed, ...keys, appliedAt, extractedAt, orderBy, recordSourceColumn]);
  const renamedHere = Object.keys(given.renamedFrom ?? {}).map(storedName);
  const names = from.columns.things.filter((column) => !leftOut.has(column)).map(modelName);
  if (names.length === 0 && !problems.isUnreadable([...from.path, "columns"])) {
    const cause = `No column of source "${from.label}" is left for "${label}" to store.`;
    problems.add("missing-key", at, cause, "Leave out fewer, or list the attributes.");
  }
  return names.map((name) => {
    const old = renamedHere.includes(name) ? undefined : landed.find((column) => column.name === name)?.renamedFrom;
    return { label: writtenName(name), column: writtenName(name), renamedFrom: old && writtenName(old), at };
  });
}

/** A table that keeps history can do without an applied time only if its source has none. */
export function checkAppliedColumn(
  { audit, table }: LoadedTableBase,
  path: Path,
  { source }: SourceEntry,
  { problems }: Scope,
  datedBy: "appliedAt" | "extractedAt" = "appliedAt",
): void {
  if (audit.applied !== undefined || !source[datedBy]) return;
  const cause = `${table} omits appliedAt, so it cannot store the applied time of source "${source.label}".`;
  problems.add(
    "misplaced-key",
    [...path, "omit"],
    cause,
    `Give this table an \`omit\` without it, or remove the source's \`${datedBy}\`.`,
  );
}
