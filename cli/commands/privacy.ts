import type { Plan } from "../../compiler/plan";
import { messageOf } from "../../operations/errors";
import { formatTable } from "../../operations/format";
import { withRetained } from "../../operations/privacy/deployed";
import { reportPersonalData } from "../../operations/privacy/report";
import { withTables } from "../../operations/stack/deployed-model";
import type { Context } from "../context";

export async function run(context: Context): Promise<void> {
  const columns = reportPersonalData(await withRetired(context, withTables(await context.plan())));
  context.out.result({ columns }, () => {
    if (columns.length === 0) return "The model has no personal column. Declare one as {type: varchar, personal: HUB}.";
    const rows = columns.map(({ object, column, personal, protection, clear, masked, retired }) => [
      object,
      retired ? `${column} (retired)` : column,
      personal.join(", "),
      protection,
      clear.join(", "),
      masked.join(", "),
    ]);
    const table = formatTable(["Object", "Column", "Of", "Protection", "Reads it", "Reads a mask"], rows);
    return `${table}\n\nThe deploying role, and every role that inherits from it, reads them all.`;
  });
}

/** Only the account knows what has left the model. */
async function withRetired(context: Context, plan: Plan): Promise<Plan> {
  try {
    return (await context.hasAccount()) ? await withRetained(await context.connection(), plan) : plan;
  } catch (error) {
    context.out.warn(
      `Columns that have left the model are not listed, since the account cannot be read: ${messageOf(error)}`,
    );
    return plan;
  }
}
