import type { Codes } from "../../compiler/audit/scope";
import { inVault } from "../../compiler/names";
import { id, objectId, sql } from "../../compiler/sql";
import type { Hub, LoadedTable, Vault } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { collisionCodes } from "../vault-parts";
import { ifReadable } from "./check";

const MOST_CODES = 50;

/** For these hubs, and the hubs of these links: the model's codes, and those that are stored. */
export async function readCodes(connection: Connection, vault: Vault, tables: readonly LoadedTable[]): Promise<Codes> {
  const codes = new Map<Hub, string[]>();
  for (const hub of new Set(tables.flatMap((table) => ("feeds" in table ? table.kind.hubs(table) : [])))) {
    codes.set(hub, [...new Set([...collisionCodes(vault, hub), ...(await storedCodes(connection, vault, hub))])]);
  }
  return (hub) => codes.get(hub) ?? [];
}

async function storedCodes(connection: Connection, { settings }: Vault, hub: Hub): Promise<string[]> {
  const column = hub.audit.collisionCode;
  if (column === undefined) return [];
  const query = sql`SELECT DISTINCT ${id(column)} FROM ${objectId(inVault(settings, hub.table))} ORDER BY 1 LIMIT ${MOST_CODES}`;
  const stored = await ifReadable(connection.execute(String(query)));
  return stored?.rows.flatMap(([code]) => code ?? []) ?? [];
}
