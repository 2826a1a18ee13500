// A load fails where another tool's layout cannot hold its rows as the vault promises.
import { INTEGER } from "../../syntax/data-types";
import { appliedColumn } from "../layout";
import type { Occurrence } from "../loaders/keys";
import type { Load } from "../loaders/load";
import { beyondKey } from "../model/keys";
import { ruleLevel } from "../model/rules";
import { and, columnOf, id, or, sql, text, unionAll, type Sql } from "../sql";
import type { Link } from "../vault";
import { isDatedByDay } from "./model";
import type { Today } from "./stored-rows";

export interface LoadOrder {
  /** Comes before anything reads or writes the table. */
  readonly step?: Sql;
  readonly today: Today;
}

/** A version must bear a later load time than those before it. */
export function guardLoadOrder(load: Load): LoadOrder {
  const { target } = load.step;
  const isDaily = isDatedByDay(target);
  const now = sql`:load_timestamp`;
  if (!("source" in target) || !(isDaily || target.layout?.loadedType)) return { today: { now, shownAs: now } };

  const earlier = load.scratch("NOT_EARLIER", [{ name: "FOUND", type: INTEGER }]);
  const [code, message] = isDaily
    ? [
        "SAME_DAY",
        "it dates its loads by the day, and has rows of this day or a later one. Load again on a later day, in UTC, or bring its history into a new table with dv adopt --from.",
      ]
    : [
        "LOADED_LATER",
        "it has rows with a later load time than this run's, which would hide the new ones. Load again once that time has come.",
      ];
  load.check({
    query: sql`SELECT ${text(code)}, ${text(`${code}: ${message}`)}::VARIANT FROM ${earlier} WHERE found > 0 AND :inserted > 0`,
  });
  const time = id(target.layout?.loadedType ? target.audit.loaded : appliedColumn(target));
  // A retry finds its own rows at this very time. datavault4dbt dates its error ghost in the year 8888.
  const isNotEarlier = isDaily ? sql`${time} >= DATE_TRUNC('DAY', ${now})` : sql`${time} > ${now}`;
  const step = sql`
    INSERT INTO ${earlier} SELECT COUNT(*) FROM ${load.context.table(target)} t
    WHERE ${isNotEarlier} AND YEAR(${time}) < 8888;`;
  // Today's rows are this load's own only if there were none before it.
  return {
    step,
    today: { now, shownAs: sql`(SELECT DATEADD(MILLISECOND, -SIGN(MAX(found)), ${now}) FROM ${earlier})` },
  };
}

/** A link has one row for each hash key, so it cannot store a second one that differs in what the key leaves open. */
export function guardFirstRows(
  load: Load,
  link: Link,
  columns: readonly string[],
  occurrences: readonly Occurrence[],
  usable: Sql,
): void {
  const open = beyondKey(link);
  if (open.length === 0 || ruleLevel("first-row-only", load.settings.rules) === "off") return;
  const others = occurrences.map(({ hashKey, values, isHeldBack }) => {
    const differences = columns.map(
      (name, index) => open.includes(name) && sql`${columnOf("t", name)} IS DISTINCT FROM ${values[index]}`,
    );
    return sql`
      SELECT ${hashKey} AS hash_key FROM ${load.batch} b JOIN ${load.target} t ON ${columnOf("t", link.hashKey)} = ${hashKey}
      WHERE ${and([usable, isHeldBack && sql`NOT (${isHeldBack})`, sql`(${or(differences)})`])}`;
  });
  const cause = ` row(s) of ${load.source.name} differ in ${open.join(" or ")} from the row that their key has, such as `;
  const fix = ". To drop such rows as dbt does, set vault.rules: {first-row-only: off}.";
  load.check({
    query: sql`
      SELECT 'SECOND_ROW', ('SECOND_ROW: ' || COUNT(*) || ${text(cause)}
        || MIN(${load.hashing.hex(sql`hash_key`)}) || ${text(fix)})::VARIANT
      FROM (
        ${unionAll(others)}
      ) HAVING COUNT(*) > 0`,
  });
}
