import { nameOf, type CatalogObject } from "../catalog";
import { compilationError, displayName } from "../errors";
import {
  DATABASE,
  DYNAMIC_TABLE,
  FUNCTION,
  isKind,
  PROCEDURE,
  ROLE,
  SCHEMA,
  STREAM,
  TABLE,
  VIEW,
  WAREHOUSE,
} from "../objects";
import type { Configurable, Container, DynamicTable, SqlFunction, StoredProcedure, Stream, Table } from "../objects";
import { numberColumn, timeColumn } from "../results";
import type { LocalSession } from "../session";
import { retentionDays } from "../settings";
import { IDENTITY, showStatement, type ObjectLayout } from "../show";
import type { Handler } from "../statements/grammar";
import { isSuspended, warehouseSetting } from "../statements/warehouses";
import { streamState } from "../stream-state";

const createdOn = timeColumn<[CatalogObject]>((object) => object.createdOn);
const owner = (object: CatalogObject): string => object.owner;
const comment = (object: CatalogObject): string => object.comment ?? "";
const ownerRoleType = (): string => "ROLE";
const yesNo = (value: boolean): string => (value ? "Y" : "N");
const onOff = (value: boolean): string => (value ? "ON" : "OFF");

function retentionTime(object: Configurable, session: LocalSession): number {
  return retentionDays(session.account.catalog, object, "DATA_RETENTION_TIME_IN_DAYS");
}

const CONTAINER: ObjectLayout<Container> = {
  owner,
  comment,
  options: ({ transient, managedAccess }) =>
    [transient && "TRANSIENT", managedAccess && "MANAGED ACCESS"].filter(Boolean).join(", "),
  retention_time: retentionTime,
};

const databases = showStatement({
  starts: ["SHOW DATABASES"],
  kind: DATABASE,
  columns: {
    created_on: createdOn,
    name: nameOf,
    is_default: () => "N",
    is_current: (database, session) => yesNo(nameOf(database) === session.database),
    origin: () => "",
    ...CONTAINER,
    kind: () => "STANDARD",
    owner_role_type: ownerRoleType,
  },
});

const schemas = showStatement({
  starts: ["SHOW SCHEMAS"],
  kind: SCHEMA,
  columns: {
    created_on: createdOn,
    name: nameOf,
    is_default: () => "N",
    is_current: ({ path }, session) => yesNo(path[0] === session.database && path[1] === session.schema),
    database_name: ({ path }) => path[0],
    ...CONTAINER,
    owner_role_type: ownerRoleType,
  },
});

const TABLE_COLUMNS: ObjectLayout<Table | DynamicTable> = {
  ...IDENTITY,
  kind: (table) => ("durability" in table && table.durability !== "PERMANENT" ? table.durability : "TABLE"),
  comment,
  cluster_by: (table) => ("clusterBy" in table && table.clusterBy) || "",
  rows: numberColumn((_table, _session, rowCount) => rowCount),
  bytes: numberColumn(() => null),
  owner,
  retention_time: retentionTime,
  automatic_clustering: (table) => onOff("clusterBy" in table && table.clusterBy !== null),
  change_tracking: (table) => onOff(!isKind(TABLE, table) || table.trackedSince !== null),
  is_external: () => "N",
  owner_role_type: ownerRoleType,
  is_dynamic: ({ kind }) => yesNo(kind === DYNAMIC_TABLE.name),
};

const tables = showStatement<Table | DynamicTable>({
  starts: ["SHOW TABLES"],
  kind: TABLE,
  also: [DYNAMIC_TABLE],
  columns: TABLE_COLUMNS,
});

const objects = showStatement<Configurable>({
  starts: ["SHOW OBJECTS"],
  kind: TABLE,
  also: [VIEW, DYNAMIC_TABLE],
  columns: {
    ...IDENTITY,
    kind: ({ kind }) => (kind === VIEW.name ? kind : TABLE.name),
    comment,
    rows: numberColumn((_object, _session, rowCount) => rowCount),
    owner,
    retention_time: retentionTime,
    owner_role_type: ownerRoleType,
    is_dynamic: ({ kind }) => yesNo(kind === DYNAMIC_TABLE.name),
    is_iceberg: () => "N",
  },
  missingScope: () => compilationError("Object does not exist, or operation cannot be performed.", "002043", "02000"),
});

const views = showStatement({
  starts: ["SHOW VIEWS"],
  kind: VIEW,
  columns: {
    created_on: createdOn,
    name: nameOf,
    reserved: () => "",
    ...IDENTITY,
    owner,
    comment,
    text: (view) => view.text,
    is_secure: (view) => view.secure,
    is_materialized: () => false,
    owner_role_type: ownerRoleType,
    change_tracking: (view) => onOff(view.changeTracking),
  },
});

