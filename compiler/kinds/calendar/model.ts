import { DATE } from "../../../syntax/data-types";
import { MartColumns, martBase } from "../../marts/model";
import type { Calendar } from "../../marts/types";
import type { Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import { checkDays } from "../../model/snapshots";
import { CALENDAR, CALENDAR_COLUMNS } from ".";

export const isCalendar = ({ given }: Draft<"dimensions">): boolean => (given.from ?? given.to) !== undefined;

/** Null if it lacks its first or last day. */
export function resolveCalendar(draft: Draft<"dimensions">, scope: Scope): Calendar | null {
  const { label, path, given } = draft;
  const { problems } = scope;
  for (const key of ["hub", "type", "attributes", "status", "lookups", "targetLag"] as const) {
    if (given[key] === undefined) continue;
    const cause = `With \`from\` and \`to\`, "${label}" is a date dimension, which takes no \`${key}\`.`;
    problems.add("misplaced-key", [...path, key], cause, "Remove it, or remove the dates.");
  }
  const { from, to } = given;
  for (const [key, day] of Object.entries({ from, to })) {
    if (day !== undefined || problems.isUnreadable([...path, key])) continue;
    problems.add("missing-key", [...path, key], `The date dimension "${label}" has no \`${key}\`.`, "Add it.");
  }
  if (from === undefined || to === undefined) return null;
  checkDays("mart", "dates", { from, to }, path, problems);

  const base = martBase("dimension", CALENDAR, draft, scope);
  const key = `${base.name}_KEY`;
  const columns = new MartColumns(base.table, problems);
  columns.add({ name: key, type: DATE }, "the dimension's key", path);
  for (const column of CALENDAR_COLUMNS) columns.add(column, "a column of the calendar", path);
  return { ...base, type: "dimension", columns: columns.all, key, from, to };
}
