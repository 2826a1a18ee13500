import type { Connection } from "../../syntax/connection";

/** Who is signed in, where, and to which version of Snowflake. */
export type Identity = Readonly<Record<"user" | "role" | "warehouse" | "account" | "version", string | null>>;

export async function readIdentity(connection: Connection): Promise<Identity> {
  const { rows } = await connection.execute(
    "SELECT CURRENT_USER(), CURRENT_ROLE(), CURRENT_WAREHOUSE(), CURRENT_ACCOUNT(), CURRENT_VERSION()",
  );
  const [user = null, role = null, warehouse = null, account = null, version = null] = rows[0] ?? [];
  return { warehouse, role, user, account, version };
}
