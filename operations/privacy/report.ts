import { columnId, origins } from "../../compiler/lineage";
import type { Dataset, LineageColumn } from "../../compiler/lineage";
import { tableLabel } from "../../compiler/model/identifiers";
import type { Plan } from "../../compiler/plan";
import { readableBy } from "../../compiler/privacy/readers";
import type { Reader } from "../../compiler/settings";
import type { ObjectName } from "../../compiler/vault";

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
}

/** Every column that holds or shows personal values, by the model. Grants made by hand are not in it. */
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
      const holders = granted.flatMap(({ role, names }) => (names.has(object.name) ? role : []));
      return [report(object, name, found, holders, "readOnly" in owner && owner.readOnly && kind === owner.type)];
    }
    const isLanding = owner.origin.kind === "table" && owner.origin.owned;
    return [report(object, name, found, isLanding ? loader : [], kind === "source" && !isLanding)];
  }

  const inBookkeeping = plan.tables
    .filter(({ role }) => role === "bookkeeping" || role === "sightings")
    .flatMap(({ name, personal = [] }) =>
      personal.map(({ column, hubs }) => {
        const labels = plan.vault.hubs.flatMap(({ table, label }) => (hubs.includes(table) ? label : []));
        return report(name, column, { personal: labels, sources: [] }, loader);
      }),
    );
  return [
    ...(plan.lineage ?? []).flatMap((dataset) => dataset.columns.flatMap((column) => ofColumn(dataset, column))),
    ...inBookkeeping,
  ];
}
