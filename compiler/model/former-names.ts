import type { Path, Problems } from "./problems";
import type { SourceEntry } from "./sources";

interface Named {
  readonly name: string;
  readonly renamedFrom?: string;
  readonly path: Path;
}

/** Checks `renamedFrom` of sources and of their columns. */
export function checkFormerNames(sources: readonly SourceEntry[], problems: Problems): void {
  const named = sources.map(({ source: { name, renamedFrom }, path }) => ({ name, renamedFrom, path }));
  checkAmong(named, "source", problems);
  for (const { source, path, given } of sources) {
    const written = Object.keys(typeof given.columns === "object" ? given.columns : {});
    const columns = source.columns.map((column, index) => ({
      ...column,
      path: [...path, "columns", written[index] ?? column.name],
    }));
    checkAmong(columns, "column", problems);
  }
}

function checkAmong(all: readonly Named[], noun: string, problems: Problems): void {
  for (const [index, { renamedFrom, path }] of all.entries()) {
    if (renamedFrom === undefined) continue;
    const at = [...path, "renamedFrom"];
    if (all.some(({ name }) => name === renamedFrom)) {
      const fix = "Deploy the rename first. Once `renamedFrom` has gone, the old name is free.";
      problems.add("name-collision", at, `The model still has a ${noun} named ${renamedFrom}.`, fix);
    } else if (all.slice(0, index).some((other) => other.renamedFrom === renamedFrom)) {
      const cause = `Another ${noun} is renamed from ${renamedFrom} too.`;
      problems.add("name-collision", at, cause, "Keep `renamedFrom` on one of them.");
    }
  }
}
