// How a table's rows are tied to the people whose values they hold.
import type { Dataset, LineageColumn } from "../lineage/graph";
import type { Hub, HubKey, Link, LinkKey, LoadedTable, Source, Vault } from "../vault";
import { isSamePerson, keysOf, occurrencesIn, type Person } from "./people";
import { isHashdiff } from "./spread";

/** A row is hers if `column` holds her hash key or, with `through`, a key that the link pairs with hers. */
export interface Reach {
  readonly hub: Hub;
  readonly column: string;
  readonly through?: Pairing;
}

export interface Pairing {
  readonly link: Link;
  readonly column: string;
  readonly person: string;
  /** The same pair in a source's rows. The link lacks it while it is behind, or if it took the row for an orphan. */
  readonly staged: {
    readonly source: Source;
    readonly table: Hub | Link;
    readonly key: HubKey | LinkKey;
    readonly person: Person;
  };
}

/** Whether the rows that it finds may be somebody else's too, as those of a joint account are. */
export const isShared = ({ through }: Reach): boolean =>
  through !== undefined && through.column !== through.link.hashKey;

const roleColumn = (link: Link, key: LinkKey | HubKey, person: Person): string | undefined =>
  link.roles[occurrencesIn(link, key).findIndex((each) => isSamePerson(each, person))]?.hashKey;

/** Whether a row may have `INVALID` in place of a key that the hub lacked. */
const pointsAtSentinels = (link: Link): boolean =>
  link.feeds.some(({ source }) => link.kind.orphanPolicy(link, source) === "sentinel");

export function reachOf(vault: Vault, table: LoadedTable, source: Source, person: Person): Reach[] {
  const { hub } = person;
  const holders = "parent" in table ? [table.parent] : keysOf(vault, source).filter((each) => each.table === table);
  if (!("hashKey" in table)) return [];
  const reaches = holders.flatMap(({ table: holder, key }): Reach[] => {
    const staged = { source, table: holder, key, person };
    if ("roles" in holder) {
      const role = roleColumn(holder, key, person);
      if (role === undefined) return [];
      if (holder === table && !pointsAtSentinels(holder)) return [{ hub, column: role }];
      return [{ hub, column: table.hashKey, through: { link: holder, column: holder.hashKey, person: role, staged } }];
    }
    const [own] = occurrencesIn(holder, key);
    if (!own || isSamePerson(own, person)) return [{ hub, column: table.hashKey }];
    return keysOf(vault, source).flatMap(({ table: link, key: pair }) => {
      const [column, role] = "roles" in link ? [own, person].map((each) => roleColumn(link, pair, each)) : [];
      return "roles" in link && column && role
        ? { hub, column: table.hashKey, through: { link, column, person: role, staged } }
        : [];
    });
  });
  // A hub's row is its own person's, also where the source pairs it with another.
  const direct = reaches.filter(({ through }) => !through);
  return direct.length > 0 ? direct : reaches;
}

/** The ways to find the rows in which a stored column holds somebody's value. */
export function reachesOf(vault: Vault, table: LoadedTable, column: LineageColumn): Reach[] {
  return column.inputs.flatMap(({ column: { personal, dataset } }) => {
    const { owner } = dataset;
    return "origin" in owner ? (personal?.people ?? []).flatMap((person) => reachOf(vault, table, owner, person)) : [];
  });
}

/** Each stored table with its personal values. A hashdiff is none: it only follows them. */
export function personalValues(lineage: readonly Dataset[]): { table: LoadedTable; columns: LineageColumn[] }[] {
  return lineage.flatMap(({ owner, kind, columns: all }) => {
    const columns = all.filter((column) => column.personal && !isHashdiff(column));
    return "audit" in owner && kind === owner.type && columns.length > 0 ? { table: owner, columns } : [];
  });
}
