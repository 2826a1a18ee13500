/** SQL that moves between an instant, a wall clock and the stored form of each timestamp type. */
import { type DataType, isZoned, TIMESTAMP_TZ } from "../../../syntax/data-types";
import { parameter } from "../parameters";
import { once, text, unlessNull } from "../../../common/duckdb-sql";
import { comparable, storageType, type Typed, type ValueContext } from "../typed";

const UTC = "'UTC'";

export function sessionZone(context: ValueContext): string {
  return text(parameter(context, "TIMEZONE"));
}

export function utcToZone(utc: string, zone: string): string {
  return zone === UTC ? utc : `timezone(${zone}, timezone('UTC', ${utc}))`;
}

export function zoneToUtc(local: string, zone: string): string {
  return zone === UTC ? local : `timezone('UTC', timezone(${zone}, ${local}))`;
}

/** A TIMESTAMP_TZ. It repeats `utc`, which must come from `once`. */
export function withOffset(utc: string, minutes: string): string {
  return unlessNull([utc], `CAST({utc: ${utc}, minutes: ${minutes}} AS ${storageType(TIMESTAMP_TZ)})`);
}

/** An instant as a TIMESTAMP_TZ, with the offset that the zone has then. */
export function inZone(utc: string, zone: string): string {
  return once([utc, zone], (instant, name) =>
    withOffset(instant, name === UTC ? "0" : `date_sub('minute', ${instant}, ${utcToZone(instant, name)})`),
  );
}

/** What a clock shows for the value, as a DuckDB TIMESTAMP. */
export function wallClock({ sql, type }: Typed, context: ValueContext): string {
  switch (type.kind) {
    case "DATE":
      return `CAST(${sql} AS TIMESTAMP)`;
    case "TIME":
      return `(DATE '1970-01-01' + ${sql})`;
    case "TIMESTAMP_LTZ":
      return utcToZone(sql, sessionZone(context));
    case "TIMESTAMP_TZ":
      return once([sql], (value) => `(${comparable({ sql: value, type })} + to_minutes(${offsetField(value)}))`);
    default:
      return sql;
  }
}

/** The value in UTC. One without a zone is taken to be in the session's. */
export function instant(value: Typed, context: ValueContext): string {
  return isZoned(value.type) ? comparable(value) : zoneToUtc(wallClock(value, context), sessionZone(context));
}

export function offsetMinutes({ sql, type }: Typed, context: ValueContext): string {
  if (type.kind === "TIMESTAMP_TZ") return offsetField(sql);
  return type.kind === "TIMESTAMP_LTZ" ? offsetField(inZone(sql, sessionZone(context))) : "0";
}

function offsetField(sql: string): string {
  return `struct_extract(${sql}, 'minutes')`;
}

/** The value of this type that a clock in the session's zone shows. */
export function fromWallClock(local: string, type: DataType, context: ValueContext): string {
  if (!isZoned(type)) return type.kind === "TIMESTAMP_NTZ" ? local : `CAST(${local} AS ${storageType(type)})`;
  return fromInstant(zoneToUtc(local, sessionZone(context)), type, context);
}

export function fromInstant(utc: string, type: DataType, context: ValueContext): string {
  return type.kind === "TIMESTAMP_TZ" ? inZone(utc, sessionZone(context)) : utc;
}

/** Changes what the clock shows, and keeps the type and any offset. `change` also gets the `others`, bound. */
export function adjust(
  value: Typed,
  context: ValueContext,
  change: (local: string, ...others: string[]) => string,
  others: readonly string[] = [],
): Typed {
  const { type } = value;
  if (type.kind !== "TIMESTAMP_TZ") {
    return { sql: fromWallClock(change(wallClock(value, context), ...others), type, context), type };
  }
  const sql = once([value.sql, ...others], (zoned, ...names) => {
    const local = change(wallClock({ sql: zoned, type }, context), ...names);
    return withOffset(`(${local} - to_minutes(${offsetField(zoned)}))`, offsetField(zoned));
  });
  return { sql, type };
}
