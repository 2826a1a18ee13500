/** A full name: `[name]` in the account, `[database, name]` for a schema, `[database, schema, name]` in one. */
export type Path = readonly string[];

/** Objects are plain JSON, and never changed in place. */
export interface CatalogObject {
  readonly kind: string;
  readonly path: Path;
  /** Never used again, so a replaced object is told from the one before it. */
  readonly id: number;
  readonly owner: string;
  readonly createdOn: number;
  readonly comment: string | null;
  readonly grants?: Grants;
}

/** Privileges by role. Read them with `heldBy`, since a role may be named like a member of every object. */
export type Grants = Readonly<Record<string, readonly string[]>>;

export function heldBy(role: string, grants: Grants = {}): readonly string[] {
  return (Object.hasOwn(grants, role) && grants[role]) || [];
}

/** The grants, with these privileges in place of those that the role held. */
export function withHeld(role: string, privileges: readonly string[], grants: Grants = {}): Grants {
  const others = Object.fromEntries(Object.entries(grants).filter(([holder]) => holder !== role));
  return privileges.length > 0 ? { ...others, [role]: privileges } : others;
}

export interface ObjectKind<T extends CatalogObject> {
  /** As in SQL: `TASK`, `DYNAMIC TABLE`. */
  readonly name: T["kind"];
  /** The length of a full name. */
  readonly depth: 1 | 2 | 3;
  /** Statements write its argument types after its name. */
  readonly hasSignature?: boolean;
}

export interface CatalogChange {
  /** Each replaces any object of its kind and path. */
  readonly put?: readonly CatalogObject[];
  /** Removed before the others are put. */
  readonly remove?: readonly CatalogObject[];
}

export function nameOf({ path }: { readonly path: Path }): string {
  return path.at(-1) ?? "";
}

export function keyOf(path: Path): string {
  return path.join("\0");
}

export function isWithin(path: Path, container: Path): boolean {
  return container.every((part, index) => path[index] === part);
}

/** The account's objects, in memory. */
export class Catalog {
  private readonly byKind = new Map<string, Map<string, CatalogObject>>();
  private readonly byId = new Map<number, CatalogObject>();

  get<T extends CatalogObject>(kind: ObjectKind<T>, path: Path): T | undefined {
    return this.byKind.get(kind.name)?.get(keyOf(path)) as T | undefined;
  }

  withId<T extends CatalogObject>(kind: ObjectKind<T>, id: number): T | undefined {
    const object = this.byId.get(id);
    return object?.kind === kind.name ? (object as T) : undefined;
  }

  /** In no particular order. */
  list<T extends CatalogObject>(kind: ObjectKind<T>, container: Path = []): T[] {
    const objects = [...(this.byKind.get(kind.name)?.values() ?? [])] as T[];
    return objects.filter(({ path }) => isWithin(path, container));
  }

  /** Everything in a database or schema, at any depth. */
  contents(container: Path): CatalogObject[] {
    return [...this.byId.values()].filter(({ path }) => path.length > container.length && isWithin(path, container));
  }

  /** Returns the change that undoes this one. Use `Session.save` to make a change last. */
  apply({ put = [], remove = [] }: CatalogChange): CatalogChange {
    const displaced = [...remove, ...put].flatMap((object) => this.take(object) ?? []);
    for (const object of put) {
      const objects = this.byKind.get(object.kind) ?? new Map<string, CatalogObject>();
      this.byKind.set(object.kind, objects.set(keyOf(object.path), object));
      this.byId.set(object.id, object);
    }
    return { remove: put, put: displaced };
  }

  private take({ kind, path }: CatalogObject): CatalogObject | undefined {
    const objects = this.byKind.get(kind);
    const object = objects?.get(keyOf(path));
    objects?.delete(keyOf(path));
    if (object) this.byId.delete(object.id);
    return object;
  }
}
