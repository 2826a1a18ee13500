import { formatTable } from "../../operations/format";
import { reportPersonalData } from "../../operations/privacy/report";
import { withTables } from "../../operations/stack/deployed-model";
import type { Context } from "../context";

export async function run(context: Context): Promise<void> {
  const columns = reportPersonalData(withTables(await context.plan()));
  context.out.result({ columns }, () => {
    if (columns.length === 0) return "The model has no personal column. Declare one as {type: varchar, personal: HUB}.";
    const rows = columns.map(({ object, column, personal, protection, clear, masked }) => [
      object,
      column,
      personal.join(", "),
      protection,
      clear.join(", "),
      masked.join(", "),
    ]);
    const table = formatTable(["Object", "Column", "Of", "Protection", "Reads it", "Reads a mask"], rows);
    return `${table}\n\nThe deploying role, and every role that inherits from it, reads them all.`;
  });
}
