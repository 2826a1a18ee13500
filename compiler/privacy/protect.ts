// From the lineage's personal columns to what protects them: policies on all that stores them, or views without them.
import { INTEGER, VARCHAR, VARIANT } from "../../syntax/data-types";
import { QUARANTINE } from "../bookkeeping";
import type { Context } from "../context";
import { tableEntry } from "../deployment/manifest";
import { lineageOf } from "../lineage/build";
import type { Dataset } from "../lineage/graph";
import { DATE_KEY, UNKNOWN_DATE } from "../marts/keys";
import { inUtilities, maskedView } from "../names";
import type { PersonalColumn, Plan, PolicyPlan, TablePlan, ViewPlan } from "../plan";
import { id, list, objectId, sql, typeName } from "../sql";
import type { Column, ObjectName, Source } from "../vault";
import { retiredColumns } from "./erase-landed";
import { erasureTables, ROWS_TO_ERASE } from "./erasures";
import type { Personal } from "./people";
import { isOwnPolicy, policyName, QUARANTINE_POLICY, quarantinePolicy, typePolicy } from "./policies";
import { isBarred } from "./readers";
import { UNDONE_ROWS } from "../rebuild/undo/withheld";

export function protect(context: Context, plan: Plan): Plan {
  if (!plan.vault.personal && !plan.retained?.size) return plan;
  const tables = [...plan.tables, ...erasureTables(context)];
  return (context.protectedPlan = new Protector(context, { ...plan, tables }).protect());
}

export const holdsPersonal = ({ columns }: Dataset): boolean => columns.some(({ personal }) => personal);

class Protector {
  private readonly lineage: readonly Dataset[];
  private readonly usesPolicies: boolean;

  constructor(
    private readonly context: Context,
    private readonly plan: Plan,
  ) {
    this.lineage = lineageOf(plan);
    this.usesPolicies = context.settings.privacy.masking === "policies";
  }

  protect(): Plan {
    const { plan, lineage, usesPolicies } = this;
    const having = <Planned>(planned: Planned, personal: PersonalColumn[]): Planned =>
      personal.length > 0 ? { ...planned, personal } : planned;
    const tables = plan.tables.map((table) => having(table, table.readOnly ? [] : this.ofTable(table)));
    if (!usesPolicies) return { ...plan, lineage, tables, views: [...plan.views, ...this.maskedViews(tables)] };
    const dynamicTables = plan.dynamicTables.map((table) => {
      const dataset = lineage.find(({ object }) => objectId(object).layout === objectId(table.name).layout);
      const columns = dataset?.columns.map(({ name, type = VARCHAR }) => ({ name, type }));
      return dataset && holdsPersonal(dataset) ? { ...table, columns, personal: this.ofDataset(dataset) } : table;
    });
    const views = plan.views.map((view) => having(view, this.ofStagingView(view)));
    const masked = [...tables, ...dynamicTables, ...views].flatMap(({ personal = [] }) => personal);
    return { ...plan, lineage, tables, dynamicTables, views, policies: this.policiesOf(masked) };
  }

  private column({ name, type }: Column, { hubs, mask }: Pick<Personal, "hubs" | "mask">): PersonalColumn {
    const policy = this.usesPolicies ? (mask ?? policyName(this.context.settings, type)) : undefined;
    return { column: name, type, hubs: hubs.map(({ table }) => table), policy };
  }

  private datasetOf(owner: unknown): Dataset | undefined {
    return this.lineage.find((each) => each.owner === owner && each.kind !== "view" && each.kind !== "function");
  }

  private ofDataset(dataset: Dataset | undefined, among?: readonly Column[]): PersonalColumn[] {
    return (dataset?.columns ?? []).flatMap(({ name, type = VARCHAR, personal }) =>
      personal && (among?.some((each) => each.name === name) ?? true) ? this.column({ name, type }, personal) : [],
    );
  }

