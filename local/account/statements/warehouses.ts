import type { CatalogObject, ObjectKind } from "../catalog";
import { doesNotExist, notSupported } from "../errors";
import { DEFAULT_WAREHOUSE_SIZE, WAREHOUSE, type Configurable } from "../objects";
import type { LocalSession } from "../session";
import {
  flag,
  oneOf,
  readSettings,
  ruleFor,
  text,
  TIMEOUTS,
  whole,
  type Setting,
  type SettingRules,
} from "../settings";
import { readCreateHead, type Handler } from "./grammar";
import { alterStatement, COMMENT, configured, create, define } from "./lifecycle";

/** As SHOW WAREHOUSES prints them, with their other spellings. */
const SIZES: Readonly<Record<string, readonly string[]>> = {
  "X-Small": ["XSMALL"],
  Small: [],
  Medium: [],
  Large: [],
  "X-Large": ["XLARGE"],
  "2X-Large": ["XXLARGE", "X2LARGE"],
  "3X-Large": ["XXXLARGE", "X3LARGE"],
  "4X-Large": ["X4LARGE"],
  "5X-Large": ["X5LARGE"],
  "6X-Large": ["X6LARGE"],
};

const size: Setting = {
  ...text(DEFAULT_WAREHOUSE_SIZE),
  read: (value) =>
    Object.keys(SIZES).find((shown) => [shown.toUpperCase(), ...(SIZES[shown] ?? [])].includes(value.toUpperCase())),
};

export const WAREHOUSE_PARAMETERS: SettingRules = { MAX_CONCURRENCY_LEVEL: whole(8, 1), ...TIMEOUTS };

const PROPERTIES: SettingRules = {
  ...WAREHOUSE_PARAMETERS,
  WAREHOUSE_SIZE: size,
  WAREHOUSE_TYPE: oneOf("STANDARD", "SNOWPARK-OPTIMIZED"),
  AUTO_SUSPEND: { ...whole(600, 0), read: (value) => (value === "NULL" ? "0" : whole(600, 0).read(value)) },
  AUTO_RESUME: flag(true),
  MIN_CLUSTER_COUNT: whole(1, 1, 300),
  MAX_CLUSTER_COUNT: whole(1, 1, 300),
  RESOURCE_MONITOR: text("null"),
  SCALING_POLICY: oneOf("STANDARD", "ECONOMY"),
  ENABLE_QUERY_ACCELERATION: flag(false),
  QUERY_ACCELERATION_MAX_SCALE_FACTOR: whole(8, 0, 100),
};

/** A property or parameter, such as `MAX_CONCURRENCY_LEVEL`. */
export function warehouseSetting(warehouse: Configurable, name: string): string {
  return warehouse.settings[name] ?? ruleFor(PROPERTIES, name).default;
}

export function isSuspended(warehouse: Configurable): boolean {
  return warehouse.settings.SUSPENDED === "true";
}

const RESOURCE_MONITOR: ObjectKind<CatalogObject> = { name: "RESOURCE MONITOR", depth: 1 };

/** Only one without triggers, which never acts. */
const createMonitor: Handler = {
  starts: ["CREATE RESOURCE MONITOR"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, RESOURCE_MONITOR);
    if (cursor.accept("WITH")) readSettings(cursor, { CREDIT_QUOTA: whole(0, 1) });
    if (cursor.at("TRIGGERS")) throw notSupported("the triggers of a resource monitor");
    return (session, binds) =>
      create(session, binds, RESOURCE_MONITOR, head, (monitor, remove) => define(session, { remove, put: [monitor] }));
  },
};

function checked(session: LocalSession, warehouse: Configurable): Configurable {
  const { RESOURCE_MONITOR: monitor } = warehouse.settings;
  if (monitor !== undefined && !session.account.catalog.get(RESOURCE_MONITOR, [monitor])) {
    throw doesNotExist(RESOURCE_MONITOR.name, [monitor]);
  }
  return warehouse;
}

const createWarehouse: Handler = {
  starts: ["CREATE WAREHOUSE"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, WAREHOUSE);
    cursor.accept("WITH");
    const rules = { ...COMMENT, ...PROPERTIES, INITIALLY_SUSPENDED: flag(false) };
    const { COMMENT: comment, INITIALLY_SUSPENDED: SUSPENDED = "false", ...settings } = readSettings(cursor, rules);
    return (session, binds) =>
      create(session, binds, WAREHOUSE, { ...head, comment }, async (base, remove) => {
        const warehouse: Configurable = { ...base, settings: { ...settings, SUSPENDED } };
        await define(session, { remove, put: [checked(session, warehouse)] });
        session.use({ warehouse: base.path[0] });
      });
  },
};

const alterWarehouse = alterStatement(WAREHOUSE, {
  settings: { ...PROPERTIES, WAIT_FOR_COMPLETION: flag(false) },
  configure: (warehouse, changes, session) => ({ put: [checked(session, configured(warehouse, changes))] }),
  readAction(cursor) {
    const action = cursor.acceptAny("SUSPEND", "RESUME");
    if (action === "RESUME") cursor.accept("IF", "SUSPENDED");
    return action && ((warehouse) => ({ put: [configured(warehouse, { SUSPENDED: String(action === "SUSPEND") })] }));
  },
});

export const WAREHOUSE_STATEMENTS: readonly Handler[] = [createWarehouse, alterWarehouse, createMonitor];
