import type { Connection } from "../../syntax/connection";

/** A user has all their roles as secondary ones by default, but a task has only its owner's. This leaves the session so. */
export async function keepToPrimaryRole(connection: Connection): Promise<Connection> {
  const { rows } = await connection.execute("SELECT CURRENT_SECONDARY_ROLES()");
  const { roles } = JSON.parse(rows[0]?.[0] ?? "{}") as { roles?: string };
  // A session that is restricted to one role has none, and may not change its roles.
  if (roles) await connection.execute("USE SECONDARY ROLES NONE");
  return connection;
}
