import type { Settings } from "../compiler/settings";
import type { Connection } from "../syntax/connection";
import { quoteName } from "../syntax/quoting";
import { isMissing, OperationError } from "./errors";

/** A session that knows its target. One that does not say is taken to be on Snowflake. */
export interface TargetConnection extends Connection {
  readonly isLocal?: boolean;
}

/** Makes the vault's schema the current one. */
export async function useVault(connection: Connection, settings: Settings): Promise<void> {
  if (!(await useVaultSchema(connection, settings))) throw notDeployed(settings);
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