export const STREAM_COLUMNS: ObjectLayout<Stream> = {
  ...IDENTITY,
  owner,
  comment,
  table_name(stream, session) {
    const { source } = streamState(session.account, stream);
    return source ? displayName(source.path) : "No privilege or table dropped";
  },
  source_type: ({ source }) => (source.kind === "VIEW" ? "View" : "Table"),
  base_tables: (stream, session) =>
    streamState(session.account, stream)
      .tables.map(({ path }) => displayName(path))
      .join(", "),
  type: () => "DELTA",
  stale: (stream, session) => streamState(session.account, stream).showsAsStale,
  mode: ({ appendOnly }) => (appendOnly ? "APPEND_ONLY" : "DEFAULT"),
  stale_after: timeColumn((stream, session) => streamState(session.account, stream).staleAfter),
  invalid_reason: (stream, session) => streamState(session.account, stream).fault?.message.split("\n").at(-1) ?? "N/A",
  owner_role_type: ownerRoleType,
};

const dynamicTables = showStatement<DynamicTable>({
  starts: ["SHOW DYNAMIC TABLES"],
  kind: DYNAMIC_TABLE,
  columns: {
    ...IDENTITY,
    owner,
    target_lag: ({ settings }) => settings.TARGET_LAG,
    refresh_mode: (table) => table.refreshMode,
    refresh_mode_reason: (table) => table.refreshModeReason,
    warehouse: ({ settings }) => settings.WAREHOUSE,
    comment,
    text: (table) => table.text,
    scheduling_state: ({ suspended }) => (suspended ? "SUSPENDED" : "ACTIVE"),
    data_timestamp: timeColumn((_table, session) => session.account.now()),
    owner_role_type: ownerRoleType,
  },
});

function routineColumns<T extends SqlFunction | StoredProcedure>(returned: (made: T) => string): ObjectLayout<T> {
  return {
    created_on: createdOn,
    name: nameOf,
    schema_name: ({ path }) => path[1],
    is_builtin: () => "N",
    min_num_arguments: numberColumn((made) => made.parameters.length),
    max_num_arguments: numberColumn((made) => made.parameters.length),
    arguments: (made) =>
      `${nameOf(made)}(${made.parameters.map(({ type }) => type.kind).join(", ")}) RETURN ${returned(made)}`,
    description: (made) => made.comment ?? `user-defined ${made.kind.toLowerCase()}`,
    catalog_name: ({ path }) => path[0],
    is_table_function: (made) => yesNo("columns" in made),
  };
}

const functions = showStatement<SqlFunction>({
  starts: ["SHOW USER FUNCTIONS"],
  kind: FUNCTION,
  columns: {
    ...routineColumns(({ columns }) => `TABLE (${columns.map(({ name, type }) => `${name} ${type.kind}`).join(", ")})`),
    language: () => "SQL",
  },
});

const procedures = showStatement<StoredProcedure>({
  starts: ["SHOW PROCEDURES", "SHOW USER PROCEDURES"],
  kind: PROCEDURE,
  columns: routineColumns(({ returns }) => returns.kind),
});

const setting =
  (name: string) =>
  (warehouse: Configurable): string =>
    warehouseSetting(warehouse, name);

const warehouses = showStatement({
  starts: ["SHOW WAREHOUSES"],
  kind: WAREHOUSE,
  columns: {
    name: nameOf,
    state: (warehouse) => (isSuspended(warehouse) ? "SUSPENDED" : "STARTED"),
    type: setting("WAREHOUSE_TYPE"),
    size: setting("WAREHOUSE_SIZE"),
    min_cluster_count: numberColumn(setting("MIN_CLUSTER_COUNT")),
    max_cluster_count: numberColumn(setting("MAX_CLUSTER_COUNT")),
    is_default: () => "N",
    is_current: (warehouse, session) => yesNo(nameOf(warehouse) === session.warehouse),
    auto_suspend: numberColumn(setting("AUTO_SUSPEND")),
    auto_resume: setting("AUTO_RESUME"),
    created_on: createdOn,
    owner,
    comment,
    enable_query_acceleration: setting("ENABLE_QUERY_ACCELERATION"),
    query_acceleration_max_scale_factor: numberColumn(setting("QUERY_ACCELERATION_MAX_SCALE_FACTOR")),
    resource_monitor: setting("RESOURCE_MONITOR"),
    scaling_policy: setting("SCALING_POLICY"),
    owner_role_type: ownerRoleType,
  },
});

const roles = showStatement<CatalogObject>({
  starts: ["SHOW ROLES"],
  kind: ROLE,
  columns: {
    created_on: createdOn,
    name: nameOf,
    is_default: () => "N",
    is_current: (role, session) => yesNo(nameOf(role) === session.role),
    is_inherited: (role, session) =>
      yesNo(nameOf(role) !== session.role && session.names.access.roles.has(nameOf(role))),
    granted_to_roles: numberColumn((role) => Object.keys(role.grants ?? {}).length),
    owner,
    comment,
  },
});

const streams = showStatement({ starts: ["SHOW STREAMS"], kind: STREAM, columns: STREAM_COLUMNS });

export const SHOW_STATEMENTS: readonly Handler[] = [
  databases,
  schemas,
  tables,
  objects,
  views,
  streams,
  dynamicTables,
  functions,
  procedures,
  warehouses,
  roles,
];
