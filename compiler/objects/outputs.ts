// Where an object appears among the components' outputs.
import type { Owner } from "../plan";
import type { ObjectName } from "../vault";

/** A component: the vault's, the graph's, that of a part such as `hubs.order`, or that of a source's streams. */
export type Scope = "vault" | "graph" | `${string}.${string}`;

export const GROUPS = ["tables", "landingTables", "views", "streams", "tasks"] as const;
export type Group = (typeof GROUPS)[number];

/** Of an object that a component has one of. */
export type Role =
  "table" | "landing table" | "root task" | `${"staging" | "current" | "history" | "snapshot" | "masked"} view`;

export interface NamedObject {
  readonly name: ObjectName;
  readonly group: Group;
  readonly role?: Role;
  /** Beside the vault, which names every object. */
  readonly scopes: readonly Scope[];
}

export function scopeOf(owner: Owner): Scope {
  return owner === "vault" ? owner : `${"type" in owner ? owner.type : "source"}s.${owner.label}`;
}

export const partOf = (owner: Owner = "vault"): Scope[] => (owner === "vault" ? [] : [scopeOf(owner)]);
