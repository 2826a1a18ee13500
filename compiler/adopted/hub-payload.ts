// Both dbt packages let a hub store further columns, from the row that first brought its key.
import { modelName } from "../model/derive";
import { readName, type Namespace } from "../model/identifiers";
import { fit } from "../model/layouts";
import type { Scope } from "../model/scope";
import type { Draft } from "../model/shape";
import type { SourceEntry } from "../model/sources";
import type { Column, Hub, Source } from "../vault";

/** Each column has the type that it has in the first source. */
export function resolveHubPayload(
  { path, given }: Draft<"hubs">,
  sources: readonly SourceEntry[],
  columns: Namespace,
  { problems }: Scope,
): Column[] {
  if (given.payload && sources.length === 0 && !problems.isUnreadable([...path, "sources"])) {
    problems.add("missing-key", [...path, "sources"], "A hub with a payload needs a source.", "Map one.");
  }
  return (given.payload ?? []).flatMap((written, index) => {
    const at = [...path, "payload", index];
    const name = readName(written, at, problems);
    columns.claim(name, `the payload "${written}"`, at);
    const [first, ...others] = sources.flatMap((source) => source.columns.find(written, at) ?? []);
    if (first && others.some(({ type }) => fit(type, first.type) !== "fits")) {
      const cause = `"${written}" does not fit the type that it has in the hub's first source.`;
      problems.add("invalid-type", at, cause, "Give it the same type in all sources.");
    }
    return first ? { name, type: first.type } : [];
  });
}

/** The columns that a source fills, each with its own. */
export function hubPayloadIn({ payload = [] }: Hub, source: Source): { name: string; from: Column }[] {
  return payload.flatMap(({ name }) => {
    const from = [...source.columns, ...source.derived].findLast((column) => modelName(column) === name);
    return from ? { name, from } : [];
  });
}
