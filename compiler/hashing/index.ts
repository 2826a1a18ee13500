import type { DataType } from "../../syntax/data-types";
import type { Settings } from "../settings";
import { and, join, raw, sql, text, type Sql } from "../sql";
import { automateDvRecipe, datavault4dbtRecipe, dvosRecipe } from "./peers";
import type { BusinessKey, Recipe } from "./recipe";
import { safeRecipe } from "./safe";
import type { NamedValue, Value } from "./value-text";

export type { BusinessKey, NamedValue, Value };

const ALGORITHMS = {
  md5: { bytes: 16, name: "MD5" },
  sha1: { bytes: 20, name: "SHA1" },
  sha256: { bytes: 32, name: "SHA2" },
} as const;

/** Every hash of one vault, as SQL. */
export class Hashing {
  readonly type: DataType;
  /** All zeros: the key of the `UNKNOWN` sentinel and of the ghost. */
  readonly unknown: Sql;
  /** All ones: the key of the `INVALID` sentinel. */
  readonly invalid: Sql;
  /** datavault4dbt gives satellites a second ghost, with the key of `INVALID`. */
  readonly hasErrorGhosts: boolean;
  private readonly recipe: Recipe;
  private readonly isBinary: boolean;
  private readonly functionName: Sql;

  constructor({ hash, tenant }: Pick<Settings, "hash" | "tenant">) {
    const { bytes, name } = ALGORITHMS[hash.algorithm];
    const hashedTenant = hash.tenant ? tenant : undefined;
    this.hasErrorGhosts = hash.recipe === "datavault4dbt";
    this.isBinary = hash.format === "binary";
    this.type = this.isBinary ? { kind: "BINARY", length: bytes } : { kind: "VARCHAR", length: 2 * bytes };
    this.functionName = raw(this.isBinary ? `${name}_BINARY` : name);
    this.unknown = this.isBinary ? raw(`X'${"00".repeat(bytes)}'`) : text("00".repeat(bytes));
    this.invalid = this.isBinary ? raw(`X'${"FF".repeat(bytes)}'`) : text("ff".repeat(bytes));
    this.recipe = {
      safe: () => safeRecipe(hashedTenant),
      automatedv: () => automateDvRecipe(hash),
      datavault4dbt: () => datavault4dbtRecipe(hash),
      dvos: () => dvosRecipe(hashedTenant),
    }[hash.recipe]();
  }

  /** Whether a stored hashdiff can be compared whatever attributes were added or reordered since. */
  get isStable(): boolean {
    return this.recipe.stable;
  }

  /** Whether keys that differ only in case are one key. */
  get ignoresCase(): boolean {
    return this.recipe.ignoresCase;
  }

  /** Holds for a key that is neither the ghost's nor a sentinel's. */
  isReal(key: Sql): Sql {
    return sql`${key} NOT IN (${this.unknown}, ${this.invalid})`;
  }

  /** Holds for the key of a satellite's row that is no ghost. */
  isNoGhost(key: Sql): Sql {
    return this.hasErrorGhosts ? this.isReal(key) : sql`${key} <> ${this.unknown}`;
  }

  /** A key's part as a hub or link stores it. */
  storedPart(part: Value): Sql {
    return sql`NULLIF(TRIM(${this.recipe.partText(part)}), '')`;
  }

  /** What all spellings of a key's part have in common. */
  plainPart(part: Sql): Sql {
    return this.recipe.ignoresCase ? sql`UPPER(TRIM(${part}))` : sql`TRIM(${part})`;
  }

  hubKey(key: BusinessKey): Sql {
    return this.linkKey([key], []);
  }

  /** A key over chosen columns, for the recipes that hash no collision code. */
  keyOver(parts: readonly Value[]): Sql {
    return this.hubKey({ parts, collisionCode: "" });
  }

  linkKey(hubs: readonly BusinessKey[], childKeys: readonly Value[]): Sql {
    const isUnknown = and(hubs.flatMap((hub) => hub.parts.map((part) => this.recipe.isMissing(part))));
    return this.digestUnless(isUnknown, this.recipe.keyText(hubs, childKeys));
  }

  hashdiff(attributes: readonly NamedValue[]): Sql {
    const isEmpty = attributes.length > 0 ? this.recipe.isEmpty?.(attributes) : undefined;
    return this.digestUnless(isEmpty, this.recipe.hashdiffText(attributes));
  }

  /** An aggregate: the hashdiff of a multi-active set, from the hashdiffs of its rows. */
  setHashdiff(rowHashdiff: Sql): Sql {
    const hex = this.hex(rowHashdiff);
    return this.digest(sql`LISTAGG(DISTINCT ${hex}, '') WITHIN GROUP (ORDER BY ${hex})`);
  }

  /** One hash that stands for several. */
  combined(hashes: readonly Sql[]): Sql {
    return this.digest(
      join(
        hashes.map((hash) => this.hex(hash)),
        " || ",
      ),
    );
  }

  hex(hash: Sql): Sql {
    return this.isBinary ? sql`HEX_ENCODE(${hash})` : sql`UPPER(${hash})`;
  }

  private digest(words: Sql): Sql {
    return sql`${this.functionName}(${words})`;
  }

  private digestUnless(condition: Sql | undefined, words: Sql): Sql {
    if (!condition) return this.digest(words);
    return sql`
      IFF(${condition},
        ${this.unknown},
        ${this.digest(words)})`;
  }
}
