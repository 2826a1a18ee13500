// Which deployed table each table of the model is made from, and what has to change in its rows.

import { formatDataType, type DataType } from "../../../syntax/data-types";
import type { ReadOptions } from "../../adopted/stored-rows";
import { storedColumns } from "../../adopted/stored-rows";
import { Context } from "../../context";
import { identityChanges, identityOf, isMigratable, type IdentityChange } from "../../deployment/identity";
import type { Live, LiveTable } from "../../deployment/live";
import { keyOf, objectKey, vaultEntry, type TableFacts } from "../../deployment/manifest";
import { allTables } from "../../graph/dependencies";
import { hashedAttributes, hasHashKey, isTracker, sequenceType, type Versioned } from "../../layout";
import { inUtilities, inVault } from "../../names";
import { widens } from "../../objects/table/columns";
import type { Plan, TablePlan } from "../../plan";
import { ERASURES } from "../../privacy/erasures";
import { occurrencesOf } from "../../privacy/people";
import type { Attribute, Column, Hub, Link, LoadedTable, ObjectName, Vault } from "../../vault";

export interface Pair<Table extends LoadedTable = LoadedTable> {
  readonly table: Table;
  readonly old: Table;
  readonly plan: TablePlan;
  readonly facts: TableFacts;
  readonly found: LiveTable;
  /** Whether it takes only some attributes of another satellite. */
  readonly isSplit: boolean;
}

/** The deployed vault. Its tables show the columns that the model has dropped. */
export class Before extends Context {
  constructor(
    vault: Vault,
    private readonly live: Live,
  ) {
    super(vault);
  }

  protected override readOptions({ table }: LoadedTable): ReadOptions {
    return { retired: this.live.manifest.tables.get(vaultEntry(table))?.facts.retired };
  }
}

/** Whether a value has to be converted, where a wider or narrower column would not do. */
export function converts(from: DataType | undefined, to: DataType | undefined): boolean {
  if (!from || !to) return false;
  return formatDataType(from) !== formatDataType(to) && !widens(from, to) && !widens(to, from);
}

/** What the hashes of all tables depend on. */
const hashOf = ({ settings: { hash, tenant } }: Vault): string => JSON.stringify([hash, hash.tenant && tenant]);

/** A source's collision code for a hub, before and after. */
export interface Recoding {
  readonly source: string;
  readonly from: string;
  readonly to: string;
}

export type PartTypes = readonly { readonly from: DataType; readonly to: DataType }[];

/** Whether a stored part of a key may be written otherwise now. A text keeps what any type had made of it. */
export const isRespelled = (types: PartTypes): boolean =>
  types.some(({ from, to }) => to.kind !== "VARCHAR" && converts(from, to));

export class Pairs {
  readonly before: Before;
  readonly after: Context;
  readonly isRehashed: boolean;
  /** What no migration can do, each with the table's name. */
  readonly faults: string[] = [];
  /** Tables with rows, and what their stored rows do not decide. */
  readonly undecided: { readonly pair: Pair; readonly what: string }[] = [];
  private readonly pairs = new Map<LoadedTable, Pair>();

  constructor(
    deployed: Vault,
    readonly plan: Plan,
    readonly live: Live,
  ) {
    this.before = new Before(deployed, live);
    this.after = new Context(plan.vault);
    this.isRehashed = hashOf(deployed) !== hashOf(plan.vault);
    for (const each of plan.tables) {
      const { owner } = each;
      if (each.role === "vault" && owner !== "vault" && "audit" in owner) this.match(owner, each);
    }
  }

  get hasErasures(): boolean {
    return this.find(inUtilities(this.before.settings, ERASURES))?.loaded ?? false;
  }

  get all(): Pair[] {
    return [...this.pairs.values()];
  }

  of<Table extends LoadedTable>(table: Table): Pair<Table> | undefined {
    return this.pairs.get(table) as Pair<Table> | undefined;
  }

  find(name: ObjectName): LiveTable | undefined {
    return this.live.tables.get(objectKey(keyOf("table", { name })));
  }

  private predecessor(table: LoadedTable, name = table.name): LoadedTable | undefined {
    const alike = allTables(this.before.vault).filter((old): old is LoadedTable => old.type === table.type);
    return (
      alike.find((old) => name === table.name && old.table === table.table) ?? alike.find((old) => old.name === name)
    );
  }

