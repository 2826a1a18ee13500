// The record of who was erased. `dv erase` enters a key, the next run's root erases it, and loaders heed it from then on.
import { INTEGER, TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import { bookkeepingTable } from "../bookkeeping";
import type { Context } from "../context";
import { columnSql } from "../editions/reading";
import { inUtilities } from "../names";
import type { TablePlan } from "../plan";
import type { Settings } from "../settings";
import { differByElement } from "../sources/flatten";
import { expression, id, objectId, sql, text, typeName, type Sql } from "../sql";
import type { Hub, Source } from "../vault";
import type { Person } from "./people";

export const ERASURES = "DV_ERASURES";
/** While a run lasts: the landed rows that it is about to read, and that then have to go. */
export const ROWS_TO_ERASE = "DV_ROWS_TO_ERASE";

/** A query for the hash keys of some of a hub's people. */
export type Erased = (hub: Hub) => Sql;

export const erasuresTable = (settings: Settings): Sql => objectId(inUtilities(settings, ERASURES));

export function erasedWhere(settings: Settings, condition: Sql): Erased {
  return (hub) => sql`SELECT HASH_KEY FROM ${erasuresTable(settings)} WHERE HUB = ${text(hub.table)} AND ${condition}`;
}

/** Not those who are only entered: until their stored rows are erased, a row without their values would be a change. */
export const everErased = (settings: Settings): Erased => erasedWhere(settings, sql`ERASED_AT IS NOT NULL`);

export function erasureTables({ settings, hashing }: Context): TablePlan[] {
  const table = bookkeepingTable.bind(undefined, settings);
  return [
    table(
      ERASURES,
      "The people whose personal values were erased, and load as null. Deleting a row lets them load again",
      {
        HUB: VARCHAR,
        HASH_KEY: hashing.type,
        TICKET: VARCHAR,
        USER_ID: VARCHAR,
        REQUESTED_AT: TIMESTAMP_NTZ,
        ERASED_AT: TIMESTAMP_NTZ,
        RUN_ID: VARCHAR,
        EXTENT: VARCHAR,
      },
    ),
    table(ROWS_TO_ERASE, "The landed rows of erased people that the run in flight deletes once it has read them", {
      SOURCE: VARCHAR,
      ROW_HASH: INTEGER,
    }),
  ];
}

/** Holds for her rows among some that have the source's declared columns. */
export function isHers({ hashing }: Context, source: Source, { hub, key }: Person, erased: Erased): Sql {
  // Such a row is several people's, and the model lets none of its own columns be hers.
  if (differByElement(source, key.columns)) return sql`FALSE`;
  const parts = key.columns.map(({ name, type }) => {
    const isDerived = source.derived.some((each) => each.name === name);
    return {
      type,
      sql: isDerived ? sql`CAST(${expression(columnSql(source, name) ?? "NULL")} AS ${typeName(type)})` : id(name),
    };
  });
  return sql`${hashing.hubKey({ parts, collisionCode: key.collisionCode })} IN (${erased(hub)})`;
}
