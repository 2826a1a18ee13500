import { count } from "../../operations/format";
import { purge } from "../../operations/purge";
import type { Context } from "../context";

export async function run(context: Context, _args: string[], { confirm }: { confirm?: string }): Promise<void> {
  const plan = await context.plan();
  const deleted = await purge(await context.connection(), plan, confirm);
  context.out.result(
    { deleted },
    `Deleted ${count(deleted.length, "table")} in ${plan.vault.settings.database}. The database, its schemas and other people's tables stay.`,
  );
}
