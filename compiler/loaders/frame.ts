// What every loader does around its own work: find the run, work in one transaction, log, and fail loudly.
import { BOOLEAN, INTEGER, TIMESTAMP_NTZ, VARCHAR, type DataType } from "../../syntax/data-types";
import { LOAD_LOG, OPTION_COLUMNS, RUNS } from "../bookkeeping";
import { inUtilities } from "../names";
import type { LoadStep } from "../plan";
import type { Settings } from "../settings";
import {
  and,
  comment,
  id,
  immediate,
  join,
  lines,
  list,
  objectId,
  paragraphs,
  raw,
  sql,
  text,
  typeName,
  unionAll,
  type Part,
  type Sql,
} from "../sql";
import type { Column, ObjectName } from "../vault";

export interface ScratchTable {
  readonly name: ObjectName;
  readonly columns: readonly Column[];
}

/** Variables that are read with the run: each has an expression over its row `r` of `DV_RUNS`. */
type RunVariables = Readonly<Record<string, readonly [DataType, Sql]>>;

export interface LoaderParts {
  readonly settings: Settings;
  readonly step: LoadStep;
  /** More variables. Each loader has `load_timestamp`, and the counts `staged`, `inserted`, `updated`, `quarantined`. */
  readonly variables?: Readonly<Record<string, DataType>>;
  readonly fromRun?: RunVariables;
  /** A step that may set `is_idle`. The loader then stops before it makes any table. */
  readonly checkForRows?: Sql;
  readonly scratch?: readonly ScratchTable[];
  /** Runs in the transaction. To fail with a reason, it sets `reason` and `problem`, and raises `refused`. */
  readonly work: Sql;
  /** Queries that each give one line for the log of a load that succeeds, or null. */
  readonly warnings?: readonly Part[];
  readonly afterCommit?: Sql;
  /** Runs after a failure's rollback. */
  readonly afterFailure?: Sql;
}

export const GRAPH_RUN_ID = sql`SYSTEM$TASK_RUNTIME_INFO('CURRENT_TASK_GRAPH_RUN_GROUP_ID')`;

/** A run option as text, or null where it is not set. */
export function option(name: keyof typeof OPTION_COLUMNS): Sql {
  return raw(`r.${OPTION_COLUMNS[name]}`);
}

/** The values that open each row of the log, the reconciliation and the quarantine. */
export const STAMP_COLUMNS = sql`RUN_ID, LOAD_TIMESTAMP, TASK, TARGET, SOURCE`;

export function stamp({ task, target, source }: LoadStep): Sql {
  return sql`:run_id, :load_timestamp, ${text(task)}, ${text(target.table)}, ${text(source?.name)}`;
}

export function loaderBlock(parts: LoaderParts): string {
  const { settings, step, scratch = [], checkForRows } = parts;
  const fromRun = { ...runVariables(step), ...parts.fromRun };
  const runTypes = Object.fromEntries(Object.entries(fromRun).map(([name, [type]]) => [name, type]));
  const log = (status: Sql): Sql => logEntry(settings, step, status);
  const work = paragraphs([
    readRun(settings, step, fromRun),
    checkForRows,
    sql`
      IF (NOT is_wanted${checkForRows && sql` OR is_idle`}) THEN
        ${log(sql`IFF(:is_wanted, 'succeeded', 'skipped')`)}
        RETURN 'Nothing to read';
      END IF;`,
    scratch.length > 0 &&
      sql`
      -- DDL commits, so it comes before the transaction.
      ${lines(scratch.map(createScratch))}`,
    sql`BEGIN TRANSACTION;`,
    parts.work,
    sql`
      ${logEntry(settings, step, text("succeeded"), warningsText(parts.warnings ?? []))}
      COMMIT;
      is_committed := TRUE;`,
    parts.afterCommit,
    lines([
      ...scratch.map(({ name }) => sql`DROP TABLE ${objectId(name)};`),
      sql`RETURN inserted || ' row(s) inserted';`,
    ]),
  ]);

  return immediate(sql`
    ${comment(`Loads ${step.target.table}${step.source ? ` from ${step.source.name}` : ""}.`)}
    DECLARE
      ${declarations({ ...runTypes, ...parts.variables })}
      started_at TIMESTAMP_NTZ DEFAULT SYSDATE();
      reason VARCHAR;
      problem VARCHAR;
      ${checkForRows && sql`is_idle BOOLEAN DEFAULT FALSE;`}
      is_committed BOOLEAN DEFAULT FALSE;
      refused EXCEPTION (-20001, 'The load was refused');
    BEGIN
      ${work}
    EXCEPTION
      WHEN OTHER THEN
        ${failure(step, log(text("failed")), parts.afterFailure)}
    END;`);
}

