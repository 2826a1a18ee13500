// A PIT or bridge with a schedule of its own. It stays in the graph, so that it never reads half a run. A timer leaves
// a wake call for it, the root hands down which ones have had no call since their last build, and those rest.
import { SNAPSHOTS, WAKE_CALLS } from "../bookkeeping";
import type { Context } from "../context";
import { ofRun } from "../loaders/frame";
import { inUtilities, timerTask } from "../names";
import type { GraphPlan } from "../plan";
import { immediate, list, objectId, sql, text, type Part, type Sql } from "../sql";
import type { Bridge, Pit, Vault, VaultTable } from "../vault";
import { definitionOf } from "./plan";

/** A root's return value has 10 kB for all that it hands down. */
const LONGEST_LIST = 2000;

/** The task's return value, by which the finalizer logs it as skipped and not as up to date. */
export const NOT_DUE = text("Not due");

export const hasSchedule = (table: VaultTable): boolean =>
  "tables" in table && table.schedule !== undefined && table.load;

const scheduled = ({ pits, bridges }: Vault): (Pit | Bridge)[] => [...pits, ...bridges].filter(hasSchedule);

export function planTimers(vault: Vault): GraphPlan[] {
  const { settings } = vault;
  return scheduled(vault).map((target) => {
    const root = timerTask(target.table);
    const call = sql`INSERT INTO ${objectId(inUtilities(settings, WAKE_CALLS))} SELECT ${text(target.table)}, SYSDATE();`;
    return {
      root,
      tasks: [
        {
          name: inUtilities(settings, root),
          owner: target,
          role: "timer",
          comment: `Has the next run build ${target.table}`,
          after: [],
          compute: settings.warehouses.keys,
          timeoutMs: settings.timeoutMs,
          schedule: target.schedule,
          paused: settings.paused,
          suspendAfterFailures: 0,
          errorIntegration: settings.errorIntegration,
          body: immediate(sql`
            BEGIN
              ${call}
            END;`),
        },
      ],
    };
  });
}

/** A query for one row, whose `resting` lists the tables that are not due. If that is too long to hand down, none rests. */
export function restingSnapshots(context: Context): Sql | undefined {
  const table = (name: string): Sql => objectId(inUtilities(context.settings, name));
  const definitions = scheduled(context.vault).map((target) =>
    text(definitionOf(target, target.kind.content(context, target))),
  );
  if (definitions.length === 0) return undefined;
  return sql`
    SELECT IFF(OCTET_LENGTH(TO_JSON(ARRAY_AGG(built.TARGET))) <= ${LONGEST_LIST}, ARRAY_AGG(built.TARGET), NULL) AS resting
    FROM (
      SELECT TARGET, LOAD_TIMESTAMP FROM ${table(SNAPSHOTS)}
      QUALIFY BUILD_NUMBER = MAX(BUILD_NUMBER) OVER (PARTITION BY TARGET) AND DEFINITION IN (${list(definitions)})
    ) built
    LEFT JOIN ${table(WAKE_CALLS)} called ON called.REASON IN (built.TARGET, 'deployment') AND called.CALLED_AT > built.LOAD_TIMESTAMP
    WHERE called.REASON IS NULL`;
}

export function unlessResting(target: Pit | Bridge): Part {
  return (
    hasSchedule(target) &&
    sql`
      -- Its timer has not called since the last build.
      IF (ARRAY_CONTAINS(${text(target.table)}::VARIANT, ${ofRun("resting")}::ARRAY)) THEN
        CALL SYSTEM$SET_RETURN_VALUE(${NOT_DUE});
        RETURN ${NOT_DUE};
      END IF;`
  );
}
