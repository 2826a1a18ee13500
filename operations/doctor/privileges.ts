import { type Connection, records } from "../../syntax/connection";
import { parseName } from "../../syntax/parse";
import { quoteName } from "../../syntax/quoting";

/** What a role holds, by itself and through the roles that were granted to it. */
export class Privileges {
  private constructor(
    readonly role: string,
    private readonly roles: ReadonlySet<string>,
    private readonly held: ReadonlySet<string>,
  ) {}

  static async of(connection: Connection, role: string): Promise<Privileges> {
    const roles = new Set([role, "PUBLIC"]);
    const held = new Set<string>();
    for (const holder of roles) {
      if (roles.has("ACCOUNTADMIN")) break;
      const grants = records(await connection.execute(`SHOW GRANTS TO ROLE ${quoteName(holder)}`));
      for (const { privilege, granted_on: kind, name } of grants) {
        const path = kind === "ACCOUNT" ? [] : pathOf(name ?? "");
        if (kind === "ROLE" && privilege === "USAGE") roles.add(path.join("."));
        held.add(JSON.stringify([privilege, kind, path]));
      }
    }
    return new Privileges(role, roles, held);
  }

  /** Without a path, on the account. */
  has(privilege: string, kind = "ACCOUNT", path: readonly string[] = []): boolean {
    if (this.roles.has("ACCOUNTADMIN")) return true;
    return [privilege, "OWNERSHIP"].some((each) => this.held.has(JSON.stringify([each, kind, path])));
  }

  includes(role: string): boolean {
    return this.roles.has(role);
  }
}

/** The names of functions and of some other objects are no plain paths. None of those is asked about. */
function pathOf(name: string): string[] {
  try {
    return parseName(name);
  } catch {
    return [name];
  }
}
