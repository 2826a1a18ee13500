import { DEFAULT_WAREHOUSE, LocalAccount } from "../../local";
import { type Cell, type Connection, records } from "../../syntax/connection";
import { accountInMemory } from "./account";

/** An account with the schema DB.S and a table LOG, in which tasks and blocks leave a trace. */
export class Sandbox {
  readonly session: Connection;

  constructor(readonly account: LocalAccount) {
    this.session = account.connect({ database: "DB", schema: "S", warehouse: DEFAULT_WAREHOUSE });
  }

  static async create(directory?: string): Promise<Sandbox> {
    const sandbox = new Sandbox(await (directory ? LocalAccount.open(directory) : accountInMemory()));
    await sandbox.run("CREATE DATABASE DB", "CREATE SCHEMA DB.S", "CREATE TABLE DB.S.LOG (ENTRY VARCHAR)");
    return sandbox;
  }

  async run(...statements: string[]): Promise<void> {
    for (const statement of statements) await this.session.execute(statement);
  }

  async rows(statement: string): Promise<Record<string, Cell>[]> {
    return records(await this.session.execute(statement));
  }

  async value(statement: string): Promise<Cell | undefined> {
    return (await this.session.execute(statement)).rows[0]?.[0];
  }

  async log(): Promise<Cell[]> {
    return (await this.rows("SELECT ENTRY FROM LOG ORDER BY ENTRY")).map(({ ENTRY }) => ENTRY ?? null);
  }

  /** By default a task logs its own name. One that has a predecessor or a root to finalize is resumed. */
  async task(name: string, clauses = "", body = `INSERT INTO LOG VALUES ('${name}')`): Promise<void> {
    const warehouse = clauses.includes("WAREHOUSE") ? "" : `WAREHOUSE = ${DEFAULT_WAREHOUSE}`;
    await this.run(`CREATE TASK ${name} ${warehouse} ${clauses} AS ${body}`);
    if (/AFTER |FINALIZE/.test(clauses)) await this.run(`ALTER TASK ${name} RESUME`);
  }

  async shown(name: string): Promise<Record<string, Cell>> {
    return (await this.rows(`SHOW TASKS LIKE '${name}'`))[0]!;
  }

  /** The runs that have started, newest first. */
  history(args = ""): Promise<Record<string, Cell>[]> {
    return this.rows(`SELECT * FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(${args})) WHERE STATE <> 'SCHEDULED'`);
  }

  /** Each task's newest state. */
  async states(): Promise<Record<string, Cell>> {
    return Object.fromEntries(
      (await this.history("RESULT_LIMIT => 10000")).reverse().map(({ NAME, STATE }) => [NAME, STATE]),
    );
  }

  /** Waits until no run is in flight or queued. */
  async settle(): Promise<void> {
    const open = `SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS())
      WHERE STATE = 'EXECUTING' OR SCHEDULED_FROM <> 'SCHEDULE'`;
    while ((await this.value(open)) !== "0");
  }

  /** Holds back the statements that contain a text, until `open` is called. */
  gate(text: string): { reached: Promise<void>; open: () => void } {
    let arrive!: () => void;
    let open!: () => void;
    const reached = new Promise<void>((resolve) => (arrive = resolve));
    const opened = new Promise<void>((resolve) => (open = resolve));
    this.account.observe({
      beforeStatement({ sql, session }) {
        if (!session.task || !sql.includes(text)) return;
        arrive();
        return opened;
      },
    });
    return { reached, open };
  }
}

/** A new sandbox for each test of the file. */
export function useSandbox(): () => Sandbox {
  let sandbox: Sandbox;
  beforeEach(async () => void (sandbox = await Sandbox.create()));
  afterEach(() => sandbox.account.close());
  return () => sandbox;
}
