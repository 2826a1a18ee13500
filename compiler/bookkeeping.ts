// The tables in which runs leave their record. Loaders only insert into them, so they never wait for each other.
import {
  ARRAY,
  BOOLEAN,
  DATE,
  INTEGER,
  OBJECT,
  TIMESTAMP_NTZ,
  VARCHAR,
  VARIANT,
  type DataType,
} from "../syntax/data-types";
import { inUtilities } from "./names";
import type { TablePlan } from "./plan";
import type { Settings } from "./settings";
import { sql, text } from "./sql";

/** The root's `CONFIG`. `EXECUTE TASK … USING CONFIG` sets any of these for one run; empty text means not set. */
export interface RunOptions {
  /** Loads only this group's sources. In upper case. */
  readonly group: string;
  /** Loads only this source, such as `CRM`, and the PITs and bridges. */
  readonly source: string;
  /** With `source`: a table of staged rows to read in place of its view or streams, as a quoted three-part name. */
  readonly input: string;
  /** With `input`: loads only these tables, as a JSON list of names. The rows are then never a full extract. */
  readonly tables: string;
  /** With `source`: replaces its record source. */
  readonly recordSource: string;
  readonly ticket: string;
  readonly user: string;
  /** Tells this run from any other in the task history. */
  readonly request: string;
}

/** The columns of `DV_RUNS` that hold the options. Each is null where its option is not set. */
export const OPTION_COLUMNS = {
  group: "ONLY_GROUP",
  source: "ONLY_SOURCE",
  tables: "ONLY_TABLES",
  input: "REPLAY_INPUT",
  recordSource: "RECORD_SOURCE",
  ticket: "TICKET",
  user: "USER_ID",
} as const satisfies Partial<RunOptions>;

/** The `source` of a run that only erases. No source has this name, so the run leaves every loader out. */
export const ERASURE_RUN = "(erasure)";

/** The same for the run that follows a migration or an undo, and builds only PITs and bridges. */
export const SNAPSHOT_RUN = "(rebuild)";

export const RUNS = "DV_RUNS";
export const LOAD_LOG = "DV_LOAD_LOG";
export const RECONCILIATION = "DV_RECONCILIATION";
export const QUARANTINE = "DV_QUARANTINE";
export const SNAPSHOTS = "DV_SNAPSHOTS";
export const ALERTS = "DV_ALERTS";
/** In Kappa mode, a row inserted here makes the root's condition true although no source has new rows. */
export const WAKE_CALLS = "DV_WAKE_CALLS";
export const WAKE_STREAM = "DV_WAKE_STREAM";

/** Begins the name of each table that holds the rows of a backload or a replay. */
export const INPUT_PREFIX = "DV_INPUT_";
/** Holds for the rows of the load log that read such a table, and so no source. */
export const WAS_REPLAY = sql`CONTAINS(COALESCE("INPUT", ''), ${text(`."${INPUT_PREFIX}`)})`;

export type BadRowReason = "NULL_KEY" | "NULL_APPLIED" | "FUTURE_APPLIED" | "CONFLICT" | "MISSING_PARENT";

const STAMP = { RUN_ID: VARCHAR, LOAD_TIMESTAMP: TIMESTAMP_NTZ, TASK: VARCHAR, TARGET: VARCHAR, SOURCE: VARCHAR };

const LAYOUTS: Readonly<Record<string, readonly [string, Readonly<Record<string, DataType>>]>> = {
  [RUNS]: [
    "A row for each run of a task graph. A run that spans several graphs has the first one's id as RUN_ID",
    {
      RUN_ID: VARCHAR,
      GRAPH_RUN_GROUP_ID: VARCHAR,
      LOAD_TIMESTAMP: TIMESTAMP_NTZ,
      OPTIONS: VARIANT,
      ...Object.fromEntries(Object.values(OPTION_COLUMNS).map((name) => [name, VARCHAR])),
      NEW_STREAMS: ARRAY,
      STREAM_STATES: OBJECT,
      SETTLED: ARRAY,
    },
  ],
  [LOAD_LOG]: [
    "A row for each task, run and attempt. STATUS is succeeded, failed, or skipped where the run left the source out",
    {
      ...STAMP,
      STATUS: VARCHAR,
      INPUT: VARCHAR,
      STAGED: INTEGER,
      INSERTED: INTEGER,
      UPDATED: INTEGER,
      QUARANTINED: INTEGER,
      REASON: VARCHAR,
      ERROR: VARCHAR,
      STARTED_AT: TIMESTAMP_NTZ,
      FINISHED_AT: TIMESTAMP_NTZ,
      WARNINGS: VARCHAR,
    },
  ],
  [RECONCILIATION]: [
    "The checks of each load that read rows: ACCOUNTED, DUPLICATES and ORPHANS",
    { ...STAMP, CHECK_NAME: VARCHAR, ROWS_CHECKED: INTEGER, ROWS_FOUND: INTEGER, PASSED: BOOLEAN },
  ],
  [QUARANTINE]: [
    "Rows that could not load. ROW_DATA has the source's columns, each as text that loses no digit",
    { ...STAMP, REASON: VARCHAR, APPLIED_TIMESTAMP: TIMESTAMP_NTZ, ROW_HASH: VARCHAR, ROW_DATA: VARIANT },
  ],
  [SNAPSHOTS]: [
    "A row for each build of a PIT or bridge: how far it got, so that the next one can go on from there",
    {
      TARGET: VARCHAR,
      BUILD_NUMBER: INTEGER,
      LOAD_TIMESTAMP: TIMESTAMP_NTZ,
      DEFINITION: VARCHAR,
      NEWEST_SNAPSHOT: DATE,
      INPUT_LOADED_BY: TIMESTAMP_NTZ,
      INPUT_ROWS: INTEGER,
      SNAPSHOT_ROWS: INTEGER,
    },
  ],
  [ALERTS]: ["The errors that an alert was sent for", { TASK: VARCHAR, ERROR: VARCHAR, SENT_AT: TIMESTAMP_NTZ }],
  [WAKE_CALLS]: ["Requests to run although no source has new rows", { REASON: VARCHAR, CALLED_AT: TIMESTAMP_NTZ }],
};

export function bookkeepingTable(
  settings: Settings,
  name: string,
  comment: string,
  columns: Readonly<Record<string, DataType>>,
): TablePlan {
  return {
    name: inUtilities(settings, name),
    owner: "vault",
    comment,
    role: "bookkeeping",
    columns: Object.entries(columns).map(([column, type]) => ({ name: column, type, required: false })),
    readOnly: false,
    changeTracking: name === WAKE_CALLS,
    seeds: [],
  };
}

export function bookkeepingTables(settings: Settings): TablePlan[] {
  return Object.entries(LAYOUTS).map(([name, [comment, columns]]) =>
    bookkeepingTable(settings, name, comment, columns),
  );
}
