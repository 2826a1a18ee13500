// What a model's personal columns and readers must meet, once its lineage is known.
import { compile } from "../compile";
import type { Dataset } from "../lineage/graph";
import { DATE_KEY } from "../marts/keys";
import type { Problems } from "../model/problems";
import { tablePath } from "../model/scope";
import type { Plan } from "../plan";
import { differByElement } from "../sources/flatten";
import type { Satellite, Source, Vault } from "../vault";
import { landingOf, sourceHoldings, undeclaredInputs } from "./erase-landed";
import { mixedColumns } from "./mixing";
import { isShared, personalValues, reachesOf, reachOf } from "./reach";
import { matching, readables } from "./readers";

export function checkPrivacy(vault: Vault, problems: Problems): void {
  if (!vault.personal && vault.settings.roles.readers.length === 0) return;
  const plan = compile(vault);
  checkReaders(plan, problems);
  for (const dataset of plan.lineage ?? []) {
    checkTimes(dataset, problems);
    checkDerivedFrom(dataset, problems);
    checkChosenHashdiff(dataset, problems);
    if (vault.settings.privacy.masking === "policies") checkStoredDate(dataset, problems);
  }
  for (const satellite of plan.lineage ? vault.satellites : []) checkWholeDeliveries(plan, satellite, problems);
  for (const { source, column, hub } of mixedColumns(plan)) {
    const cause = `The query may put one ${hub.label}'s ${column.name} beside another's key. \`dv erase\` goes by the key, and would miss it.`;
    const fix = "Select that person's key too, pair the two in a link, and name her role in `personal`.";
    problems.add("unerasable", ["sources", source.label, "query"], cause, fix);
  }
  for (const source of plan.lineage ? vault.sources : []) checkSharedRows(plan, source, problems);
  for (const { table, columns } of personalValues(plan.lineage ?? [])) {
    const path = tablePath(table);
    const listed = (some: typeof columns): string => some.map(({ name }) => name).join(", ");
    if (table.readOnly) {
      if (vault.settings.privacy.masking === "views") continue;
      const cause = `${table.table} is somebody else's, so no policy can be put on ${listed(columns)}.`;
      problems.add(
        "personal",
        path,
        cause,
        "Declare the column personal in the vault that owns it, or set `masking: views`.",
      );
      continue;
    }
    const keys = columns.filter(
      ({ name }) =>
        "source" in table && ("keys" in table ? table.keys : table.childKeys).some((key) => key.name === name),
    );
    if (keys.length > 0) {
      const cause = `${listed(keys)} tells the rows of ${table.table} apart, and is personal: masked or erased, they would run together.`;
      problems.add(
        "personal",
        path,
        cause,
        "Store it as an attribute of a multi-active satellite, or as the key of a hub.",
      );
    }
    const lost = columns.filter((column) => !keys.includes(column) && reachesOf(vault, table, column).length === 0);
    if (lost.length > 0) {
      const cause = `${table.table} holds the personal ${listed(lost)}, and nothing says whose. It is masked, but \`dv erase\` cannot find it.`;
      problems.add("unerasable", path, cause, "Feed a link from the same source that pairs its key with the person's.");
    }
  }
}

/** An erasure deletes the landed rows whose key or filter is personal. What reads a delivery as a whole must not miss them. */
function checkWholeDeliveries(plan: Plan, satellite: Satellite, problems: Problems): void {
  const { kind, source, table } = satellite;
  if (!landingOf(source) || !(kind.storesSets || (kind.recordsPresence && source.extract === "full"))) return;
  for (const { person, isStructural } of sourceHoldings(plan, source)) {
    const reaches = reachOf(plan.vault, satellite, source, person).filter(
      (reach) => !kind.storesSets || !isShared(reach),
    );
    if (!isStructural || reaches.length > 0) continue;
    const cause = `A key or filter of "${source.label}" is personal, so an erasure deletes landed rows, and ${table} would take that for a change.`;
    problems.add(
      "personal",
      tablePath(satellite),
      cause,
      `Put it on ${person.hub.table}, or on a link that has that hub.`,
    );
  }
}

