// The rows of undone runs cannot be taken out of somebody else's table. So loaders pass them over, until that table
// shows that their delivery has been corrected.

import { formatDataType, INTEGER, VARCHAR } from "../../../syntax/data-types";
import { bookkeepingTable } from "../../bookkeeping";
import type { Finding } from "../../deployment/findings";
import type { Live } from "../../deployment/live";
import { keyOf, objectKey } from "../../deployment/manifest";
import { widest } from "../../editions/user-sql";
import { inUtilities } from "../../names";
import type { TablePlan } from "../../plan";
import type { Settings } from "../../settings";
import { id, lines, list, objectId, sql, text, typeName, type Sql } from "../../sql";
import type { Column, ObjectName, Source, Vault } from "../../vault";

export const UNDONE_ROWS = "DV_UNDONE_ROWS";

export const undoneRows = (settings: Settings): Sql => objectId(inUtilities(settings, UNDONE_ROWS));

/** A table that is updated in place says what is true now, and its streams have moved past the rows. */
const foreignTable = ({ origin, updatedInPlace }: Source): ObjectName | undefined =>
  origin.kind === "table" && !origin.owned && !updatedInPlace ? origin.table : undefined;

const foreignSources = ({ settings, sources }: Vault): Source[] =>
  settings.readOnly ? [] : sources.filter(foreignTable);

export function undoneRowsTables(vault: Vault): TablePlan[] {
  if (foreignSources(vault).length === 0) return [];
  const comment = "The rows of other people's tables that dv undo has taken out. Deleting one lets it load again";
  return [
    bookkeepingTable(vault.settings, UNDONE_ROWS, comment, {
      SOURCE: VARCHAR,
      REBUILD: INTEGER,
      ROW_HASH: INTEGER,
      COPIES: INTEGER,
    }),
  ];
}

/** Over a row of the source's table, or of its staging view. */
function shortHash({ columns }: Source): Sql {
  return sql`HASH(${list(columns.map(({ name, type }) => sql`${id(name)}::${typeName(type)}`))})`;
}

/** Holds for the staged rows that a loader may read. Undefined where all are such. */
export function isNotWithheld(settings: Settings, source: Source): Sql | undefined {
  const withheld = sql`SELECT ROW_HASH FROM ${undoneRows(settings)} WHERE SOURCE = ${text(source.name)}`;
  return foreignTable(source) && sql`${shortHash(source)} NOT IN (${withheld})`;
}

/** `isUndone` is a condition on the source's table. */
export function withhold(settings: Settings, source: Source, table: ObjectName, rebuild: number, isUndone: Sql): Sql {
  return sql`
    INSERT INTO ${undoneRows(settings)} (SOURCE, REBUILD, ROW_HASH, COPIES)
    SELECT ${text(source.name)}, ${rebuild}, row_hash, COUNT(*)
    FROM (SELECT ${shortHash(source)} AS row_hash FROM ${objectId(table)} WHERE ${isUndone})
    GROUP BY row_hash`;
}

/** For the root. Snowflake knows the row count without reading the table. */
export function releaseCorrected(vault: Vault): Sql | undefined {
  const table = undoneRows(vault.settings);
  const releases = foreignSources(vault).flatMap((source) => {
    const from = foreignTable(source);
    if (!from) return [];
    const ofSource = sql`SOURCE = ${text(source.name)}`;
    const isOneExtract = source.extract === "full" && !source.appliedAt && !source.extractedAt;
    const counted = sql`(SELECT ${shortHash(source)} AS row_hash, COUNT(*) AS copies FROM ${objectId(from)} GROUP BY 1)`;
    const hasGrown =
      isOneExtract &&
      sql` OR (SELECT COUNT(*) FROM ${objectId(from)}) > (SELECT SUM(COPIES) FROM ${table} WHERE ${ofSource})`;
    return sql`
      DELETE FROM ${table} u USING (
        SELECT u.REBUILD, u.ROW_HASH
        FROM ${table} u LEFT JOIN ${counted} n ON n.row_hash = u.ROW_HASH
        WHERE u.${ofSource}
        QUALIFY n.copies > u.COPIES OR MAX(u.COPIES - COALESCE(n.copies, 0)) OVER (PARTITION BY u.REBUILD) > 0${hasGrown}
      ) free
      WHERE u.${ofSource} AND u.REBUILD = free.REBUILD AND u.ROW_HASH = free.ROW_HASH;`;
  });
  if (releases.length === 0) return undefined;
  return sql`
    IF ((SELECT COUNT(*) FROM ${table}) > 0) THEN
      -- An undone row loads if it has come again, and its whole delivery does once a row of that has changed or gone.
      ${lines(releases)}
    END IF;`;
}

/** The rows are known by a hash of the source's columns, so other columns set them free. */
export function warnOfRelease(vault: Vault, live: Live): Finding[] {
  const table = live.tables.get(objectKey(keyOf("table", { name: inUtilities(vault.settings, UNDONE_ROWS) })));
  const typesOf = (columns: readonly Column[]): string =>
    columns.map(({ type }) => formatDataType(widest(type))).join();
  return (table?.loaded ? foreignSources(vault) : []).flatMap(({ name, renamedFrom, label, columns }) => {
    const known = (live.manifest.sources.get(name) ?? live.manifest.sources.get(renamedFrom ?? ""))?.facts.columns;
    if (!known || typesOf(known) === typesOf(columns)) return [];
    const reason = `Its columns change, so any of its rows that ${UNDONE_ROWS} holds back will load again. Have them corrected first.`;
    return { action: "update", object: `sources.${label}`, reason, severity: "warning" };
  });
}
