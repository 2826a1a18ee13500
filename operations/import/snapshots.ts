// PITs and bridges, which hold nothing of their own and so are built anew.
import type { BridgeModel, PitModel } from "../../compiler/model";
import { writtenName } from "../../compiler/model/identifiers";
import type { Draft } from "./draft";
import type { TableSpec } from "./tables";
import { Unsupported } from "./values";

type SnapshotSpec = Extract<TableSpec, { hub: string }>;

export function addSnapshots(draft: Draft, spec: SnapshotSpec): void {
  const section = spec.type === "pit" ? "pits" : "bridges";
  const labelOf = (model: string, relation: string): string =>
    draft.partOf(underlying(draft, model).model, relation).label;
  const { type = "hub" } = underlying(draft, spec.hub);
  if (type !== "hub" && (type !== "link" || spec.type !== "pit"))
    throw new Unsupported(`Ours cannot start at a ${type}. Keep it in dbt.`);
  const calendar = spec.calendar === undefined ? undefined : underlying(draft, spec.calendar);
  const given = calendar && "from" in calendar ? calendar.from : undefined;
  const from = /^\d{4}-\d\d-\d\d$/.test(given ?? "") ? given : undefined;
  const start = labelOf(spec.hub, type);
  const shared = {
    snapshots: { from: from ?? `${new Date().getUTCFullYear()}-01-01`, every: ["day"] as const },
    table: writtenName(draft.relations.model(spec.model).name.name),
  };
  const isImported = (model: string): boolean =>
    draft.parts.some(({ model: own, given }) => own === underlying(draft, model).model && !given.alsoTracks);
  const lost =
    spec.type === "pit" && spec.parts.some(isImported) ? spec.parts.filter((model) => !isImported(model)) : [];
  if (lost.length > 0)
    draft.note(spec, `It leaves out what is not imported, or tracks several sources: ${lost.join(", ")}.`);
  const parts = spec.parts
    .filter((model) => !lost.includes(model))
    .map((model) => labelOf(model, spec.type === "pit" ? "satellite" : "link"));
  const part: PitModel | BridgeModel =
    spec.type === "pit" ? { [type]: start, satellites: parts, ...shared } : { hub: start, links: parts, ...shared };
  const reason = from ? "a snapshot for each day, none of them thinned out" : "the project has its dates in a table";
  draft.guesses.push({ path: [section, draft.labelOf(spec.model), "snapshots"], reason });
  draft.note(spec, "It is built anew, with other columns, and the cadence after its name.");
  draft.add(spec, section, part);
}

/** The table under a view of it. dbt's names are matched in any letter case, as Snowflake's are. */
export function underlying(draft: Draft, model: string): Pick<TableSpec, "model"> & Partial<TableSpec> {
  const find = (name: string): TableSpec | undefined =>
    draft.models.tables.find((spec) => spec.model.toLowerCase() === name.toLowerCase());
  const spec = find(model);
  return (spec && "of" in spec && spec.of !== undefined ? (find(spec.of) ?? { model: spec.of }) : spec) ?? { model };
}
