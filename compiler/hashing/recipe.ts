import type { HashSettings } from "../settings";
import type { Sql } from "../sql";
import type { NamedValue, Value } from "./value-text";

export interface BusinessKey {
  readonly parts: readonly Value[];
  readonly collisionCode: string;
}

export function isDbtRecipe({ recipe }: Pick<HashSettings, "recipe">): boolean {
  return recipe === "automatedv" || recipe === "datavault4dbt";
}

/** What text goes into a hash. */
export interface Recipe {
  /** A key's part as text, before it is trimmed. */
  partText(part: Value): Sql;
  /** Holds where a part has no value. A key with no part is the unknown one. */
  isMissing(part: Value): Sql;
  /** The text of a hub's key, or of a link's: its hubs, then its child keys. */
  keyText(hubs: readonly BusinessKey[], childKeys: readonly Value[]): Sql;
  hashdiffText(attributes: readonly NamedValue[]): Sql;
  /** Holds where the hashdiff is all zeros instead of a hash. */
  isEmpty?(attributes: readonly NamedValue[]): Sql;
  /** Whether keys that differ only in case are one key. */
  readonly ignoresCase: boolean;
  /** Whether a hashdiff survives a new null attribute and a new order of attributes. */
  readonly stable: boolean;
}
