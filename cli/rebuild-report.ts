import { formatTable } from "../operations/format";
import type { Rebuilt } from "../operations/rebuild/rebuild";

export function formatRebuilt({ tables }: Rebuilt, isOutlook: boolean): string {
  const rows = tables.map(({ table, rows, keptAs }) => [table, rows, keptAs ?? ""]);
  return formatTable(["Table", isOutlook ? "Rows afterwards" : "Rows", "Old rows are kept in"], rows);
}

/** How to get rid of what was kept. */
export function dropAdvice({ tables }: Rebuilt): string {
  const schema = tables.find(({ keptAs }) => keptAs !== null)?.keptAs?.split(".")[0];
  return schema === undefined ? "" : ` The old tables stay until you run DROP SCHEMA ${schema}.`;
}
