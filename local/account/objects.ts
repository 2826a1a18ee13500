/** The objects that the account itself knows, as they are stored. */
import type { DataType } from "../../syntax/data-types";
import type { CatalogObject, Grants, ObjectKind, Path } from "./catalog";
import type { Snapshot } from "./ledger";

export const DEFAULT_WAREHOUSE = "LOCAL_WH";
export const DEFAULT_WAREHOUSE_SIZE = "X-Small";
export const ADMIN = "ACCOUNTADMIN";
export const USER = "LOCAL_USER";

/** Parameters and properties by name, where they differ from the default. */
export type Settings = Readonly<Record<string, string>>;

export interface Configurable extends CatalogObject {
  readonly settings: Settings;
}

export interface Container extends Configurable {
  readonly transient: boolean;
  readonly managedAccess?: boolean;
  /** What new objects are granted: privileges by kind, then by role. */
  readonly futureGrants?: Readonly<Record<string, Grants>>;
}

export interface Column {
  readonly name: string;
  readonly type: DataType;
  readonly nullable: boolean;
  readonly comment: string | null;
}

export interface TableColumn extends Column {
  /** Its name in DuckDB, which ignores letter case. A rename leaves it alone. */
  readonly physical: string;
  /** An expression, as written. */
  readonly default: string | null;
}

/** Recorded and shown, but never enforced. */
export interface Key {
  readonly kind: "PRIMARY KEY" | "UNIQUE" | "FOREIGN KEY";
  readonly name: string;
  readonly columns: readonly string[];
  readonly rely: boolean;
  readonly references?: { readonly table: Path; readonly columns: readonly string[] };
}

export interface Table extends Configurable {
  readonly durability: "PERMANENT" | "TRANSIENT" | "TEMPORARY";
  readonly columns: readonly TableColumn[];
  readonly keys: readonly Key[];
  readonly clusterBy: string | null;
  /** An id drawn when change tracking began, or null while it is off. */
  readonly trackedSince: number | null;
  readonly attachments?: readonly Attachment[];
}

export const METRIC_FUNCTION = "DATA METRIC FUNCTION";

/** A policy or metric function on a table or view. It goes when that is replaced. */
export interface Attachment {
  /** As in SQL: `MASKING POLICY`. */
  readonly kind: string;
  readonly path: Path;
  /** The policy's, which outlasts a rename. */
  readonly id?: number;
  readonly column?: string;
  /** The other columns that it is given. */
  readonly args: readonly string[];
}

export interface View extends Configurable {
  /** The statement that made it. */
  readonly text: string;
  readonly query: string;
  readonly columns: readonly Column[];
  readonly secure: boolean;
  readonly temporary?: boolean;
  readonly changeTracking: boolean;
  readonly attachments?: readonly Attachment[];
}

export interface DynamicTable extends Configurable {
  readonly text: string;
  readonly query: string;
  readonly columns: readonly Column[];
  readonly refreshMode: "INCREMENTAL" | "FULL";
  readonly refreshModeReason: string | null;
  readonly suspended: boolean;
  readonly attachments?: readonly Attachment[];
}

/** An object as it was when another was built on it. */
export interface Dependency {
  readonly kind: "TABLE" | "VIEW";
  readonly id: number;
  readonly path: Path;
}

export interface Stream extends CatalogObject {
  readonly source: Dependency;
  /** The source, and every view and table under it. */
  readonly dependencies: readonly Dependency[];
  readonly appendOnly: boolean;
  readonly showInitialRows: boolean;
}

/** Stored apart from its stream, under the stream's id, so that moving it cannot bring a dropped stream back. */
export interface Offset extends CatalogObject {
  readonly position: Snapshot;
  readonly movedOn: number;
  /** The rows at the position are still to be shown. */
  readonly initial: boolean;
  /** Whether SYSTEM$STREAM_HAS_DATA has found a table under the view replaced. The stream no longer shows as stale. */
  readonly rebound?: boolean;
  /** It went stale, which a longer retention does not undo. */
  readonly expired?: boolean;
}

export interface SqlFunction extends CatalogObject {
  readonly parameters: readonly { readonly name: string; readonly type: DataType }[];
  readonly columns: readonly Column[];
  readonly body: string;
}

