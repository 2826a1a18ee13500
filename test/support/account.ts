import { DEFAULT_WAREHOUSE, LocalAccount, type SessionOptions } from "../../local";
import { records, type Cell, type Connection, type Result } from "../../syntax/connection";
import { splitStatements } from "../../syntax/statements";

/** Runs a script, and gives the rows of its last statement. */
export interface Sql {
  (script: string): Promise<readonly (readonly Cell[])[]>;
  records(statement: string): Promise<Record<string, Cell>[]>;
  readonly connection: Connection;
}

/** Gives the result of the last statement. */
export async function runScript(connection: Connection, script: string): Promise<Result> {
  let result: Result = { columns: [], rows: [] };
  for (const statement of splitStatements(script)) result = await connection.execute(statement);
  return result;
}

export function sessionOn(account: LocalAccount, options: SessionOptions = {}): Sql {
  const connection = account.connect({ database: "DB", schema: "PUBLIC", warehouse: DEFAULT_WAREHOUSE, ...options });
  return Object.assign(async (script: string) => (await runScript(connection, script)).rows, {
    connection,
    records: (statement: string) => connection.execute(statement).then(records),
  });
}

/** Gives each test of a file a new account in memory, with a session in DB.PUBLIC. */
export function freshAccount(): { account: () => LocalAccount; sql: Sql; session: (options?: SessionOptions) => Sql } {
  let account: LocalAccount;
  let current: Sql;
  beforeEach(async () => {
    account = await LocalAccount.inMemory();
    current = sessionOn(account);
    await current("CREATE DATABASE db");
  });
  afterEach(() => account.close());
  const connection: Connection = {
    execute: (statement) => current.connection.execute(statement),
    close: () => current.connection.close(),
  };
  const sql = Object.assign((script: string) => current(script), {
    connection,
    records: (statement: string) => current.records(statement),
  });
  return { account: () => account, sql, session: (options) => sessionOn(account, options) };
}