  private ofTable(table: TablePlan): PersonalColumn[] {
    const { name, owner, role, columns } = table;
    const { settings } = this.context;
    if (owner === "vault" && [ROWS_TO_ERASE, UNDONE_ROWS].includes(name.name))
      return [this.column({ name: "ROW_HASH", type: INTEGER }, { hubs: [] })];
    if (owner === "vault") return name.name === QUARANTINE ? this.ofQuarantine() : [];
    const dataset = this.datasetOf(owner);
    if (role === "sightings") {
      const hashdiff = "hashdiff" in owner ? dataset?.columns.find((each) => each.name === owner.hashdiff) : undefined;
      const personal = hashdiff?.personal;
      return columns.flatMap((each) => (personal && each.name === "DV_HASHDIFF" ? this.column(each, personal) : []));
    }
    const retired = (this.plan.retained?.get(tableEntry(table)) ?? []).map((each) => ({
      ...each,
      policy: this.usesPolicies ? (each.policy ?? policyName(settings, each.type)) : undefined,
    }));
    return [...this.ofDataset(dataset, columns), ...retired];
  }

  private ofQuarantine(): PersonalColumn[] {
    const policy = this.usesPolicies ? inUtilities(this.context.settings, QUARANTINE_POLICY) : undefined;
    return [
      this.column({ name: "ROW_HASH", type: VARCHAR }, { hubs: [] }),
      { column: "ROW_DATA", type: VARIANT, hubs: [], policy, using: "SOURCE" },
    ];
  }

  /** One over a landing table has that table's policies, and one over vault tables theirs. */
  private ofStagingView({ role, owner }: ViewPlan): PersonalColumn[] {
    if (role !== "staging" || owner === "vault" || !("origin" in owner)) return [];
    const { origin } = owner;
    const isDeclaredHere = this.plan.vault.personal?.some(
      ({ source, column }) =>
        source === owner && (origin.kind !== "table" || !origin.owned || isDerived(owner, column)),
    );
    const isForeign = origin.kind === "table" && !origin.owned;
    const own = isDeclaredHere || isForeign ? this.ofDataset(this.datasetOf(owner)) : [];
    if (own.length === 0) return [];
    const staging = this.context.staging(owner);
    const hashes = [
      ...[...this.plan.vault.satellites, ...this.plan.vault.references]
        .filter((table) => table.source === owner && table.kind.hasAttributes)
        .filter((table) => this.ofDataset(this.datasetOf(table)).length > 0)
        .map((table) => staging.hashdiff(table)),
      ...staging.editions.editions.map((edition) => staging.editionHash(edition)),
    ];
    return [...own, ...hashes.map((hash) => this.column(hash, { hubs: [] }))];
  }

  private policiesOf(masked: readonly PersonalColumn[]): PolicyPlan[] {
    const { settings } = this.context;
    const { vault, retained } = this.plan;
    const isOwn = (policy: ObjectName | undefined): boolean => policy !== undefined && isOwnPolicy(settings, policy);
    const byName = new Map(
      [...masked.filter(({ using }) => !using), ...[...(retained?.values() ?? [])].flat()]
        .filter(({ policy }) => isOwn(policy))
        .map(({ type }) => [policyName(settings, type).name, typePolicy(settings, type)]),
    );
    const shown = vault.sources.map((source): [string, string[] | undefined] => {
      const dataset = this.datasetOf(source);
      const hadMore = retiredColumns(this.plan, source).length > 0;
      const hidden = this.ofDataset(dataset).map(({ column }) => column);
      const others = source.columns.map(({ name }) => name).filter((name) => !hidden.includes(name));
      return [source.name, hidden.length > 0 || hadMore ? others : undefined];
    });
    const sorted = [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, policy]) => policy);
    return [...sorted, quarantinePolicy(settings, new Map(shown))];
  }

  private maskedViews(tables: readonly TablePlan[]): ViewPlan[] {
    const readable = this.lineage.filter(({ owner, kind }) => !("origin" in owner) && kind !== "function");
    return readable
      .filter((dataset) => isBarred(dataset, tables))
      .map(({ object, columns, kind }) => {
        const values = columns.map(({ name, type = VARCHAR, personal }) => {
          const mask = kind === "fact" && name === DATE_KEY.name ? UNKNOWN_DATE : sql`NULL::${typeName(type)}`;
          return personal ? sql`${mask} AS ${id(name)}` : id(name);
        });
        const query = sql`
        SELECT ${list(values)}
        FROM ${objectId(object)}`;
        return {
          name: maskedView(this.context.settings, object.name),
          owner: "vault",
          comment: `${object.name} without its personal values`,
          role: "masked",
          query: String(query),
          reads: [object],
          changeTracking: false,
        };
      });
  }
}

const isDerived = ({ derived }: Source, column: string): boolean => derived.some(({ name }) => name === column);
