// How a staged payload compares with a stored one, also after the model's attributes have changed.
import type { NamedValue } from "../hashing";
import { convert } from "../hashing/value-text";
import { hashedAttributes, type Versioned } from "../layout";
import { and, columnOf, raw, sql, type Sql } from "../sql";
import type { Attribute } from "../vault";
import type { Assignment, Load } from "./load";

export class Payload {
  /** The hashdiff of a row of the batch `b`. */
  readonly staged: Sql;
  /** Whether a stored hashdiff may differ from the one that the same row would get today. */
  readonly isRehashed: boolean;
  private readonly attributes: readonly Attribute[];
  private readonly added: readonly Attribute[];

  constructor(
    private readonly load: Load,
    private readonly table: Versioned,
  ) {
    const { added, rehash } = load.context.historyOf(table);
    this.staged = load.staged(load.staging.hashdiff(table));
    this.attributes = hashedAttributes(table);
    this.added = this.attributes.filter(({ name }) => added.includes(name));
    this.isRehashed = rehash || !load.hashing.isStable;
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
  get traits(): string[] {
    return this.added.length === 0 ? [] : ["base", ...this.added.map((_, index) => `added_${index + 1}`)];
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
    const [base = "state", ...added] = this.traits;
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
    const values = [
      this.load.hashing.hashdiff(original.map(valueOf)),
      ...this.added.map((added) => valueOf(added).sql),
    ];
    return this.traits.map((name, index) => sql`${values[index]} AS ${raw(name)}`);
  }
}

function storedValue({ name, type }: Attribute): NamedValue {
  return { name, type, sql: columnOf("t", name) };
}
