// From a project's vault models to a model that passes its checks. What stands in the way is left out, with the reason.
import { checkModel, isError, type VaultSettings } from "../../compiler/model";
import { tableLabel } from "../../compiler/model/identifiers";
import { OperationError } from "../errors";
import { modelOf } from "./document";
import { Draft } from "./draft";
import { addHub, addLink } from "./key-lists";
import type { Relations } from "./relations";
import { addReference, addSatellite } from "./satellites";
import { addSnapshots } from "./snapshots";
import { NeedsView } from "./sources";
import type { TableSpec } from "./tables";
import { type Data, Unsupported } from "./values";
import type { VaultModels } from "./vault-models";

const ORDER: readonly TableSpec["type"][] = ["hub", "link", "satellite", "reference", "pit", "bridge"];

/** A table that fails may have asked its sources for columns, so the draft starts over until none fails. */
export function translate(
  models: VaultModels,
  relations: Relations,
  vault: VaultSettings,
): { draft: Draft; model: Data } {
  const viewed = new Map<string, string>();
  for (;;) {
    const draft = new Draft(models, relations, viewed);
    const setbacks = (): number => models.skipped.size + viewed.size;
    const before = setbacks();
    for (const spec of ORDER.flatMap((type) => models.tables.filter((each) => each.type === type))) {
      models.evaluator.requireTimeLeft();
      try {
        if (!models.skipped.has(spec.model)) add(draft, spec);
      } catch (error) {
        if (error instanceof NeedsView) viewed.set(error.stage, error.message);
        else if (error instanceof Unsupported) models.skipped.set(spec.model, error.message);
        else throw error;
        // Its children would be left out for a parent that the next round has.
        if (error instanceof NeedsView && spec.type !== "satellite") break;
      }
    }
    if (setbacks() > before) continue;
    const model = modelOf(draft, vault);
    const errors = checkModel(model).problems.filter(isError);
    if (errors.length === 0) return { draft: withNotes(draft, viewed), model };

    for (const { path, cause } of errors) {
      const isAt = (section: string, label: string): boolean =>
        `${path}.`.replace("[", ".").startsWith(`${section}.${label}.`);
      const part = draft.parts.find(({ section, label }) => isAt(section, label));
      const source = [...draft.sources.values()].find(({ label }) => isAt("sources", label));
      if (source && !source.readsView)
        viewed.set(source.stage.name, `a source cannot do the same (${cause.replace(/\.$/, "")})`);
      else if (part ?? source)
        models.skipped.set(part?.model ?? source?.stage.name ?? "", `${cause} Model it by hand.`);
    }
    if (setbacks() === before) throw new OperationError(`The project makes no sound model: ${errors[0]?.message}`);
  }
}

function add(draft: Draft, spec: TableSpec): void {
  if ("parts" in spec) return addSnapshots(draft, spec);
  if (!("feeds" in spec)) return;
  ({ hub: addHub, link: addLink, satellite: addSatellite, reference: addReference })[spec.type](draft, spec);
}

function withNotes(draft: Draft, viewed: ReadonlyMap<string, string>): Draft {
  for (const source of draft.sources.values()) {
    const { label, stage, relation, reading } = source;
    const model = { model: stage.name };
    if (source.readsView) {
      const why = viewed.get(stage.name) ?? "it joins, or has SQL of its own";
      draft.note(model, `Its source is ${tableLabel(relation.name)}, which dbt must go on building, since ${why}.`);
    }
    if (relation.isEphemeral) draft.note(model, "It is ephemeral. Make it a view, since the vault reads it.");
    const rules = [...source.derived.values()].map(({ sql }) => sql);
    for (const [name, value] of Object.entries(draft.models.byName.get(stage.name)?.vars ?? {})) {
      if (!rules.some((sql) => sql.includes(value))) continue;
      draft.note(model, `Its var ${name} is now fixed in derive. If it changes from run to run, rewrite that.`);
    }
    if (!source.hasRecordSource) {
      draft.note(
        model,
        `Its ${reading.recordSource} is one that only dbt knows. New rows get ${label.toUpperCase()}, unless you set recordSource.`,
      );
    }
    if (!relation.isConfirmed) draft.guesses.push({ path: ["sources", label, "table"], reason: "no catalog lists it" });
    for (const [key, columns] of [
      ["columns", source.columns],
      ["derive", source.derived],
    ] as const) {
      for (const [name, { guess }] of columns)
        if (guess) draft.guesses.push({ path: ["sources", label, key, name], reason: guess });
    }
  }
  for (const model of [
    ...draft.parts.map((part) => part.model),
    ...[...draft.sources.values()].map(({ stage }) => stage.name),
  ]) {
    const assumed = new Set(draft.models.byName.get(model)?.assumed);
    if (assumed.size === 0) continue;
    draft.note(
      { model },
      `It depends on ${[...assumed].join(", ")}, for which the import took a default. Give production's with --var.`,
    );
  }
  return draft;
}
