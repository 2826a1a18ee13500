import { id, sql } from "../../compiler/sql";
import type { Hub, LoadedTable } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { collisionCodes } from "../vault-parts";
import { ifReadable } from "./check";
import type { Scope } from "../../compiler/audit/scope";

const MOST_CODES = 50;

/** The collision codes that a hub's keys may have been hashed with. */
export type Codes = (hub: Hub) => readonly string[];

/** For these hubs, and the hubs of these links: the model's codes, and those that are stored. */
export async function readCodes(connection: Connection, scope: Scope, tables: readonly LoadedTable[]): Promise<Codes> {
  const codes = new Map<Hub, string[]>();
  for (const hub of new Set(tables.flatMap(hubsOf))) {
    codes.set(hub, [...new Set([...collisionCodes(scope.vault, hub), ...(await storedCodes(connection, scope, hub))])]);
  }
  return (hub) => codes.get(hub) ?? [];
}

function hubsOf(table: LoadedTable): Hub[] {
  if (table.type === "hub") return [table];
  return table.type === "link" ? table.roles.map(({ hub }) => hub) : [];
}

async function storedCodes(connection: Connection, scope: Scope, hub: Hub): Promise<string[]> {
  const column = hub.audit.collisionCode;
  if (column === undefined) return [];
  const query = sql`SELECT DISTINCT ${id(column)} FROM ${scope.table(hub)} ORDER BY 1 LIMIT ${MOST_CODES}`;
  const stored = await ifReadable(connection.execute(String(query)));
  return stored?.rows.flatMap(([code]) => code ?? []) ?? [];
}
