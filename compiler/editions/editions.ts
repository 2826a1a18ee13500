// A row keeps the meaning that it arrived under. An edit closes an edition of the source: the deployment notes the hash
// of each row that is there, and from then on loaders read those rows as they did before.
import { valueText } from "../hashing/value-text";
import { inUtilities } from "../names";
import type { Settings } from "../settings";
import { id, list, objectId, sql, text, typeName, type Sql } from "../sql";
import type { Column, Source } from "../vault";
import type { Reading } from "./reading";

export const EARLIER_ROWS = "DV_EARLIER_ROWS";

export interface Edition {
  readonly number: number;
  /** What tells its rows from others. */
  readonly columns: readonly Column[];
}

export interface EarlierReading {
  /** It holds for this edition, and for those before it that have no reading of their own. */
  readonly through: number;
  /** A part that it lacks is read as it is today. */
  readonly reading: Reading;
}

export interface SourceEditions {
  /** The closed ones, oldest first. */
  readonly editions: readonly Edition[];
  /** By the name of a table that the source feeds, oldest first. */
  readonly earlier: Readonly<Record<string, readonly EarlierReading[]>>;
}

/** By source name. The manifest knows them; a model alone does not. */
export type Editions = ReadonlyMap<string, SourceEditions>;

export const NEVER_EDITED: SourceEditions = { editions: [], earlier: {} };

export const earlierRowsTable = (place: Pick<Settings, "database" | "schemas">): Sql =>
  objectId(inUtilities(place, EARLIER_ROWS));

/** Over a row of the source's table. It holds no column's name, so it outlasts a rename. */
export function rowHash({ origin }: Source, { columns }: Edition): Sql {
  const isTyped = origin.kind === "table" && origin.owned;
  const values = columns.map(({ name, type }) =>
    valueText({ sql: isTyped ? id(name) : sql`CAST(${id(name)} AS ${typeName(type)})`, type }),
  );
  return sql`SHA1(TO_JSON(ARRAY_CONSTRUCT(${list(values)})))`;
}

export function isOfEdition(settings: Settings, source: Source, { number }: Edition, hash: Sql): Sql {
  return sql`
    ${hash} IN (
      SELECT ROW_HASH FROM ${earlierRowsTable(settings)} WHERE SOURCE = ${text(source.name)} AND EDITION = ${number})`;
}

/** The editions that a table reads in an earlier way, by that way. */
export function earlierReadings(
  { editions, earlier }: SourceEditions,
  table: string,
): { reading: Reading; editions: Edition[] }[] {
  const readings = (Object.hasOwn(earlier, table) && earlier[table]) || [];
  return readings.map(({ through, reading }, index) => ({
    reading,
    editions: editions.filter(({ number }) => number <= through && number > (readings[index - 1]?.through ?? 0)),
  }));
}
