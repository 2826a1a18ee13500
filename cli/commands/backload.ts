import { backload, type BackloadOptions } from "../../operations/backload";
import { UsageError } from "../../operations/errors";
import type { Context } from "../context";
import { fileFlagsIn } from "../file-flags";
import { printRun } from "../run-summary";

export async function run(context: Context, [source = "", file]: string[], options: BackloadOptions): Promise<number> {
  if ((file === undefined) === (options.table === undefined)) throw new UsageError("Give either a file or --table.");
  const [forFiles] = file === undefined ? fileFlagsIn(options) : [];
  if (forFiles)
    throw new UsageError(`${forFiles} is for a file, and not for --table. Backload a view that does the same.`);
  if (options.recordSource.trim() === "") throw new UsageError("--record-source must not be empty.");
  const plan = await context.plan();
  return printRun(context.out, await backload(await context.connection(), plan, { ...options, source, file }, context));
}
