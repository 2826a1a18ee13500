import { SqlError } from "../../syntax/connection";
import { Access, containersOf } from "./access";
import type { Catalog, CatalogObject, Grants, ObjectKind, Path } from "./catalog";
import { compilationError, displayName, doesNotExist } from "./errors";
import { DATABASE, RELATION_KINDS, SCHEMA, TABLE, VIEW } from "./objects";

/** Where names are looked up, and for whom: a session's own place, or that of a view's text. */
export interface Place {
  readonly database: string | undefined;
  readonly schema: string | undefined;
  readonly role: string;
  readonly secondaryRoles?: readonly string[];
}

/** Finds objects by the names that a statement uses. */
export class Names {
  readonly access: Access;

  constructor(
    private readonly catalog: Catalog,
    private readonly temporary: Catalog,
    readonly place: Place,
  ) {
    this.access = new Access(catalog, place.role, place.secondaryRoles);
  }

  /** The full name, whether or not anything in it exists. */
  complete(kind: ObjectKind<CatalogObject>, name: Path): Path {
    if (name.length > kind.depth)
      throw compilationError(`Invalid ${kind.name.toLowerCase()} name '${displayName(name)}'.`);
    const current = (part: "database" | "schema"): string => {
      const value = this.place[part];
      if (value !== undefined) return value;
      throw new SqlError(
        `Cannot resolve '${displayName(name)}'. This session does not have a current ${part}. Call 'USE ${part.toUpperCase()}', or use a qualified name.`,
        part === "database" ? "090105" : "090106",
        "22000",
      );
    };
    const parents = (["database", "schema"] as const).slice(0, kind.depth - name.length).map(current);
    return [...parents, ...name];
  }

  qualify(kind: ObjectKind<CatalogObject>, name: Path): Path {
    const path = this.complete(kind, name);
    for (const parent of [DATABASE, SCHEMA].slice(0, path.length - 1)) {
      const container = this.catalog.get(parent, path.slice(0, parent.depth));
      if (!container || !this.access.sees(container)) throw doesNotExist(parent.name, path.slice(0, parent.depth));
    }
    return path;
  }

  find<T extends CatalogObject>(kind: ObjectKind<T>, name: Path): T | undefined {
    const path = this.complete(kind, name);
    const object = this.temporary.get(kind, path) ?? this.catalog.get(kind, path);
    return object && this.access.sees(object) ? object : undefined;
  }

  require<T extends CatalogObject>(kind: ObjectKind<T>, name: Path): T {
    const object = this.find(kind, name);
    if (!object) throw doesNotExist(kind.name, this.qualify(kind, name));
    return object;
  }

  /** A table, view, stream or dynamic table. */
  relation(name: Path): CatalogObject {
    const temporaryView = this.temporary.get(VIEW, this.complete(TABLE, name));
    for (const kind of temporaryView ? [VIEW] : RELATION_KINDS) {
      const object = this.find<CatalogObject>(kind, name);
      if (object) return object;
    }
    const path = this.qualify(TABLE, name);
    throw doesNotExist("OBJECT", name.length === 1 ? name : path);
  }

  /** Everything of a kind that the role sees in a container. */
  list<T extends CatalogObject>(kind: ObjectKind<T>, container: Path): T[] {
    const objects = [...this.catalog.list(kind, container), ...this.temporary.list(kind, container)];
    return objects.filter((object) => this.access.sees(object));
  }

  /** The grants that a new object starts with. A schema's future grants hide its database's. */
  futureGrants(kind: string, path: Path): Grants | undefined {
    const declared = containersOf(this.catalog, path).map((container) => container.futureGrants?.[kind] ?? {});
    return declared.find((grants) => Object.keys(grants).length > 0);
  }
}
