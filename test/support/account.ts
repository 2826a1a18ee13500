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

/** A test has few rows, for which DuckDB's threads cost more to wake than they save. */
export const accountInMemory = (): Promise<LocalAccount> => LocalAccount.inMemory({ threads: 1 });

interface TestAccount {
  account(): LocalAccount;
  /** A session in DB.PUBLIC. */
  readonly sql: Sql;
  session(options?: SessionOptions): Sql;
}

/** Gives each test of a file a new account in memory. */
export const freshAccount = (): TestAccount => accountBetween(beforeEach, afterEach, "");

/** One account for all tests of a file, which a script has filled. */
export const sharedAccount = (setUp = ""): TestAccount => accountBetween(beforeAll, afterAll, setUp);

function accountBetween(before: jest.Lifecycle, after: jest.Lifecycle, setUp: string): TestAccount {
  let account: LocalAccount;
  let current: Sql;
  before(async () => {
    account = await accountInMemory();
    current = sessionOn(account);
    await current(`CREATE DATABASE db; ${setUp}`);
  });
  after(() => account.close());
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