  private match(table: LoadedTable, plan: TablePlan): void {
    const namesake = this.predecessor(table);
    const splitFrom = !namesake && "parent" in table ? table.splitFrom : undefined;
    const old = splitFrom === undefined ? namesake : this.predecessor(table, splitFrom);
    const facts = old && this.live.manifest.tables.get(vaultEntry(old.table))?.facts;
    const found = old && this.find(inVault(this.before.settings, old.table));
    if (splitFrom !== undefined && !old)
      this.faults.push(`${table.table}: It is split from ${splitFrom}, which is not deployed.`);
    if (!old || !facts || !found) return;
    if (old.table !== table.table && this.find(plan.name)) {
      this.faults.push(`${table.table}: A table of this name exists already. Drop it, or give this one another name.`);
      return;
    }
    const pair = { table, old, plan, facts, found, isSplit: splitFrom !== undefined };
    const open = [
      ...this.changesOf(pair)
        .filter((change) => !isMigratable(change))
        .map(describe),
      ...this.otherDoubts(pair),
    ];
    if (open.length === 0) this.pairs.set(table, pair);
    else if (found.loaded) this.undecided.push(...open.map((what) => ({ pair, what })));
  }

  /** But for those that only follow another table's new name. */
  private changesOf({ plan, facts, old }: Pair): IdentityChange[] {
    const feeders = this.live.feeders.get(old.table);
    const renamed = new Map(
      [...this.plan.vault.hubs, ...this.plan.vault.links].map((table) => [this.predecessor(table)?.table, table.table]),
    );
    return identityChanges(facts.identity, identityOf(plan, this.after.settings))
      .filter(({ source }) => source === undefined || !feeders || feeders.has(source) || facts.adopted)
      .filter(({ from, to }) => from.replace(/[^\s(),]+/g, (word) => renamed.get(word) ?? word) !== to);
  }

  private otherDoubts(pair: Pair): string[] {
    const { table, old, isSplit } = pair;
    const keepsCase = ({ hashing }: Context): boolean => !hashing.ignoresCase;
    const choosesColumns =
      "feeds" in table
        ? table.feeds.some(({ keys }) => keys.some((key) => "hashedColumns" in key && key.hashedColumns))
        : table.hashedColumns;
    const hasOtherInput =
      "feeds" in table
        ? table.kind.parents(table).some((hub) => this.isRekeyed(hub))
        : this.isRetyped(pair as Pair<Versioned>);
    const isForeign = (each: LoadedTable): boolean =>
      isTracker(each) || !!each.layout?.period || !!each.layout?.hashesAsKey;
    const changes =
      this.isRehashed ||
      this.changesOf(pair).length > 0 ||
      table.table !== old.table ||
      table.kind.parents(table).some((parent) => this.isRekeyed(parent));
    return [
      changes &&
        (isForeign(table) || isTracker(old) || !!old.layout?.period) &&
        "a change of its hashes or of a layout that only its own tool has (see dv adopt --from)",
      isSplit &&
        "source" in table &&
        "source" in old &&
        table.source.name !== old.source.name &&
        `another source than that of ${old.table}`,
      "feeds" in table &&
        keepsCase(this.after) &&
        !keepsCase(this.before) &&
        "keys that differ in case, of which it has kept one spelling",
      choosesColumns &&
        (this.isRehashed || isSplit || hasOtherInput) &&
        "a hash over hashedColumns, which it need not store",
      table.readOnly && this.isRehashed && "another hash, since somebody else owns it",
    ].filter((doubt) => typeof doubt === "string");
  }

  recodings({ table, old }: Pair<Hub>): Recoding[] {
    return this.after.vault.sources.flatMap((source) => {
      const earlier = this.before.vault.sources.find(({ name }) => name === source.name);
      const had = earlier ? occurrencesOf(this.before.vault, earlier).filter(({ hub }) => hub === old) : [];
      const columns = (key: { columns: readonly Column[] }): string => key.columns.map(({ name }) => name).join();
      return occurrencesOf(this.after.vault, source).flatMap(({ hub, key }) => {
        const same = had.find((each) => columns(each.key) === columns(key));
        return hub === table && same
          ? { source: source.name, from: same.key.collisionCode, to: key.collisionCode }
          : [];
      });
    });
  }

