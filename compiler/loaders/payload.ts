// How a staged payload compares with a stored one, also after the model's attributes have changed.
import { INTEGER } from "../../syntax/data-types";
import type { NamedValue } from "../hashing";
import { convert } from "../hashing/value-text";
import { hashedAttributes, type Versioned } from "../layout";
import { and, columnOf, list, raw, sql, type Sql } from "../sql";
import type { Attribute, Column } from "../vault";
import type { Assignment, Load } from "./load";

export class Payload {
  /** The hashdiff of a row of the batch `b`. */
  readonly staged: Sql;
  /** Whether a stored hashdiff may differ from the one that the same row would get today. */
  private readonly isRehashed: boolean;
  private readonly attributes: readonly Attribute[];
  private readonly added: readonly Attribute[];

  constructor(
    private readonly load: Load,
    private readonly table: Versioned,
  ) {
    const { added, rehash } = load.context.historyOf(table);
    this.staged = load.staged(load.staging.hashdiff(table));
    this.attributes = hashedAttributes(table);
    // A hashdiff over chosen columns never changes its meaning, and the stored values may not give it.
    const isChosen = table.hashedColumns !== undefined;
    this.added = this.attributes.filter(({ name }) => !isChosen && added.includes(name));
    this.isRehashed = !isChosen && (rehash || !load.hashing.isStable);
  }

  /** Whether stored rows must be compared by their values. */
  get hasEvolved(): boolean {
    return this.isRehashed || this.added.length > 0;
  }

  /** The hashdiff of a row of the target `t`, on the attributes in force. */
  get stored(): Sql {
    return this.isRehashed ? this.recomputed : columnOf("t", this.table.hashdiff);
  }

  /** The same, always from the row's values. */
  get recomputed(): Sql {
    return this.load.hashing.hashdiff(this.attributes.map(storedValue));
  }

  /** The columns that `resembles` compares. There are none until an attribute is added. */
  get traitColumns(): Column[] {
    const added = this.added.map(({ type }, index) => ({ name: `ADDED_${index + 1}`, type }));
    return added.length === 0 ? [] : [{ name: "BASE", type: INTEGER }, ...added];
  }

  get traits(): string[] {
    return this.traitColumns.map(({ name }) => name.toLowerCase());
  }

  get stagedTraits(): Sql[] {
    return this.traitValues((attribute) => this.stagedValue(attribute));
  }

  get storedTraits(): Sql[] {
    return this.traitValues(storedValue);
  }

  /** Holds where a staged row is a stored one, but for attributes that the stored row predates. */
  resembles(staged: string, stored: string): Sql {
    const pair = (name: string): [Sql, Sql] => [raw(`${staged}.${name}`), raw(`${stored}.${name}`)];
    const [base = "hashdiff", ...added] = this.traits;
    const [stagedBase, storedBase] = pair(base);
    const filledIn = added.map(pair).map(([now, then]) => sql`(${then} IS NULL OR EQUAL_NULL(${then}, ${now}))`);
    return and([sql`${stagedBase} = ${storedBase}`, ...filledIn]);
  }

  /** The attributes of a row of the batch, in their stored types. */
  get assignments(): Assignment[] {
    return this.attributes.map((attribute) => [attribute.name, this.stagedValue(attribute).sql]);
  }

  private stagedValue({ name, type, from }: Attribute): NamedValue {
    return { name, type, sql: convert(this.load.stagedValue(from), type) };
  }

  private traitValues(valueOf: (attribute: Attribute) => NamedValue): Sql[] {
    if (this.added.length === 0) return [];
    const original = this.attributes.filter((attribute) => !this.added.includes(attribute));
    // It is never stored, and only tells apart the few rows of one key, so the short HASH will do.
    const base = original.length > 0 ? sql`HASH(${list(original.map((kept) => valueOf(kept).sql))})` : sql`0`;
    const values = [base, ...this.added.map((added) => valueOf(added).sql)];
    return this.traits.map((name, index) => sql`${values[index]} AS ${raw(name)}`);
  }
}

function storedValue({ name, type }: Attribute): NamedValue {
  return { name, type, sql: columnOf("t", name) };
}
