import type { Typed } from "../values";
import type { RelationColumn } from "./environment";
import { ambiguousColumn, compilationError, displayName } from "./errors";

/** A column that FROM provides. */
export interface Field extends Typed {
  readonly name: string;
}

/** Looks columns up by exact name. */
export class FieldList {
  private byName?: Map<string, Field | "ambiguous">;

  constructor(readonly fields: readonly Field[]) {}

  find(name: string): Field | undefined {
    if (!this.byName) {
      this.byName = new Map();
      for (const field of this.fields) this.byName.set(field.name, this.byName.has(field.name) ? "ambiguous" : field);
    }
    const found = this.byName.get(name);
    if (found === "ambiguous") throw ambiguousColumn(name);
    return found;
  }
}

interface NamedTable {
  readonly path: readonly string[];
  readonly columns: FieldList;
}

/** The columns of a FROM clause. */
export class Columns {
  static readonly NONE = new Columns(new FieldList([]), []);

  constructor(
    /** What `*` and unqualified names see. A column of USING is here once. */
    readonly all: FieldList,
    private readonly tables: readonly NamedTable[],
    /** The row number of a GENERATOR, for SEQ4 and its kin. */
    readonly sequence?: string,
  ) {}

  static of(fields: readonly Field[], path: readonly string[], sequence?: string): Columns {
    const columns = new FieldList(fields);
    return new Columns(columns, path.length > 0 ? [{ path, columns }] : [], sequence);
  }

  join(right: Columns, fields = [...this.all.fields, ...right.all.fields]): Columns {
    for (const { path } of right.tables) {
      if (this.tables.some((table) => table.path.length === path.length && endsWith(table.path, path))) {
        throw compilationError(`duplicate alias '${displayName(path.slice(-1))}'`, "002027", "42601");
      }
    }
    return new Columns(new FieldList(fields), [...this.tables, ...right.tables], this.sequence ?? right.sequence);
  }

  /** The columns behind a qualifier, or all of them for an empty one. */
  under(qualifier: readonly string[]): FieldList | undefined {
    if (qualifier.length === 0) return this.all;
    const matches = this.tables.filter(({ path }) => endsWith(path, qualifier));
    return matches.length > 1 ? new FieldList(matches.flatMap(({ columns }) => columns.fields)) : matches[0]?.columns;
  }
}

function endsWith(path: readonly string[], suffix: readonly string[]): boolean {
  return suffix.every((part, index) => path[path.length - suffix.length + index] === part);
}

let namesGiven = 0;

/** No two are alike, so translated queries can be put inside each other without capturing a name. */
export function freshName(prefix: "r" | "w" | "staged"): string {
  return `${prefix}${++namesGiven}`;
}

export const physicalName = (index: number): string => `c${index + 1}`;

export function fieldsOf(alias: string, columns: readonly RelationColumn[]): Field[] {
  return columns.map(({ name, type, physical, untyped }) => ({ name, type, untyped, sql: `${alias}.${physical}` }));
}

/** The columns of a query that selects these fields. */
export function outputColumns(fields: readonly Omit<Field, "sql">[]): RelationColumn[] {
  return fields.map(({ name, type, untyped }, index) => ({ name, type, untyped, physical: physicalName(index) }));
}

export function selectList(values: readonly Pick<Typed, "sql">[]): string {
  return values.map(({ sql }, index) => `${sql} AS ${physicalName(index)}`).join(", ");
}

export function renamed<T extends { name: string }>(columns: readonly T[], names: readonly string[] = []): T[] {
  if (names.length > columns.length) {
    throw compilationError(`${names.length} column names are given for ${columns.length} columns.`);
  }
  return columns.map((column, index) => ({ ...column, name: names[index] ?? column.name }));
}

/** Two lists of one length, side by side. */
export function zip<A, B>(left: readonly A[], right: readonly B[]): [A, B][] {
  return left.map((item, index) => [item, right[index] as B]);
}
