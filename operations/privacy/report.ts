import { columnId, origins } from "../../compiler/lineage";
import type { Dataset, LineageColumn } from "../../compiler/lineage";
import { tableLabel } from "../../compiler/model/identifiers";
import type { Plan } from "../../compiler/plan";
import { readableBy } from "../../compiler/privacy/readers";
import type { Reader } from "../../compiler/settings";
import type { ObjectName } from "../../compiler/vault";
import { retainedTables } from "./deployed";

export interface PersonalColumnReport {
  readonly object: string;
  readonly column: string;
  /** The hubs of the people whose data it is. */
  readonly personal: readonly string[];
  /** The source columns that it comes from. */
  readonly sources: readonly string[];
  /** A policy's name, `inherited` from the tables under it, `views`, or `none` for somebody else's table. */
  readonly protection: string;
  /** The model's roles that read its values, beside the deploying one. */
  readonly clear: readonly string[];
  /** Those that read a mask. */
  readonly masked: readonly string[];
  /** The column or its table has left the model, and its values are still stored. */
  readonly retired?: true;
}

/** Every column that holds or shows personal values, by the model and what its plan retains. Grants made by hand are not in it. */
export function reportPersonalData(plan: Plan): PersonalColumnReport[] {
  const { roles, privacy } = plan.vault.settings;
  const readers: Reader[] = [...(roles.reader === undefined ? [] : [{ name: roles.reader }]), ...roles.readers];
  const granted = readers.map((reader) => ({
    role: reader.name,
    names: new Set(readableBy(plan, reader).granted.map(({ name }) => name.name)),
  }));
  const bearers = new Map(
    [...plan.tables, ...plan.dynamicTables, ...plan.views].map((each) => [tableLabel(each.name), each]),
  );
  const loader = roles.loader === undefined ? [] : [roles.loader];

  const holdersOf = ({ name }: ObjectName): string[] =>
    granted.flatMap(({ role, names }) => (names.has(name) ? role : []));
  const labelsOf = (hubs: readonly string[]): string[] =>
    hubs.map((table) => plan.vault.hubs.find((hub) => hub.table === table)?.label ?? table);

  function report(
    object: ObjectName,
    column: string,
    found: Pick<PersonalColumnReport, "personal" | "sources">,
    holders: string[],
    isForeign = false,
  ): PersonalColumnReport {
    const policy = bearers.get(tableLabel(object))?.personal?.find((each) => each.column === column)?.policy;
    const usesViews = privacy.masking === "views";
    const throughView = granted.flatMap(({ role, names }) => (names.has(`VM_${object.name}`) ? role : []));
    return {
      object: tableLabel(object),
      column,
      ...found,
      protection: isForeign ? "none" : usesViews ? "views" : (policy?.name ?? "inherited"),
      clear: holders.filter((role) => usesViews || privacy.clear.includes(role)),
      masked: usesViews ? throughView : holders.filter((role) => !privacy.clear.includes(role)),
    };
  }

  function ofColumn({ object, owner, kind }: Dataset, column: LineageColumn): PersonalColumnReport[] {
    const { name, personal, expression } = column;
    if (!personal || (kind === "source" && expression !== undefined)) return [];
    const found = {
      personal: personal.hubs.map(({ label }) => label),
      sources: origins([column]).flatMap((origin) => (origin.personal ? columnId(origin) : [])),
    };
    if (!("origin" in owner)) {
      return [
        report(object, name, found, holdersOf(object), "readOnly" in owner && owner.readOnly && kind === owner.type),
      ];
    }
    const isLanding = owner.origin.kind === "table" && owner.origin.owned;
    return [report(object, name, found, isLanding ? loader : [], kind === "source" && !isLanding)];
  }

  const inBookkeeping = plan.tables
    .filter(({ role }) => role === "bookkeeping" || role === "sightings")
    .flatMap(({ name, personal = [] }) =>
      personal.map(({ column, hubs }) => report(name, column, { personal: labelsOf(hubs), sources: [] }, loader)),
    );
  const retired = retainedTables(plan).flatMap(({ name, purpose, columns }) =>
    columns.flatMap(({ column, hubs, policy }): PersonalColumnReport[] => {
      // The one `reader` is granted all of the schema's tables.
      const readsAll = privacy.masking === "policies" ? (roles.reader ?? []) : [];
      const holders = purpose === "vault" ? [...new Set(holdersOf(name).concat(readsAll))] : loader;
      const found = report(name, column, { personal: labelsOf(hubs), sources: [] }, holders);
      const protection = found.protection === "inherited" ? (policy?.name ?? "none") : found.protection;
      const shown = versionViewsOver(plan, name).map((view) =>
        report(view, column, { personal: found.personal, sources: [] }, holdersOf(view)),
      );
      return [{ ...found, protection }, ...shown].map((each) => ({ ...each, retired: true }));
    }),
  );
  return [
    ...(plan.lineage ?? []).flatMap((dataset) => dataset.columns.flatMap((column) => ofColumn(dataset, column))),
    ...inBookkeeping,
    ...retired,
  ];
}

/** They go on showing an attribute that has left the model. */
function versionViewsOver({ views, functions }: Plan, table: ObjectName): ObjectName[] {
  return [...views.filter(({ role }) => role === "current" || role === "history"), ...functions].flatMap(
    ({ name, reads }) => (reads.some((each) => tableLabel(each) === tableLabel(table)) ? name : []),
  );
}
