// What an edit does to the next run, which a deployment's own findings leave unsaid.
import type { Deployment, Finding } from "../../compiler/deployment";
import { Notes, objectLabel } from "../../compiler/deployment/findings";
import { loadedTableOf } from "../../compiler/deployment/identity";
import { objectKey } from "../../compiler/deployment/manifest";
import { columnsIn, sameMeaning } from "../../compiler/editions/user-sql";
import { sourcesOf } from "../../compiler/graph/dependencies";
import type { TableState } from "../../compiler/objects/table/compare";
import { widenedPrivacy } from "../../compiler/privacy/exposure";

export function effectsOn(before: Deployment, after: Deployment): Finding[] {
  return [
    ...constantFilters(before, after),
    ...newSight(before, after),
    ...after.tables.flatMap((table) => backFills(table, after)),
    ...rebuiltDynamicTables(after),
    ...rereadSources(after),
  ];
}

function constantFilters(before: Deployment, after: Deployment): Finding[] {
  return after.sources.flatMap(({ source, formerName, entry: { facts } }) => {
    const old = before.sources.find((each) => each.source.name === (formerName ?? source.name))?.entry.facts.where;
    const isNew = !sameMeaning(facts.where, old) && !sameMeaning(facts.where, "TRUE");
    if (!isNew || columnsIn(facts.where).length > 0) return [];
    const notes = new Notes(`sources.${source.label}`);
    notes.change("update", "Its where reads no column, so it lets in either every row or none at all.", "warning");
    return notes.findings;
  });
}

function newSight(before: Deployment, after: Deployment): Finding[] {
  const notes = new Notes("vault.privacy");
  for (const reason of widenedPrivacy(before.plan, after.plan)) notes.change("update", reason, "warning");
  return notes.findings;
}

function backFills({ plan, needed, entry }: TableState, { sources }: Deployment): Finding[] {
  const table = loadedTableOf(plan);
  if (!table?.load) return [];
  const notes = new Notes(objectLabel(plan.name));
  const labels = (names: typeof sources): string => names.map(({ source }) => source.label).join(", ");
  const feeding = sources.filter(({ source }) => sourcesOf(table).some(({ name }) => name === source.name));
  const attributes = new Set(entry.facts.columns.flatMap(({ name, attribute }) => (attribute ? name : [])));
  const added = needed.flatMap((change) =>
    change.kind === "add" && attributes.has(change.column.name) ? change.column.name : [],
  );
  if (needed.some(({ kind }) => kind === "create")) {
    notes.change("create", `The next run back-fills it from the rows that are still in ${labels(feeding)}.`);
  } else if (added.length > 0 && "source" in table && table.kind.storesEvents) {
    notes.change("update", `Its stored events keep null in ${added.join(", ")}. Only new ones get a value.`);
  } else if (added.length > 0) {
    const reason = `The next run back-fills ${added.join(", ")} from the rows that are still in ${labels(feeding)}, as new versions.`;
    notes.change("update", reason);
  }
  return notes.findings;
}

function rebuiltDynamicTables({ objects, live }: Deployment): Finding[] {
  return objects.dynamicTables.flatMap(({ record }) => {
    const found = live.objects.get(objectKey(record));
    const notes = new Notes(objectLabel(record));
    if (found && found.traits.query !== record.traits?.query)
      notes.change("replace", "Its query has changed, so the deployment rebuilds it in full.");
    return notes.findings;
  });
}

function rereadSources({ entry, live, sources, pending }: Deployment): Finding[] {
  // With nothing pending, the entry is that of the last deployment.
  const dropped = new Set(pending ? entry.facts.drops.map(objectKey) : []);
  const streams = live.manifest.objects.filter((object) => object.kind === "stream" && dropped.has(objectKey(object)));
  return sources.flatMap(({ source, formerName, entry: { facts } }) => {
    const notes = new Notes(`sources.${source.label}`);
    const tables = streams.flatMap(({ source: name, table = "" }) =>
      name === (formerName ?? source.name) && `${source.name}/${table}` in facts.meanings ? table : [],
    );
    if (tables.length > 0)
      notes.change("update", `The next run reads its whole table once more, for ${tables.sort().join(", ")}.`);
    return notes.findings;
  });
}
