import { heldBy, nameOf, type Catalog, type CatalogObject, type Path } from "./catalog";
import { doesNotExist, insufficientPrivileges } from "./errors";
import { ACCOUNT, ACCOUNT_PATH, ADMIN, DATABASE, ROLE, SCHEMA, type Configurable, type Container } from "./objects";

export function accountObject(catalog: Catalog): Configurable {
  const account = catalog.get(ACCOUNT, ACCOUNT_PATH);
  if (!account) throw doesNotExist(ACCOUNT.name, ACCOUNT_PATH);
  return account;
}

/** These roles, and all that were granted to them. */
export function rolesUnder(catalog: Catalog, held: readonly string[]): Set<string> {
  const roles = new Set([...held, "PUBLIC"]);
  const all = catalog.list(ROLE);
  for (const holder of roles) {
    for (const granted of all) if (heldBy(holder, granted.grants).includes("USAGE")) roles.add(nameOf(granted));
  }
  return roles;
}

/** What one role may do, with the roles that were granted to it. The account's administrator may do everything. */
export class Access {
  readonly roles: ReadonlySet<string>;

  constructor(
    private readonly catalog: Catalog,
    readonly role: string,
    private readonly secondaryRoles: readonly string[] = [],
  ) {
    const held = [role, ...secondaryRoles];
    this.roles = role === ADMIN ? new Set([...held, "PUBLIC"]) : rolesUnder(catalog, held);
  }

  has(privilege: string, object: CatalogObject): boolean {
    // Only the primary role creates.
    if (this.secondaryRoles.length > 0 && privilege.startsWith("CREATE "))
      return new Access(this.catalog, this.role).has(privilege, object);
    return this.owns(object) || [...this.roles].some((role) => heldBy(role, object.grants).includes(privilege));
  }

  require(privilege: string, object: CatalogObject = accountObject(this.catalog)): void {
    if (!this.has(privilege, object)) throw insufficientPrivileges(object.kind, object.path, privilege, this.role);
  }

  /** Any privilege on an object shows it, within a database and schema that the role may use. */
  sees(object: CatalogObject): boolean {
    if (this.roles.has(ADMIN) || object.kind === ROLE.name) return true;
    const known = this.owns(object) || [...this.roles].some((role) => heldBy(role, object.grants).length > 0);
    return known && containersOf(this.catalog, object.path).every((container) => this.has("USAGE", container));
  }

  private owns(object: CatalogObject): boolean {
    return this.roles.has(ADMIN) || this.roles.has(object.owner);
  }
}

/** The schema and database around a name, nearest first. */
export function containersOf(catalog: Catalog, path: Path): Container[] {
  const schema = path.length > 2 ? catalog.get(SCHEMA, path.slice(0, 2)) : undefined;
  const database = path.length > 1 ? catalog.get(DATABASE, path.slice(0, 1)) : undefined;
  return [schema, database].filter((container) => container !== undefined);
}
