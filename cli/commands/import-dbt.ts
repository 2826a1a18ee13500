import { count, indent } from "../../operations/format";
import { escapeControls } from "../../operations/format/text";
import { importDbt } from "../../operations/import";
import type { Context } from "../context";

export async function run(
  context: Context,
  [folder = "."]: string[],
  { live, database, schema }: { live?: boolean; database?: string; schema?: string },
): Promise<void> {
  const { model: file = "vault.yaml", vars } = context.flags;
  const connection = live ? await context.connection() : undefined;
  const result = await importDbt(folder, { file, database, schema, vars, connection });
  const { imported, skipped, guesses, notes } = result;
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [title, indent(lines.join("\n"))] : [];
  const done = new Set(imported.map(({ model }) => model)).size;
  const lines = [
    ...section(
      "Not imported:",
      skipped.map(({ model, reason }) => `${model}: ${reason}`),
    ),
    ...section(
      "Not as in dbt:",
      notes.map(({ model, note }) => `${model}: ${note}`),
    ),
    `Wrote ${file}, with ${done} of ${count(done + skipped.length, "vault model")} and ${count(guesses.length, "guess", "guesses")}, each marked GUESS.`,
    "Next: dv check, then dv adopt --dry-run.",
  ];
  context.out.result(result, escapeControls(lines.join("\n")));
}