export interface StoredProcedure extends CatalogObject, Pick<SqlFunction, "parameters" | "body"> {
  readonly returns: DataType;
  readonly asCaller: boolean;
}

/** Stored apart from its table, under the table's id, like a stream's offset. */
export interface LastChange extends CatalogObject {
  /** A whole number, too great for JSON's. */
  readonly token: string;
}

export interface LoadedFile {
  readonly loadedOn: number;
  readonly changedOn: number;
  readonly checksum: string;
}

/** The files that COPY has loaded into a table, stored under the table's id. It is created by the first of them. */
export interface LoadHistory extends CatalogObject {
  readonly files: readonly (readonly [name: string, LoadedFile])[];
}

export const ACCOUNT: ObjectKind<Configurable> = { name: "ACCOUNT", depth: 1 };
export const ROLE: ObjectKind<CatalogObject> = { name: "ROLE", depth: 1 };
export const WAREHOUSE: ObjectKind<Configurable> = { name: "WAREHOUSE", depth: 1 };
export const DATABASE: ObjectKind<Container> = { name: "DATABASE", depth: 1 };
export const SCHEMA: ObjectKind<Container> = { name: "SCHEMA", depth: 2 };
export const TABLE: ObjectKind<Table> = { name: "TABLE", depth: 3 };
export const VIEW: ObjectKind<View> = { name: "VIEW", depth: 3 };
export const DYNAMIC_TABLE: ObjectKind<DynamicTable> = { name: "DYNAMIC TABLE", depth: 3 };
export const STREAM: ObjectKind<Stream> = { name: "STREAM", depth: 3 };
export const FUNCTION: ObjectKind<SqlFunction> = { name: "FUNCTION", depth: 3, hasSignature: true };
export const PROCEDURE: ObjectKind<StoredProcedure> = { name: "PROCEDURE", depth: 3, hasSignature: true };
export const LAST_CHANGE: ObjectKind<LastChange> = { name: "LAST CHANGE", depth: 1 };
export const LOAD_HISTORY: ObjectKind<LoadHistory> = { name: "LOAD HISTORY", depth: 1 };
export const OFFSET: ObjectKind<Offset> = { name: "OFFSET", depth: 1 };

/** What can stand in FROM. They share one set of names. */
export const RELATION_KINDS = [TABLE, VIEW, STREAM, DYNAMIC_TABLE] as const;
export const OWN_KINDS = [ROLE, WAREHOUSE, DATABASE, SCHEMA, FUNCTION, PROCEDURE, ...RELATION_KINDS] as const;

export const ACCOUNT_PATH: Path = ["LOCAL"];
export const SYSTEM_ROLES = [ADMIN, "SECURITYADMIN", "USERADMIN", "SYSADMIN", "PUBLIC"];

export function isKind<T extends CatalogObject>(kind: ObjectKind<T>, object: CatalogObject): object is T {
  return object.kind === kind.name;
}

export function isTemporary(object: CatalogObject): boolean {
  if (isKind(VIEW, object)) return object.temporary ?? false;
  return isKind(TABLE, object) && object.durability === "TEMPORARY";
}

/** What a new account holds. */
export function firstObjects(nextId: () => number, createdOn: number): CatalogObject[] {
  const make = (kind: string, path: Path, grants: Grants = {}): Configurable => {
    return { kind, path, id: nextId(), owner: ADMIN, createdOn, comment: null, grants, settings: {} };
  };
  const parents: Record<string, Grants> = { USERADMIN: { SECURITYADMIN: ["USAGE"] } };
  return [
    make(ACCOUNT.name, ACCOUNT_PATH, {
      SYSADMIN: ["CREATE DATABASE", "CREATE WAREHOUSE"],
      USERADMIN: ["CREATE ROLE"],
      SECURITYADMIN: ["MANAGE GRANTS"],
    }),
    make(WAREHOUSE.name, [DEFAULT_WAREHOUSE], { PUBLIC: ["USAGE"] }),
    ...SYSTEM_ROLES.map((name) => make(ROLE.name, [name], parents[name])),
  ];
}
