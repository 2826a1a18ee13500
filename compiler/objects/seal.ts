// The provider ignores a change of letter case or spacing in SQL, even inside a literal. So each body opens with a
// comment that holds its digest. The comment also tells our objects from other people's.
import { createHash } from "node:crypto";
import type { Fields } from "../deployment/probes";
import { sql, text, type Sql } from "../sql";
import { NAMED, type Named } from "./listings";

export const SEAL = "-- pulumi-data-vault ";
export const MANAGED = "Managed by pulumi-data-vault";

/** The provider appends this comment to every statement that it sends. */
const TRACKING = "--terraform_provider_usage_tracking";
const DIGEST_LENGTH = 12;

export function digest(content: string): string {
  return createHash("sha1").update(content).digest("hex").slice(0, DIGEST_LENGTH);
}

/** A new `repair` number changes the text, which makes the provider write a body that was edited by hand. */
export function seal(body: string, repair: number | string = 0): string {
  return `${SEAL}${digest(`${repair}:${body}`)}\n${body}`;
}

/** The digest of what follows the seal, which is the same whatever DDL stands before it. */
export function sealedDigest(statement: string): string {
  const body = statement.split(SEAL)[1]?.split(TRACKING)[0] ?? "";
  return digest(body.replace(/[ \n;]+$/, ""));
}

/** `sealedDigest` in SQL, so that a preview need not fetch every definition. */
export function sealedDigestSql(statement: Sql): Sql {
  const body = sql`SPLIT_PART(SPLIT_PART(${statement}, ${text(SEAL)}, 2), ${text(TRACKING)}, 1)`;
  return sql`LEFT(SHA1(RTRIM(${body}, ' \n;')), ${DIGEST_LENGTH})`;
}

export interface SealedRow extends Named {
  digest: string;
  /** Left out where the role may not read the definition. */
  sealed?: boolean;
}

export const sealedIn = (column: Sql): Fields<SealedRow> => ({
  ...NAMED,
  digest: sealedDigestSql(column),
  sealed: sql`CONTAINS(${column}, ${text(SEAL)})`,
});

export const isManaged = ({ comment }: { comment?: string }): boolean => comment?.startsWith(MANAGED) ?? false;

/** The block inside `EXECUTE IMMEDIATE $$…$$`, without its last semicolon. Any other statement stays as it is. */
export function unwrapped(statement: string): string {
  const opening = "EXECUTE IMMEDIATE $$";
  if (!statement.startsWith(opening) || !statement.endsWith("$$")) return statement;
  return statement.slice(opening.length, -2).trim().replace(/;$/, "");
}
