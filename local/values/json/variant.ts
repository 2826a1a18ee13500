/** SQL that puts a value into a VARIANT, and looks at what one holds. */
import { isSemiStructured, isZoned } from "../../../syntax/data-types";
import { minimalNumberText } from "../numbers/text";
import { once } from "../../../common/duckdb-sql";
import { formatTemporal } from "../time/format";
import type { Typed, ValueContext } from "../typed";
import { jsonText, MARK, SHORT_INTEGER, TAGS, UNDEFINED } from "./stored";

function marked(tag: string, shown: string, exact?: string): string {
  return `('"${MARK}${tag}' || ${shown}${exact ? ` || '|' || ${exact}` : ""} || '"')`;
}

export function jsonString(sql: string): string {
  return `CAST(to_json(CAST(${sql} AS VARCHAR)) AS VARCHAR)`;
}

export function toVariant(value: Typed, context: ValueContext): string {
  const { sql, type } = value;
  if (isSemiStructured(type)) return sql;
  switch (type.kind) {
    case "BOOLEAN":
      return `CAST(${sql} AS VARCHAR)`;
    case "BINARY":
      return marked(TAGS.BINARY, `hex(${sql})`);
    case "DATE":
      return marked(TAGS.DATE, `strftime(${sql}, '%Y-%m-%d')`);
    case "NUMBER":
      return once([minimalNumberText(value)], (digits) => {
        const isShort = `regexp_full_match(${digits}, '-?\\d{1,${SHORT_INTEGER}}')`;
        return `(CASE WHEN ${isShort} THEN ${digits} ELSE ${marked(TAGS.NUMBER, digits)} END)`;
      });
    case "FLOAT":
      return once([sql], (float) => {
        const shown = `replace(replace(printf('%.15e', ${float}), 'nan', 'NaN'), 'inf', 'Infinity')`;
        return marked(TAGS.FLOAT, shown, `regexp_replace(CAST(${float} AS VARCHAR), '\\.0$', '')`);
      });
    case "TIME":
    case "TIMESTAMP_NTZ":
    case "TIMESTAMP_LTZ":
    case "TIMESTAMP_TZ":
      return once([sql], (time) => {
        const written = (fraction: string): string => {
          const format = `${type.kind === "TIME" ? "" : "YYYY-MM-DD "}HH24:MI:SS${fraction}`;
          return formatTemporal({ sql: time, type }, context, isZoned(type) ? `${format} TZHTZM` : format);
        };
        return marked(TAGS[type.kind], written(type.kind === "TIME" ? "" : ".FF3"), written(".FF6"));
      });
    default:
      return jsonString(sql);
  }
}

/** As an element of an array, where SQL's NULL is kept. */
export function toElement(value: Typed, context: ValueContext): string {
  return `coalesce(${toVariant(value, context)}, '"${UNDEFINED}"')`;
}

export function fromElement(element: string): string {
  return once([`CAST(${element} AS VARCHAR)`], (stored) => `nullif(${stored}, '"${UNDEFINED}"')`);
}

/** An array's elements, as a DuckDB list of stored texts. */
export function elementsOf(array: string): string {
  return `CAST(json_extract(${array}, '$[*]') AS VARCHAR[])`;
}

/** An array of these stored texts, without those that are null. */
export function arrayFrom(elements: readonly string[]): string {
  return `('[' || concat_ws(',', ${elements.join(", ") || "NULL"}) || ']')`;
}

/** The reverse of `elementsOf`. */
export function arrayOf(elements: string): string {
  return `('[' || array_to_string(${elements}, ',') || ']')`;
}

/** The text of what a variant holds, a string without its quotes. JSON's null is SQL's. */
export function variantText(variant: string, form: "shown" | "exact"): string {
  const payload = form === "shown" ? `^"${MARK}.([^"|]*)` : `^"${MARK}.(?:[^|]*\\|)?([^"]*)`;
  return once([variant], (stored) => {
    const float = `WHEN starts_with(${stored}, '"${MARK}${TAGS.FLOAT}') THEN rtrim(split_part(${stored}, '|', 2), '"')`;
    return `(CASE ${float} WHEN starts_with(${stored}, '"${MARK}') THEN regexp_extract(${stored}, '${payload}', 1)
      WHEN ${stored}[1] IN ('{', '[') THEN ${jsonText(stored)} ELSE json_extract_string(${stored}, '$') END)`;
  });
}

/** The name that TYPEOF gives. */
export function variantType(variant: string): string {
  const names = { ...TAGS, NUMBER: undefined, FLOAT: undefined, DOUBLE: TAGS.FLOAT };
  const tagged = Object.entries(names).flatMap(([name, tag]) => (tag ? [`WHEN '${tag}' THEN '${name}'`] : []));
  return once([variant], (stored) => {
    const number = `CASE WHEN contains(${stored}, '.') THEN 'DECIMAL' WHEN ${stored} IS NOT NULL THEN 'INTEGER' END`;
    return `(CASE WHEN starts_with(${stored}, '"${MARK}') THEN CASE ${stored}[3] ${tagged.join(" ")} ELSE ${number} END
      ELSE CASE ${stored}[1] WHEN '{' THEN 'OBJECT' WHEN '[' THEN 'ARRAY' WHEN '"' THEN 'VARCHAR'
      WHEN 'n' THEN 'NULL_VALUE' WHEN 't' THEN 'BOOLEAN' WHEN 'f' THEN 'BOOLEAN' ELSE ${number} END END)`;
  });
}
