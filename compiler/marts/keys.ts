// A dimension's key is text, which every reporting tool can join: the hub's hash key in hex, and for type 2 the
// version's start after it. So it needs no sequence, is the same after a rebuild, and says whose version it is.
import { DATE } from "../../syntax/data-types";
import type { Context } from "../context";
import { sql, text, type Sql } from "../sql";
import type { Column } from "../vault";

export const DATE_KEY: Column = { name: "DATE_KEY", type: DATE };
export const UNKNOWN_DATE = sql`'1900-01-01'::DATE`;

function digits({ hashing: { type } }: Context): number {
  if (!("length" in type)) throw new Error("A hash has a length.");
  return type.kind === "BINARY" ? 2 * type.length : type.length;
}

export const unknownMember = (context: Context): Sql => text("0".repeat(digits(context)));

export const memberKey = ({ hashing }: Context, hashKey: Sql): Sql => hashing.hex(hashKey);

export function versionKey(context: Context, hashKey: Sql, validFrom: Sql): Sql {
  return sql`${memberKey(context, hashKey)} || '-' || TO_VARCHAR(${validFrom}, 'YYYYMMDDHH24MISSFF9')`;
}

/** The `memberKey` in a key of either type. */
export const memberOf = (context: Context, key: Sql): Sql => sql`LEFT(${key}, ${digits(context)})`;
