import type { Dataset, LineageColumn } from "./graph";

/** A part of a dotted name. As in the model, case matters only inside double quotes. */
const PART = /"((?:[^"]|"")+)"|[^.]+/g;

/**
 * The columns that a name means: `crm.tier`, `SAT_PROFILE.TIER`, a whole table or source, or a column's name alone.
 * A hub, a satellite and a source may share a name in the model, and then all of them are meant.
 */
export function findColumns(datasets: readonly Dataset[], name: string): LineageColumn[] {
  const parts = [...name.matchAll(PART)].map(
    ([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain.trim().toUpperCase(),
  );
  const calledBy = (qualifier: readonly string[]): Dataset[] =>
    datasets.filter((dataset) => pathsOf(dataset).some((path) => endsWith(path, qualifier)));
  if (parts.length === 0) return [];
  const whole = calledBy(parts).flatMap(({ columns }) => columns);
  if (whole.length > 0) return whole;
  const candidates =
    parts.length === 1
      ? datasets.filter(({ kind }) => kind !== "view" && kind !== "function")
      : calledBy(parts.slice(0, -1));
  return candidates.flatMap(({ columns }) => columns.filter((column) => column.name === parts.at(-1)));
}

function pathsOf({ kind, owner, object }: Dataset): string[][] {
  const stored = [object.database, object.schema, object.name];
  if (kind === "view" || kind === "function") return [stored];
  return "type" in owner
    ? [stored, [`${owner.type.toUpperCase()}S`, owner.name], [owner.table]]
    : [stored, ["SOURCES", owner.name]];
}

function endsWith(path: readonly string[], suffix: readonly string[]): boolean {
  return suffix.every((part, index) => path[path.length - suffix.length + index] === part);
}
