// Warnings: the model can be deployed, but probably does not do what its author wants.
import { checkLayout } from "../adopted/model";
import { allTables, sourcesOf } from "../graph/dependencies";
import { loadersOf } from "../graph/order";
import { LOADED_SECTIONS, type LoadedSection } from "../kinds";
import type { HashSettings } from "../settings";
import { startsRuns } from "../streams";
import type { Hub, Source, Vault } from "../vault";
import { storedName } from "./identifiers";
import { tablePath, type Scope } from "./scope";
import type { ModelDraft } from "./shape";

export function advise(vault: Vault, draft: ModelDraft, scope: Scope): void {
  const { problems } = scope;
  adviseOnSources(vault, draft, scope);
  adviseOnRecipe(vault.settings.hash, scope);
  checkTrigger(vault, scope);

  for (const table of allTables(vault).filter((each) => "audit" in each)) {
    if (sourcesOf(table).length === 0 && table.load && !table.readOnly && !problems.hasErrors) {
      const fix = "Map a source under `sources`, or set `load: false` if something else fills it.";
      problems.add("unfed-table", tablePath(table), `No source feeds ${table.type} "${table.label}".`, fix);
    }
    checkLayout(table, sourcesOf(table), scope);
    table.kind.advise(table, problems);
  }
}

function adviseOnSources(vault: Vault, draft: ModelDraft, { sources, hubs, problems }: Scope): void {
  const loaded = LOADED_SECTIONS.flatMap<ModelDraft[LoadedSection][number]>((section) => draft[section]);
  const named = loaded.flatMap(({ given }) => [
    ...Object.keys(("sources" in given && given.sources) || {}),
    ...("source" in given && given.source ? [given.source] : []),
    ...(("alsoTracks" in given && given.alsoTracks) || []).map(({ source }) => source),
  ]);
  const used = new Set(named.map(storedName));
  const mayHideUse = loaded.some(({ path }) =>
    ["source", "sources"].some((key) => problems.isUnreadable([...path, key])),
  );
  const keyed = keyedHubs(vault);
  const { recipe } = vault.settings.hash;

  for (const { source, label, path, given } of sources.things) {
    if (!used.has(source.name) && !mayHideUse) {
      const fix = "Map it in a hub, link or satellite, or remove it.";
      problems.add("unused-source", path, `Source "${label}" is unused: it feeds no table.`, fix);
    }
    const seen = new Set<Hub>();
    for (const written of Object.keys(given.collisionCodes ?? {})) {
      const at = [...path, "collisionCodes", written];
      const hub = hubs.find(written, at)?.hub;
      if (!hub) continue;
      if (seen.has(hub)) problems.add("duplicate", at, `Hub "${hub.label}" has two codes.`, "Remove one of them.");
      seen.add(hub);
      if (recipe === "automatedv" || recipe === "datavault4dbt") {
        const cause = `The recipe ${recipe} hashes no collision code, so this one keeps no keys apart.`;
        problems.add("collision-code", at, cause, "Make the code a part of the hub's keys, with `derive`.");
      } else if (!keyed.get(source)?.has(hub) && !problems.hasErrors) {
        problems.add("collision-code", at, `Source "${label}" holds no key of hub "${hub.label}".`, "Remove the code.");
      }
    }
  }
}

/** For each source, the hubs whose keys it holds. */
function keyedHubs(vault: Vault): Map<Source, Set<Hub>> {
  const keyed = new Map<Source, Set<Hub>>(vault.sources.map((source) => [source, new Set()]));
  for (const table of allTables(vault)) {
    const parent = "parent" in table ? table.parent.table : table;
    if (!("feeds" in parent)) continue;
    const hubs = parent.kind.hubs(parent);
    for (const source of sourcesOf(table)) for (const hub of hubs) keyed.get(source)?.add(hub);
  }
  return keyed;
}

const DELIMITER = 'values that hold "||" from several values: ("a||b", "c") hashes like ("a", "b||c")';
const OUTER_SPACES = "attributes that differ in outer spaces";
const LETTER_CASE = "attributes that differ in letter case";
const LINE_BREAKS = "values that differ in tabs or line breaks";

/** What each recipe of another tool cannot tell apart. */
const AMBIGUITIES = {
  automatedv: [DELIMITER, 'null from empty text or from the text "^^"', LETTER_CASE, OUTER_SPACES],
  dvos: [DELIMITER, "a null attribute from an empty one", "a null or blank key part from the key -1", OUTER_SPACES],
  datavault4dbt1: [
    '"^^" from "--"',
    'values that hold "||" between quotes from several values',
    LETTER_CASE,
    OUTER_SPACES,
    LINE_BREAKS,
  ],
  datavault4dbt2: [OUTER_SPACES, LINE_BREAKS, "a quote or delimiter from the words that replace it"],
};

function adviseOnRecipe({ recipe, version }: HashSettings, { problems }: Scope): void {
  if (recipe === "safe") return;
  const ambiguities = AMBIGUITIES[recipe === "datavault4dbt" ? (`${recipe}${version}` as const) : recipe];
  const cause = `The recipe ${recipe} cannot tell apart: ${ambiguities.join("; ")}. Such keys merge, and such changes are not stored.`;
  const fix = "Keep it for a vault that you adopt, and use the recipe safe for a new one.";
  problems.add("recipe-ambiguity", ["vault", "hash", "recipe"], cause, fix);
}

function checkTrigger(vault: Vault, { problems }: Scope): void {
  if (vault.settings.schedule || problems.hasErrors) return;
  const loaders = allTables(vault).flatMap(loadersOf);
  if (loaders.length === 0 || loaders.some(({ work }) => work.source && startsRuns(vault.settings, work.source)))
    return;
  const cause = "No loader of this Kappa vault reads a stream, so nothing would start it.";
  problems.add("schedule", ["vault", "mode"], cause, 'Give the vault a `schedule`, such as "15 minutes".');
}
