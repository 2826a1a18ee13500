// Clauses and names that several types share.
import { quoteName } from "../../syntax/quoting";
import type { Plan } from "../plan";
import { objectId, raw, sql, text, type Sql } from "../sql";
import type { ObjectName } from "../vault";

/** What becomes of an object of the same name. */
export type Existing = "replace" | "keep";

export function creating(kind: Sql, name: ObjectName, existing: Existing): Sql {
  return existing === "keep"
    ? sql`CREATE ${kind} IF NOT EXISTS ${objectId(name)}`
    : sql`CREATE OR REPLACE ${kind} ${objectId(name)}`;
}

export const commentClause = (comment: string | undefined): Sql | false =>
  comment !== undefined && sql`COMMENT = ${text(comment)}`;

export function inSchema({ vault: { settings } }: Plan, purpose: "vault" | "utilities"): Sql {
  return sql`IN SCHEMA ${raw(quoteName(settings.database, settings.schemas[purpose]))}`;
}

export const partsOf = ({ database, schema, name }: ObjectName): string[] => [database, schema, name];

/** Snowflake quotes only those parts of a name that need it. */
export function lastName(qualified: string): string {
  return unquoted(qualified.replace(/^(?:(?:"(?:[^"]|"")*"|[^."]+)\.){0,2}/, ""));
}

export const unquoted = (name: string): string =>
  name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name;
