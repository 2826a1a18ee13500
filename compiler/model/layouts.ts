// Compares the columns that sources declare with those that their tables have.
import {
  type DataType,
  DataTypeError,
  formatDataType,
  isSemiStructured,
  isZoned,
  parseDataType,
} from "../../syntax/data-types";
import type { ObjectName, Source } from "../vault";
import { tableLabel, writtenName } from "./identifiers";
import type { Problems } from "./problems";

/** A column as DESCRIBE TABLE gives it. */
export interface FoundColumn {
  readonly name: string;
  readonly type: string;
}

export interface ForeignSource {
  readonly source: Source;
  readonly table: ObjectName;
}

/** The sources that read somebody else's table. */
export function foreignSources(sources: readonly Source[]): ForeignSource[] {
  const tables = sources.flatMap((source) => (source.origin.kind === "table" ? { source, ...source.origin } : []));
  const landing = new Set(tables.filter(({ owned }) => owned).map(({ table }) => tableLabel(table)));
  return tables.filter(({ table }) => !landing.has(tableLabel(table)));
}

/** Undefined for a type that no model can declare, such as GEOGRAPHY. */
export function readableType(described: string): DataType | undefined {
  try {
    return parseDataType(described.replace(/ COLLATE .*/i, ""));
  } catch (error) {
    if (error instanceof DataTypeError) return undefined;
    throw error;
  }
}

/** Whether every value of the real type survives the cast to the declared one, whatever the session's formats. */
export function fit(real: DataType, declared: DataType): "fits" | "narrow" | "other" {
  const within = (isWide: boolean): "fits" | "narrow" => (isWide ? "fits" : "narrow");
  if (real.kind === "NUMBER") {
    const { precision, scale } = real;
    if (declared.kind === "FLOAT") return within(precision <= 15);
    if (declared.kind === "VARCHAR") return within(declared.length >= precision + (scale > 0 ? 2 : 1));
    if (declared.kind !== "NUMBER") return "other";
    return within(declared.scale >= scale && declared.precision - declared.scale >= precision - scale);
  }
  if (real.kind === declared.kind || (isZoned(real) && isZoned(declared))) {
    if ("length" in real && "length" in declared) return within(declared.length >= real.length);
    return within(!("precision" in real && "precision" in declared) || declared.precision >= real.precision);
  }
  if (real.kind === "BOOLEAN" && declared.kind === "VARCHAR") return within(declared.length >= "false".length);
  const widens =
    real.kind === "DATE" ? declared.kind === "TIMESTAMP_NTZ" : isSemiStructured(real) && declared.kind === "VARIANT";
  return widens ? "fits" : "other";
}

/** @param seen Where the columns come from, such as ` in the harvest monday`. Empty for the live table. */
export function compareLayout(
  { source, table }: ForeignSource,
  columns: readonly FoundColumn[] | null,
  seen: string,
  problems: Problems,
): void {
  const path = ["sources", source.label];
  const where = `${tableLabel(table)}${seen}`;
  const orAgain = seen === "" ? "" : " If the table has changed since, run `dv harvest`.";
  if (!columns) {
    const cause = `The table ${where} does not exist, or this role cannot see it.`;
    return problems.add(
      "missing-table",
      [...path, "table"],
      cause,
      `Correct its name, create it, or grant SELECT on it.${orAgain}`,
    );
  }
  const found = new Map(columns.map(({ name, type }) => [name, type]));
  const undeclared = columns.filter(
    ({ name, type }) => readableType(type) && !source.columns.some((column) => column.name === name),
  );
  if (source.isStoredWhole && undeclared.length > 0) {
    const cause = `${where} has ${undeclared.map(({ name }) => name).join(", ")}, which the source lacks, so \`attributes: {except}\` does not store that.`;
    const fix =
      "Add it to `columns`, or with `columns: harvest` run `dv harvest`. To leave it out, list it under `except` too.";
    problems.add("new-column", [...path, "columns"], cause, fix);
  }
  for (const { name, type } of source.columns) {
    const at = [...path, "columns", writtenName(name)];
    const described = found.get(name);
    if (described === undefined) {
      const fix = problems.suggest(name, [...found.keys()].map(writtenName), "Remove it, or add it to the table.");
      problems.add("missing-column", at, `${where} has no column ${name}.`, fix + orAgain);
      continue;
    }
    const real = readableType(described);
    const match = real ? fit(real, type) : "other";
    if (match === "fits") continue;
    const both = `${name} is ${described} in ${where}, and is declared as ${formatDataType(type)}`;
    const declare = real ? `Declare it as ${formatDataType(real).toLowerCase()}` : "Leave it out";
    if (match === "narrow") problems.add("narrow-column", at, `${both}, which is narrower.`, `${declare}.${orAgain}`);
    else
      problems.add(
        "column-type",
        at,
        `${both}, which does not fit.`,
        `${declare}${real ? ", and convert it with `derive`" : ""}.${orAgain}`,
      );
  }
}
