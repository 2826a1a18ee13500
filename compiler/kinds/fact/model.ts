import { VARCHAR } from "../../../syntax/data-types";
import { payloadColumns } from "../../layout";
import { DATE_KEY } from "../../marts/keys";
import { MartColumns, columnRegistry, martBase } from "../../marts/model";
import type { Calendar, Dimension, FactRole, FactTable } from "../../marts/types";
import { readName, writtenName } from "../../model/identifiers";
import type { Path, Problems } from "../../model/problems";
import { tablePath, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import { parseDuration } from "../../model/time";
import { FACT } from ".";
import { linkChildKeys } from "./query";
import { findWay } from "./ways";

/** Null if the satellite is unknown. */
export function resolveFact(draft: Draft<"facts">, scope: Scope): FactTable | null {
  const { path, given } = draft;
  const { problems } = scope;
  const base = martBase("fact", FACT, draft, scope);
  const satellite = scope.satellites.find(given.satellite, [...path, "satellite"]);
  if (!satellite) return null;

  const columns = new MartColumns(base.table, problems);
  columns.add(DATE_KEY, "the fact's date", path);
  const roles = Object.entries(given.dimensions ?? {}).flatMap(([label, value]): FactRole[] => {
    const at = [...path, "dimensions", label];
    const { dimension: written, role = label, through } = typeof value === "string" ? { dimension: value } : value;
    const dimension = scope.dimensions.find(written, at);
    if (!dimension) return [];
    if (!("hub" in dimension)) {
      const cause = `"${written}" is a date dimension, which every fact joins by its date_key.`;
      problems.add("mart", at, cause, "Remove it here, and name the fact's date under `at`.");
      return [];
    }
    const key = `${readName(label, at, problems)}_KEY`;
    columns.add({ name: key, type: VARCHAR }, `the key of "${label}"`, at);
    checkLag(base, dimension, at, problems);
    const way = findWay(satellite, { role, through, dimension }, at, scope);
    return way ? [{ key, dimension, ...way }] : [];
  });
  for (const column of [...linkChildKeys(satellite), ...satellite.childKeys]) {
    columns.add(column, `the child key "${writtenName(column.name)}"`, path);
  }

  const table = `satellite "${satellite.label}"`;
  const home = [...tablePath(satellite), "attributes"];
  const stored = columnRegistry(payloadColumns(satellite), `attribute of ${table}`, home, problems);
  const measures = columns.choose(given.measures ?? [], stored, table, [...path, "measures"]);
  const at = stored.find(given.at, [...path, "at"], "Name one of its attributes.");
  if (at && at.type.kind !== "DATE" && !at.type.kind.startsWith("TIMESTAMP")) {
    const cause = `"${given.at}" is a ${at.type.kind}, and cannot say when a row happened.`;
    problems.add("invalid-type", [...path, "at"], cause, "Name a date or a timestamp.");
  }
  const calendars = scope.dimensions.things.filter((each): each is Calendar => each !== null && "from" in each);
  checkSameDays(calendars, path, problems);
  return { ...base, type: "fact", columns: columns.all, satellite, measures, at, roles, calendars };
}

function checkSameDays([first, ...others]: readonly Calendar[], path: Path, problems: Problems): void {
  const other = others.find(({ from, to }) => from !== first?.from || to !== first.to);
  if (!first || !other) return;
  const cause = `The fact's one date_key joins both "${first.label}" and "${other.label}", whose days differ, so one join would lose rows.`;
  problems.add("mart", path, cause, "Give all date dimensions the same `from` and `to`.");
}

/** Snowflake refreshes dynamic tables together. Beside a view, stored keys could name versions that are gone. */
function checkLag(
  { targetLag }: Pick<FactTable, "targetLag">,
  dimension: Dimension,
  path: Path,
  problems: Problems,
): void {
  if (targetLag === undefined) return;
  const fix = `Give the dimension a \`targetLag\` of at most ${targetLag}.`;
  if (dimension.targetLag === undefined) {
    const cause = `The fact is a dynamic table and dimension "${dimension.label}" is a view, so the two could disagree.`;
    problems.add("mart", path, cause, fix);
  } else if ((parseDuration(dimension.targetLag) ?? 0) > (parseDuration(targetLag) ?? 0)) {
    const cause = `The fact cannot be fresher than dimension "${dimension.label}", which lags by ${dimension.targetLag}.`;
    problems.add("mart", path, cause, fix);
  }
}
