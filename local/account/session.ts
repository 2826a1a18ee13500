import { randomInt, randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type { Variable } from "../../syntax/ast";
import { SqlError, type Connection, type Result } from "../../syntax/connection";
import { accountObject, containersOf } from "./access";
import { Catalog, type CatalogChange, type CatalogObject, type ObjectKind, type Path } from "./catalog";
import { Channel } from "./channel";
import { compilationError, notSupported, timedOut } from "./errors";
import type { Binds, Outcome, Session, SessionOptions, StatementOptions, Value } from "./extension";
import { Names, type Place } from "./names";
import { ADMIN, ROLE, type Settings } from "./objects";
import type { OpenAccount } from "./open-account";
import type { QueryRecord, Usage } from "./query-log";
import { checkedSetting, ruleFor, SESSION_PARAMETERS } from "./settings";
import { SECOND } from "./time";
import { Transaction } from "./transaction";
import { timeoutSeconds } from "./warehouse-use";

const NO_BINDS: Binds = () => undefined;
const RESULTS_KEPT = 20;

export class LocalSession implements Session, Connection {
  /** Random, since several processes may each have sessions on one account. */
  readonly id = randomInt(2 ** 47);
  database: string | undefined;
  schema: string | undefined;
  warehouse: string | undefined;
  role: string;
  secondaryRoles: readonly string[] = [];
  readonly task: SessionOptions["task"];
  readonly serverlessSize: string | undefined;
  /** The parameters that this session has set. */
  settings: Settings;
  readonly variables = new Map<string, Value>();
  readonly temporary = new Catalog();
  readonly channel: Channel;
  /** The latest results by query id, oldest first. */
  readonly results = new Map<string, Result>();
  /** The results so far in a chain of `->>`, latest first. */
  readonly piped: Result[] = [];

  open: Transaction | undefined;
  /** The innermost stored procedure that is running. */
  call: { readonly depth: number; readonly inCallersTransaction: boolean; readonly asOwner: boolean } | undefined;
  /** That of the innermost statement that is running. */
  usage: Usage = { rowsInserted: 0 };

  /** Whether the open transaction is the running statement's own. */
  private autocommits = false;
  private statementSettings: Settings = {};
  private cancellation = new AbortController();
  private readonly inOrder = pLimit(1);
  private readonly running = new Set<Promise<unknown>>();
  private runsDdl = false;
  private closed = false;

  constructor(
    readonly account: OpenAccount,
    { database, schema, warehouse, role = ADMIN, parameters = {}, task, serverlessSize }: SessionOptions,
  ) {
    [this.database, this.schema, this.warehouse, this.role, this.task] = [database, schema, warehouse, role, task];
    this.serverlessSize = serverlessSize;
    this.settings = Object.fromEntries(
      Object.entries(parameters).map(([name, value]) => [name, checkedSetting(SESSION_PARAMETERS, name, value)]),
    );
    this.channel = new Channel(account, () => this.signal);
  }

  get signal(): AbortSignal {
    return this.cancellation.signal;
  }

  get inTransaction(): boolean {
    return this.open !== undefined && !this.autocommits;
  }

  get lastQueryId(): string | undefined {
    return [...this.results.keys()].at(-1);
  }

  get names(): Names {
    return new Names(this.account.catalog, this.temporary, this);
  }

  /** There always is one within `atomically`. */
  get transaction(): Transaction {
    if (!this.open) throw new Error("No transaction is open.");
    return this.open;
  }

  execute(statement: string): Promise<Result> {
    return this.inOrder(async () => {
      const { columns, rows } = await this.run(statement);
      return { columns, rows };
    });
  }

  async run(statement: string, binds = NO_BINDS, options: StatementOptions = {}): Promise<Outcome> {
    const { queryId = randomUUID(), settings = {}, isExpression = false } = options;
    if (this.closed) throw new SqlError("The session is closed.", "390111", "08003");
    const outermost = this.running.size === 0;
    if (outermost && this.signal.aborted) this.cancellation = new AbortController();
    if (outermost) this.statementSettings = settings;
    const work = this.account.hold(async () => {
      const outcome = await this.logged(queryId, statement, isExpression, () =>
        outermost ? this.runInTime(statement, binds) : this.runNow(statement, binds),
      );
      this.remember(outcome, queryId);
      return outcome;
    });
    this.running.add(work);
    try {
      return await work;
    } finally {
      this.running.delete(work);
      if (outermost) this.statementSettings = {};
    }
  }

  /** Runs a statement's work in the open transaction, or in one of its own. If it fails, none of it stays. */
  async atomically<T>(work: () => Promise<T>): Promise<T> {
    const own = !this.open;
    await this.begin();
    this.autocommits ||= own;
    try {
      const result = await work();
      this.transaction.settleStatement();
      if (own) await this.commit();
      return result;
    } catch (error) {
      await (own ? this.rollback() : this.open?.undoStatement());
      throw error;
    }
  }

  async begin(): Promise<void> {
    if (this.open) return;
    await this.account.acquire();
    this.open = new Transaction(this.account, this.channel, this.temporary);
  }

  commit(): Promise<void> {
    return this.finish((transaction) => transaction.commit());
  }

  rollback(): Promise<void> {
    return this.finish((transaction) => transaction.rollback());
  }

  cancel(reason: Error): void {
    if (this.running.size === 0) return;
    this.cancellation.abort(reason);
    this.channel.interrupt();
  }

  async close(): Promise<void> {
    this.closed = true;
    this.cancel(new SqlError("SQL execution canceled: the session was closed.", "000604", "57014"));
    await Promise.allSettled(this.running);
    await this.rollback();
    await this.channel.close();
    this.account.sessions.delete(this);
  }

  use(place: Partial<Place> & { readonly warehouse?: string }): void {
    Object.assign(this, place);
  }

  /** Those that the account, the session or the running statement sets. */
  parameters(): Map<string, string> {
    return new Map(
      Object.entries({ ...accountObject(this.account.catalog).settings, ...this.settings, ...this.statementSettings }),
    );
  }

  parameter(name: string): string {
    return this.parameters().get(name) ?? ruleFor(SESSION_PARAMETERS, name).default;
  }

  variable({ sigil, name }: Variable, binds: Binds): Value {
    if (sigil === "$") this.requireCallersRights("a session variable");
    const value = sigil === "$" ? this.variables.get(name) : binds(name);
    if (value) return value;
    if (sigil === "$") throw compilationError(`Session variable '$${name}' does not exist`, "002211", "02000");
    throw compilationError(`Bind variable :${name} not set.`, "002049", "42601");
  }

  qualify(kind: ObjectKind<CatalogObject>, name: Path): Path {
    return this.names.qualify(kind, name);
  }

  find<T extends CatalogObject>(kind: ObjectKind<T>, name: Path): T | undefined {
    return this.names.find(kind, name);
  }

  require<T extends CatalogObject>(kind: ObjectKind<T>, name: Path): T {
    return this.names.require(kind, name);
  }

  requirePrivilege(privilege: string, on?: CatalogObject): void {
    this.names.access.require(privilege, on);
  }

  /** A transaction ends in the scope that began it. */
  requireOwnTransaction(): void {
    if (!this.call?.inCallersTransaction) return;
    const message = "Modifying a transaction that has started at a different scope is not allowed.";
    throw new SqlError(`Stored procedure execution error: ${message}`, "090232", "25000");
  }

  requireCallersRights(what: string): void {
    if (!this.call?.asOwner) return;
    const message = `A procedure with owner's rights cannot use ${what}.`;
    throw new SqlError(`Stored procedure execution error: ${message}`, "090236", "42601");
  }

  newObject({ name: kind }: ObjectKind<CatalogObject>, path: Path, temporary = false): CatalogObject {
    const { account } = this;
    if (!temporary) this.requirePrivilege(`CREATE ${kind}`, containersOf(account.catalog, path)[0]);
    const grants = this.names.futureGrants(kind, path);
    return {
      kind,
      path,
      id: account.store.nextId(),
      owner: this.role,
      createdOn: account.now(),
      comment: null,
      grants,
    };
  }

  save(change: CatalogChange): Promise<void> {
    return this.account.hold(() => this.account.store.save(change));
  }

  private async logged(id: string, text: string, isExpression: boolean, run: () => Promise<Outcome>): Promise<Outcome> {
    const { account, database, schema, warehouse, role, usage: outer } = this;
    const task = this.task && [database ?? "", schema ?? "", this.task.name];
    const start = { id, text, session: this.id, database, schema, warehouse, role, task, started: account.now() };
    const tag = this.parameter("QUERY_TAG");
    const usage: Usage = (this.usage = { rowsInserted: 0 });
    const log = (end: Partial<QueryRecord>): void => {
      if (!isExpression || usage.warehouseSize)
        account.queries.add({ ...start, tag, ...usage, ended: account.now(), ...end });
    };
    try {
      const outcome = await run();
      log({ rowsProduced: outcome.rowsAffected ?? outcome.rows.length });
      return outcome;
    } catch (error) {
      const { code, message } = error instanceof SqlError ? error : { code: "000603", message: String(error) };
      log({ failure: { code, message }, rowsInserted: 0 });
      throw error;
    } finally {
      this.usage = outer;
    }
  }

  private async runInTime(statement: string, binds: Binds): Promise<Outcome> {
    this.require(ROLE, [this.role]);
    const seconds = timeoutSeconds(this);
    const timer = setTimeout(() => this.cancel(timedOut(seconds)), seconds * SECOND).unref();
    try {
      return await this.runNow(statement, binds);
    } catch (error) {
      const overflows = error instanceof RangeError && error.message.includes("call stack");
      throw overflows ? notSupported("a statement that is nested this deeply") : error;
    } finally {
      clearTimeout(timer);
    }
  }

  private async runNow(statement: string, binds: Binds): Promise<Outcome> {
    await this.account.beforeStatement({ sql: statement, session: this });
    this.signal.throwIfAborted();
    return this.account.registry.prepare(statement)(this, binds);
  }

  private remember(result: Result, queryId: string): void {
    this.results.set(queryId, result);
    const [oldest = ""] = this.results.keys();
    if (this.results.size > RESULTS_KEPT) this.results.delete(oldest);
  }

  /** Commits, and then does the work while no other session runs DDL. */
  async asDdl<T>(work: () => Promise<T>): Promise<T> {
    this.requireOwnTransaction();
    await this.commit();
    if (this.runsDdl) return work();
    this.runsDdl = true;
    try {
      return await this.account.alone(work);
    } finally {
      this.runsDdl = false;
    }
  }

  private async finish(end: (transaction: Transaction) => Promise<void>): Promise<void> {
    const transaction = this.open;
    if (!transaction) return;
    this.open = undefined;
    this.autocommits = false;
    try {
      await end(transaction);
    } finally {
      this.account.release();
    }
  }
}
