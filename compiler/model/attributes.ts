import type { Attribute, LoadedTableBase } from "../vault";
import { readName, storedName, type Namespace } from "./identifiers";
import { keyColumn } from "./keys";
import { isList } from "./places";
import type { Path } from "./problems";
import type { Scope } from "./scope";
import type { Draft } from "./shape";
import type { SourceEntry } from "./sources";

type Described = Draft<"satellites" | "references">;
type Written = NonNullable<Described["given"]["attributes"]>;

/** The attributes of a satellite or reference table. Each takes its name in `columns`. */
export function resolveAttributes(
  draft: Described,
  source: SourceEntry | undefined,
  columns: Namespace,
  scope: Scope,
): Attribute[] {
  const { path, given } = draft;
  const { problems } = scope;
  const written = entriesOf(given.attributes ?? [], [...path, "attributes"]);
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