  /** For each part of a hub's key, or each child key of a link, its type in each place where a source holds it. */
  keyParts({ table, old }: Pair<Hub | Link>): PartTypes[] {
    const places = (vault: Vault, of: Hub | Link): { place: string; columns: readonly Column[] }[] =>
      vault.sources.flatMap((source) => {
        const all =
          "roles" in of
            ? of.feeds.flatMap((feed) => (feed.source === source ? feed.keys.map((key) => key.childKeys) : []))
            : occurrencesOf(vault, source).flatMap(({ hub, key }) => (hub === of ? [key.columns] : []));
        return all.map((columns) => ({ place: [source.name, ...columns.map(({ name }) => name)].join(), columns }));
      });
    const [then, now] = [places(this.before.vault, old), places(this.after.vault, table)];
    return ("roles" in table ? table.childKeys : table.keys).map((_, index) =>
      now.flatMap(({ place, columns }) => {
        const [from, to] = [then.find((each) => each.place === place)?.columns[index]?.type, columns[index]?.type];
        return from && to ? { from, to } : [];
      }),
    );
  }

  /** Whether the table's hash keys change. */
  isRekeyed(table: LoadedTable): boolean {
    if (!hasHashKey(table)) return false;
    if (this.isRehashed) return true;
    if (table.kind.parents(table).some((parent) => this.isRekeyed(parent))) return true;
    const pair = "feeds" in table && this.of(table);
    if (!pair) return false;
    const recoded = "keys" in table && this.recodings(pair as Pair<Hub>).some(({ from, to }) => from !== to);
    return (
      recoded ||
      this.keyParts(pair).some(isRespelled) ||
      this.changesOf(pair).some(({ source }) => source !== undefined)
    );
  }

  /** The old column that fills an attribute, if there is one. */
  originOf({ old, facts, isSplit }: Pair<Versioned>, attribute: Attribute): Column | undefined {
    const known = [...("keys" in old ? old.keys : []), ...hashedAttributes(old)];
    const named = (name: string | undefined): Column | undefined =>
      [...known, ...facts.retired].find((column) => column.name === name);
    const bySource = isSplit ? known.find(({ from }) => from.name === attribute.from.name) : undefined;
    return named(attribute.name) ?? named(attribute.renamedFrom) ?? bySource;
  }

  /** The old columns of a satellite that stays, which another one takes from it. */
  givenAway(pair: Pair<Versioned>): string[] {
    const taken = (each: Pair<Versioned>): string[] =>
      each.table.attributes.flatMap((attribute) => this.originOf(each, attribute)?.name ?? []);
    const splits = this.all.filter((each) => each.isSplit && each.old === pair.old) as Pair<Versioned>[];
    return pair.isSplit ? [] : splits.flatMap(taken).filter((name) => !taken(pair).includes(name));
  }

  isRetyped(pair: Pair<Versioned>): boolean {
    const { table, old } = pair;
    const attributes = [...("keys" in table ? table.keys : []), ...hashedAttributes(table)];
    return (
      converts(sequenceType(old), sequenceType(table)) ||
      attributes.some((each) => converts(this.originOf(pair, each)?.type, each.type))
    );
  }

  /** Whether versions that differed may now be alike. */
  losesDetail(pair: Pair<Versioned>): boolean {
    const isCoarser =
      !this.after.hashing.isStable && this.before.settings.hash.recipe !== this.after.settings.hash.recipe;
    return (
      pair.table.kind.hasAttributes &&
      (pair.isSplit || isCoarser || this.isRetyped(pair) || this.givenAway(pair).length > 0)
    );
  }

  isRebuilt(pair: Pair): boolean {
    const { table, old } = pair;
    if (table.readOnly) return false;
    if (this.isRehashed || this.isRekeyed(table) || table.table !== old.table || this.changesOf(pair).length > 0)
      return true;
    const types = new Map(storedColumns(old, this.before.hashing.type).map(({ name, type }) => [name, type]));
    if (pair.plan.columns.some(({ name, type }) => converts(types.get(name), type))) return true;
    return "source" in table && this.losesDetail(pair as Pair<Versioned>);
  }
}

function describe({ trait, source, from, to }: IdentityChange): string {
  return `${trait}${source === undefined ? "" : ` in source ${source}`} changing from ${from} to ${to}`;
}
