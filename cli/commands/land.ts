import { count } from "../../operations/format";
import { type LandOptions, landSource } from "../../operations/land";
import type { Context } from "../context";

export async function run(
  context: Context,
  [source = "", file = ""]: string[],
  flags: Omit<LandOptions, "source" | "file" | "reporter">,
): Promise<void> {
  const { out } = context;
  const options = { ...flags, source, file, reporter: out };
  const { rows, table } = await landSource(await context.connection(), { vault: await context.vault() }, options);
  out.result({ rows }, `Landed ${count(rows, "row")} in ${table}${flags.replace ? ", in place of what it held" : ""}.`);
}