function runVariables({ source, target }: LoadStep): RunVariables {
  const allows = (name: "group" | "source", value: string | undefined): Sql =>
    value === undefined ? sql`${option(name)} IS NULL` : sql`COALESCE(${option(name)} = ${text(value)}, TRUE)`;
  const wanted = source && [
    allows("group", source.group?.toUpperCase()),
    allows("source", source.name),
    sql`COALESCE(CONTAINS(${option("tables")}, ${text(JSON.stringify(target.table))}), TRUE)`,
  ];
  return {
    run_id: [VARCHAR, sql`r.RUN_ID`],
    load_timestamp: [TIMESTAMP_NTZ, sql`r.LOAD_TIMESTAMP`],
    // A retry must not load again what was committed just before a crash: the two loads would share one time.
    is_wanted: [BOOLEAN, and([sql`done.TASK IS NULL`, ...(wanted ?? [])])],
    input_name: [VARCHAR, sql`NULL`],
  };
}

function readRun(settings: Settings, { task }: LoadStep, fromRun: RunVariables): Sql {
  const values = Object.values(fromRun).map(([, value]) => value);
  return sql`
    -- The root has stored this run's load time and options.
    SELECT
      ${join(values, ",\n")}
    INTO ${list(Object.keys(fromRun).map((name) => raw(`:${name}`)))}
    FROM ${objectId(inUtilities(settings, RUNS))} r
    LEFT JOIN ${objectId(inUtilities(settings, LOAD_LOG))} done
      ON done.LOAD_TIMESTAMP = r.LOAD_TIMESTAMP AND done.TASK = ${text(task)} AND done.STATUS = 'succeeded'
    WHERE r.GRAPH_RUN_GROUP_ID = ${GRAPH_RUN_ID};
    IF (run_id IS NULL) THEN
      problem := ${text(`${RUNS} has no row for this run. Start the graph at its root.`)};
      RAISE refused;
    END IF;`;
}

function declarations(variables: Readonly<Record<string, DataType>>): Sql {
  const all = { ...variables, staged: INTEGER, inserted: INTEGER, updated: INTEGER, quarantined: INTEGER };
  return lines(
    Object.entries(all).map(
      ([name, type]) => sql`${raw(name)} ${raw(type.kind)}${type === INTEGER && sql` DEFAULT 0`};`,
    ),
  );
}

function createScratch({ name, columns }: ScratchTable): Sql {
  const definitions = columns.map((column) => sql`${id(column.name)} ${typeName(column.type)}`);
  return sql`
    CREATE OR REPLACE TEMPORARY TABLE ${objectId(name)} (
      ${join(definitions, ",\n")});`;
}

function logEntry(settings: Settings, step: LoadStep, status: Sql, warnings?: Sql): Sql {
  return sql`
    INSERT INTO ${objectId(inUtilities(settings, LOAD_LOG))} (${STAMP_COLUMNS},
      STATUS, INPUT, STAGED, INSERTED, UPDATED, QUARANTINED, REASON, ERROR, STARTED_AT, FINISHED_AT${warnings && sql`, WARNINGS`})
    SELECT ${stamp(step)},
      ${status}, :input_name, :staged, :inserted, :updated, :quarantined, :reason, :problem, :started_at, ${join([sql`SYSDATE()`, warnings], ",\n")};`;
}

function warningsText(warnings: readonly Part[]): Sql | undefined {
  const queries = unionAll(warnings);
  if (queries.layout === "") return undefined;
  return sql`
    (SELECT NULLIF(LISTAGG(warning, '\n') WITHIN GROUP (ORDER BY warning), '') FROM (
      ${queries}
    ) w (warning))`;
}

function failure({ task, target }: LoadStep, log: Sql, afterFailure: Sql | undefined): Sql {
  return sql`
    problem := COALESCE(problem, SQLERRM);
    ROLLBACK;
    IF (is_committed) THEN
      RETURN inserted || ' row(s) inserted, but tidying up failed: ' || problem;
    END IF;

    -- The variables keep the evidence through the rollback.
    problem := ${text(`${task} wrote nothing to ${target.table}: `)} || problem;
    reason := COALESCE(reason, 'ERROR');
    inserted := 0;
    updated := 0;
    quarantined := 0;
    ${log}
    ${afterFailure}

    -- An exception's text must be a literal without double quotes, so the block that raises it is built as text.
    problem := TRANSLATE(LEFT(problem, 4000), '"\n\r', '''  ');
    problem := 'DECLARE failed EXCEPTION (-20001, ''' || REPLACE(REPLACE(problem, '\\', '\\\\'), '''', '''''')
      || '''); BEGIN RAISE failed; END;';
    EXECUTE IMMEDIATE :problem;`;
}
