// A session whose current schema is the vault's.
import type { Settings } from "../compiler/settings";
import type { Connection } from "../syntax/connection";
import { quoteName } from "../syntax/quoting";
import type { Context } from "../cli/context";
import { OperationError, isMissing } from "./errors";

export async function connectToVault(context: Context): Promise<Connection> {
  const { settings } = await context.vault();
  const connection = await context.connect();
  if (!(await useVaultSchema(connection, settings))) throw notDeployed(settings);
  return connection;
}

export function notDeployed({ database }: Settings): OperationError {
  return new OperationError(
    `No vault is deployed in the database ${database}, or this role cannot see it. Run dv up first.`,
  );
}

/** False if the schema is not there. */
export function useVaultSchema(connection: Connection, { database, schemas }: Settings): Promise<boolean> {
  return connection.execute(`USE SCHEMA ${quoteName(database, schemas.vault)}`).then(
    () => true,
    (error: unknown) => (isMissing(error) ? false : Promise.reject(error)),
  );
}