function checkSharedRows(plan: Plan, source: Source, problems: Problems): void {
  for (const { person, landed } of sourceHoldings(plan, source)) {
    if (landed.length === 0 || !differByElement(source, person.key.columns)) continue;
    const cause = `Each element names another person of ${person.hub.table}, so ${landed.map(({ name }) => name).join(", ")} is several people's, and cannot be erased for one.`;
    problems.add(
      "personal",
      ["sources", source.label, "flatten"],
      cause,
      "Declare the derived columns personal instead.",
    );
  }
}

function checkChosenHashdiff({ owner, kind, columns }: Dataset, problems: Problems): void {
  if (!("source" in owner) || kind !== owner.type || !owner.hashedColumns || owner.readOnly) return;
  if (!columns.some(({ name, personal }) => personal && name === owner.hashdiff)) return;
  const cause = `The hashdiff of ${owner.table} covers a personal column, and an erasure could not make it again from the stored values.`;
  problems.add(
    "personal",
    [...tablePath(owner), "hashedColumns"],
    cause,
    "Remove `hashedColumns` once the table is adopted.",
  );
}

/** A view turns a masked date into the unknown one. A dynamic table has stored the real one, and its policy gives null. */
function checkStoredDate({ owner, columns }: Dataset, problems: Problems): void {
  if (!("calendars" in owner) || owner.targetLag === undefined || owner.calendars.length === 0) return;
  if (!columns.some(({ name, personal }) => personal && name === DATE_KEY.name)) return;
  const cause = `${owner.table} is dated by a personal column. A masked reader would get a null ${DATE_KEY.name}, and lose every row in a join to the date dimension.`;
  problems.add("personal", [...tablePath(owner), "at"], cause, "Remove `targetLag`, or date it by another column.");
}

function checkDerivedFrom({ owner, columns }: Dataset, problems: Problems): void {
  if (!("origin" in owner) || owner.origin.kind !== "table") return;
  for (const column of columns) {
    const inputs = undeclaredInputs(column).join(", ");
    if (inputs === "") continue;
    const cause = `The personal ${column.name} is derived from ${inputs}, which is neither masked nor erased in a landed or quarantined row.`;
    const fix = `Declare ${inputs} personal, or land the value in a column of its own.`;
    problems.add("unerasable", ["sources", owner.label, "derive"], cause, fix);
  }
}

/** Every version is filed under them, and found by them. */
function checkTimes({ owner, columns }: Dataset, problems: Problems): void {
  if (!("origin" in owner)) return;
  for (const key of ["appliedAt", "extractedAt", "orderBy"] as const) {
    if (!columns.some(({ name, personal }) => personal && name === owner[key]?.name)) continue;
    const cause = `${owner[key]?.name} puts the rows in order, so it can be neither masked nor erased, and it is personal.`;
    problems.add("personal", ["sources", owner.label, key], cause, "Name another column.");
  }
  if (columns.some(({ name, personal }) => personal && name === owner.recordSourceColumn?.name)) {
    const cause = `${owner.recordSourceColumn?.name} is the rows' record source, which is neither masked nor erased, and it is personal.`;
    problems.add("personal", ["sources", owner.label, "recordSource"], cause, "Name another column.");
  }
}

function checkReaders(plan: Plan, problems: Problems): void {
  const { reader, loader, readers } = plan.vault.settings.roles;
  const all = readables(plan);
  const taken = new Set([reader, loader]);
  for (const { name, tables = [] } of readers) {
    const path = ["vault", "roles", "readers"];
    if (taken.has(name)) problems.add("duplicate", path, `The role ${name} is named twice.`, "Name it once.");
    taken.add(name);
    for (const pattern of tables.filter((each) => matching(all, each).length === 0)) {
      const fix = problems.suggest(
        pattern,
        all.map((each) => each.name.name),
        "Name a table, as in SAT_ORDER or SAT_ORDER_*.",
      );
      problems.add(
        "unknown-name",
        path,
        `The reader ${name} is given "${pattern}", and no table has such a name.`,
        fix,
      );
    }
  }
  for (const { name } of plan.views.filter(({ role }) => role === "masked")) {
    if (!all.some((each) => each.name.name === name.name)) continue;
    problems.add(
      "name-collision",
      ["vault", "privacy"],
      `${name.name} is the name of a masked view and of a table.`,
      "Rename the table.",
    );
  }
}
