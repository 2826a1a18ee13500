import type { Table } from "../objects";
import type { LocalSession } from "../session";
import { rowsOf } from "../storage";

const TABLES_PER_QUERY = 100;

/** By table id. */
export async function countRows(session: LocalSession, tables: readonly Table[]): Promise<Map<number, number>> {
  const counts = new Map<number, number>();
  for (let start = 0; start < tables.length; start += TABLES_PER_QUERY) {
    const selects = tables
      .slice(start, start + TABLES_PER_QUERY)
      .map((table) => `SELECT ${table.id}, count(*) FROM ${rowsOf(table)}`);
    const { rows } = await session.channel.run(selects.join(" UNION ALL "));
    for (const [id, count] of rows) counts.set(Number(id), Number(count));
  }
  return counts;
}
