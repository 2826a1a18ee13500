/** What the rest of the local target plugs into: sessions, statement handlers, functions and stored objects. */
import type { Cell, Result, ResultColumn } from "../../syntax/connection";
import type { Cursor } from "../../syntax/cursor";
import type { DataType } from "../../syntax/data-types";
import type { Catalog, CatalogChange, CatalogObject, ObjectKind, Path } from "./catalog";
import type { History } from "./history";
import type { QueryLog } from "./query-log";
import type { LocalSession } from "./session";

export interface Value {
  readonly type: DataType;
  readonly value: Cell;
}

/** Looks up `:name`, by the name as stored. */
export type Binds = (name: string) => Value | undefined;

export interface Outcome extends Result {
  /** Set by DML alone. */
  readonly rowsAffected?: number;
}

export interface SessionOptions {
  /** Names are exact: `VAULT`, not `vault`. */
  readonly database?: string;
  readonly schema?: string;
  /** Reading or writing rows needs one. A new account has `LOCAL_WH`. */
  readonly warehouse?: string;
  /** @default "ACCOUNTADMIN" */
  readonly role?: string;
  readonly parameters?: Readonly<Record<string, string>>;
  /** The task that this session runs for. Without a warehouse it is serverless, and needs none. */
  readonly task?: { readonly name: string };
  /** The size that a serverless task's statements run on. */
  readonly serverlessSize?: string;
}

export interface StatementOptions {
  /** The id under which RESULT_SCAN finds the result. */
  readonly queryId?: string;
  /** Session parameters, for this statement alone. */
  readonly settings?: Readonly<Record<string, string>>;
  /** It only works out an expression, and is in the query history only if that needed a warehouse. */
  readonly isExpression?: boolean;
}

export interface Session {
  readonly account: Account;
  readonly database: string | undefined;
  readonly schema: string | undefined;
  readonly warehouse: string | undefined;
  readonly role: string;
  readonly task: SessionOptions["task"];
  /** Whether a transaction is open that outlasts the running statement. */
  readonly inTransaction: boolean;
  readonly lastQueryId: string | undefined;
  /** Aborted when the running statement is cancelled. */
  readonly signal: AbortSignal;

  /** Runs one statement. A handler may call this for the statements inside its own. */
  run(statement: string, binds?: Binds, options?: StatementOptions): Promise<Outcome>;
  /** Does nothing outside a transaction. */
  rollback(): Promise<void>;
  /** Fails the running statement, and those that it would go on to, with this error. */
  cancel(reason: Error): void;
  close(): Promise<void>;
  parameter(name: string): string;

  /** Completes a name from the current database and schema. The parents must exist; the object need not. */
  qualify(kind: ObjectKind<CatalogObject>, name: Path): Path;
  /** The object, if it exists and the role may see it. */
  find<T extends CatalogObject>(kind: ObjectKind<T>, name: Path): T | undefined;
  /** Like `find`, but fails as Snowflake does. */
  require<T extends CatalogObject>(kind: ObjectKind<T>, name: Path): T;
  /** Fails unless the role holds the privilege, such as `OPERATE` or `OWNERSHIP`. Without an object, on the account. */
  requirePrivilege(privilege: string, on?: CatalogObject): void;
  /** The fields that every new object has. Fails unless the role may create it there. */
  newObject(kind: ObjectKind<CatalogObject>, path: Path): CatalogObject;
  /** Stores the changes at once and together, whatever becomes of the session's transaction. */
  save(change: CatalogChange): Promise<void>;
}

export interface Account {
  /** Valid while a statement runs, and within `hold`. */
  readonly catalog: Catalog;
  readonly history: History;
  readonly queries: QueryLog;
  /** The account's clock, in milliseconds since 1970. */
  now(): number;
  openSession(options: SessionOptions): Session;
  /** Keeps other processes out of the account until the work is done. */
  hold<T>(work: () => Promise<T>): Promise<T>;
}

export type Executable<S = Session> = (session: S, binds: Binds) => Promise<Outcome>;

export interface StatementHandler<S = Session> {
  /**
   * How its statements start, as in `BEGIN`, `EXECUTE TASK` or `SHOW TASKS`. The longest match wins. Modifiers such as
   * `OR REPLACE`, `OR ALTER`, `TRANSIENT` and `TERSE` are passed over, and `DESC` counts as `DESCRIBE`.
   */
  readonly starts: readonly string[];
  /** Its QUERY_TYPE, by default the start that matched. */
  readonly queryType?: string;
  /** A procedure with owner's rights may not run it. */
  readonly changesSession?: boolean;
  /** DDL commits the open transaction first, and runs alone. It must not wait for another session. */
  readonly ddl?: boolean;
  /** Reads the whole statement, from its first word. The result is kept and run again for the same text. */
  parse(cursor: Cursor): Executable<S>;
}

/** A scalar function of constants, called once before its statement runs. */
export interface SystemFunction<S = Session> {
  readonly name: string;
  readonly returns: DataType;
  call(session: S, args: readonly Value[]): Cell | Promise<Cell>;
}

/** A function of constants in `TABLE(…)`. A name such as `INFORMATION_SCHEMA.TASK_HISTORY` takes any database. */
export interface TableFunction {
  readonly name: string;
  /** In positional order. Any may be left out, or given as `name => value`. */
  readonly parameters: readonly string[];
  readonly columns: readonly ResultColumn[];
  call(session: Session, args: ReadonlyMap<string, Value>): Result["rows"] | Promise<Result["rows"]>;
}

export interface Extension {
  /** Kinds of object that it stores, so that they can be granted and commented on. */
  readonly kinds?: readonly ObjectKind<CatalogObject>[];
  readonly statements?: readonly StatementHandler<LocalSession>[];
  readonly systemFunctions?: readonly SystemFunction[];
  readonly tableFunctions?: readonly TableFunction[];
  /** Called before an account closes, to end background work. */
  close?(account: Account): Promise<void>;
}
