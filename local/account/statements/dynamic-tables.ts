/** A dynamic table is checked as Snowflake checks it, and computed when it is read. */
import { readQuery } from "../../../syntax/parse";
import { quoteText } from "../../../syntax/quoting";
import { withInlineMasks } from "../../policies/attaching";
import { incrementalObstacle } from "../../query";
import { compilationError, displayName } from "../errors";
import { DYNAMIC_TABLE, STREAM, WAREHOUSE, type DynamicTable } from "../objects";
import type { LocalSession } from "../session";
import { oneOf, readSettings, RETENTION, text, type Setting, type SettingRules } from "../settings";
import { readCreateHead, textOf, type Handler } from "./grammar";
import { alterStatement, COMMENT, configured, create, define } from "./lifecycle";
import { compileDefinition, readAttachingAction, readDeclaredColumns } from "./views";

const SECONDS: Readonly<Record<string, number>> = { second: 1, minute: 60, hour: 3600, day: 86_400 };

const targetLag: Setting = {
  ...text(),
  read(value) {
    if (value.toUpperCase() === "DOWNSTREAM") return "DOWNSTREAM";
    const [, count = "", unit = ""] = /^\s*(\d+)\s*(second|minute|hour|day)s?\s*$/.exec(value.toLowerCase()) ?? [];
    return +count * (SECONDS[unit] ?? 0) >= 60 ? `${+count} ${unit}${+count === 1 ? "" : "s"}` : undefined;
  },
};

const SETTINGS: SettingRules = { ...RETENTION, TARGET_LAG: targetLag, WAREHOUSE: text() };

function checked(session: LocalSession, table: DynamicTable): DynamicTable {
  const { TARGET_LAG: lag, WAREHOUSE: warehouse } = table.settings;
  if (!lag || !warehouse)
    throw compilationError(`Missing option(s): [${lag ? "WAREHOUSE" : "TARGET_LAG"}]`, "002029", "42601");
  session.requirePrivilege("USAGE", session.require(WAREHOUSE, [warehouse]));
  return table;
}

/** Snowflake rewrites the options in a table's `text`, with their defaults and in this order. */
function shownOptions(settings: DynamicTable["settings"], mode: string, comment: string | undefined): string {
  const { TARGET_LAG: lag = "", INITIALIZE: initialize = "ON_CREATE", WAREHOUSE: warehouse = "" } = settings;
  return [
    ...(comment ? [`comment = ${quoteText(comment)}`] : []),
    `lag = '${lag}' refresh_mode = '${mode}' initialize = '${initialize}' warehouse = ${displayName([warehouse])}`,
  ].join(" ");
}

const createDynamicTable: Handler = {
  starts: ["CREATE DYNAMIC TABLE"],
  ddl: true,
  parse(cursor) {
    const start = cursor.offset;
    const head = readCreateHead(cursor, DYNAMIC_TABLE, "TRANSIENT");
    const declared = readDeclaredColumns(cursor, true);
    const opening = cursor.text.slice(start, cursor.offset).trimEnd();
    const {
      COMMENT: comment,
      REFRESH_MODE: mode = "AUTO",
      ...settings
    } = readSettings(cursor, {
      ...COMMENT,
      ...SETTINGS,
      REFRESH_MODE: oneOf("AUTO", "FULL", "INCREMENTAL"),
      INITIALIZE: oneOf("ON_CREATE", "ON_SCHEDULE"),
    });
    const copyGrants = cursor.accept("COPY", "GRANTS");
    const rest = cursor.text.slice(cursor.offset + "AS".length).trim();
    cursor.expect("AS");
    const query = textOf(cursor, readQuery);
    const shown = `${opening} ${shownOptions(settings, mode, comment)} as ${rest}`;
    const written = { query, text: shown, settings, suspended: false };
    return (session, binds) =>
      create(session, binds, DYNAMIC_TABLE, { ...head, comment, copyGrants }, (base, remove) => {
        const { columns, features, objects } = compileDefinition(session, base, query, declared);
        if (objects.some(({ kind }) => kind === STREAM.name)) {
          throw compilationError("A dynamic table cannot read from a stream.", "002742");
        }
        const breach = mode === "FULL" ? undefined : incrementalObstacle(features);
        const refreshModeReason = breach ? `Change tracking is not supported on queries with ${breach}.` : null;
        if (refreshModeReason && mode === "INCREMENTAL") throw compilationError(refreshModeReason, "091912");
        const refreshMode = breach || mode === "FULL" ? "FULL" : "INCREMENTAL";
        const table = checked(session, { ...base, ...written, columns, refreshMode, refreshModeReason });
        return define(session, { remove, put: [withInlineMasks(table, declared, session)] });
      });
  },
};

const alterDynamicTable = alterStatement(DYNAMIC_TABLE, {
  settings: SETTINGS,
  configure: (table, changes, session) => ({ put: [checked(session, configured(table, changes))] }),
  readAction(cursor) {
    const action = cursor.acceptAny("SUSPEND", "RESUME", "REFRESH");
    if (!action) return readAttachingAction(cursor);
    return (table) => (action === "REFRESH" ? {} : { put: [{ ...table, suspended: action === "SUSPEND" }] });
  },
});

export const DYNAMIC_TABLE_STATEMENTS: readonly Handler[] = [createDynamicTable, alterDynamicTable];
