// What an edit reaches: the tables that it changes or feeds otherwise, and all that the lineage leads to from there.
import { isDeepStrictEqual } from "node:util";
import type { Deployment } from "../../compiler/deployment";
import { objectLabel } from "../../compiler/deployment/findings";
import { differences } from "../../compiler/editions/reading";
import { dependants, lineageOf, type Dataset } from "../../compiler/lineage";
import { isMart } from "../../compiler/marts/types";
import type { DiffChange } from "./change";

export interface Touched {
  readonly tables: readonly string[];
  /** With the table functions. */
  readonly views: readonly string[];
  readonly marts: readonly string[];
  /** Of all those, and of the sources' tables. One counts if it is personal in either model. */
  readonly personalColumns: readonly string[];
}

const labelOf = ({ object }: Dataset): string => objectLabel(object);
const isSource = ({ owner }: Dataset): boolean => "origin" in owner;
const isInMarts = ({ owner }: Dataset): boolean => "type" in owner && isMart(owner);
const isQuery = ({ kind }: Dataset): boolean => kind === "view" || kind === "function";

export function touchedBy(before: Deployment | undefined, after: Deployment, sql: readonly DiffChange[]): Touched {
  const changed = new Set([...sql.map(({ object }) => object), ...after.findings.map(({ object }) => object)]);
  const loadedOtherwise = new Set([...(before ? readOtherwise(before, after) : []), ...withNewLoader(after, changed)]);
  const [old, now] = [before ? lineageOf(before.plan) : [], lineageOf(after.plan)];
  const present = new Set(now.map(labelOf));
  const isChanged = (dataset: Dataset): boolean => changed.has(labelOf(dataset)) || loadedOtherwise.has(dataset.name);
  // A new column of a source is nothing to the tables that do not read it.
  const start = now.filter((dataset) => dataset.kind !== "source" && isChanged(dataset));
  const reached = dependants(
    start.flatMap(({ columns }) => columns),
    now,
  );
  const all = [...reached, ...now.filter(isChanged), ...old.filter((dataset) => !present.has(labelOf(dataset)))];
  const named = (wanted: (dataset: Dataset) => boolean): string[] =>
    [...new Set(all.filter(wanted).map(labelOf))].sort();
  const labels = new Set(all.map(labelOf));
  const hasOtherSight =
    before && !isDeepStrictEqual(before.plan.vault.settings.privacy, after.plan.vault.settings.privacy);
  const personal = [...old, ...now]
    .filter((dataset) => hasOtherSight || labels.has(labelOf(dataset)))
    .flatMap((dataset) =>
      dataset.columns.flatMap(({ name, personal }) => (personal ? `${labelOf(dataset)}.${name}` : [])),
    );
  return {
    tables: named((dataset) => !isSource(dataset) && !isInMarts(dataset) && !isQuery(dataset)),
    views: named((dataset) => isQuery(dataset) && !isInMarts(dataset)),
    marts: named(isInMarts),
    personalColumns: [...new Set(personal)].sort(),
  };
}

/** The tables that a source begins or ceases to feed, or whose reading of it, or of its files, is edited. */
function readOtherwise(before: Deployment, after: Deployment): string[] {
  return after.sources.flatMap(({ source, formerName, entry }) => {
    const former = before.sources.find((each) => each.source.name === (formerName ?? source.name));
    const old = former?.entry.facts;
    if (!isDeepStrictEqual(former?.source.stage, source.stage)) return Object.keys(entry.facts.tables);
    return Object.entries(entry.facts.tables).flatMap(([table, { reading }]) => {
      const earlier = old?.tables[table]?.reading;
      const hasLeft = !(`${source.name}/${table}` in entry.facts.meanings);
      const isSame = earlier && differences(earlier, reading).length === 0 && old.table === entry.facts.table;
      return isSame && (!hasLeft || !(`${formerName ?? source.name}/${table}` in old.meanings)) ? [] : table;
    });
  });
}

function withNewLoader({ records, live }: Deployment, changed: ReadonlySet<string>): string[] {
  const deployed = new Map(live.manifest.objects.map((object) => [objectLabel(object), object]));
  const planned = new Map(records.map((object) => [objectLabel(object), object]));
  return [...changed].flatMap((label) => {
    const [old, now] = [deployed.get(label), planned.get(label)];
    return old?.traits?.body === now?.traits?.body ? [] : ((now ?? old)?.table ?? []);
  });
}
