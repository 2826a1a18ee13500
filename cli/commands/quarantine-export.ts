import { names } from "../../compiler/layout";
import type { Vault } from "../../compiler/vault";
import { UsageError } from "../../operations/errors";
import { count } from "../../operations/format";
import { type Filter, Quarantine, type QuarantinedRow } from "../../operations/quarantine/rows";
import { useVault } from "../../operations/session";
import type { Context } from "../context";
import { formatCsv } from "../output/csv";
import { saveFile } from "../output/file";

interface Options extends Filter {
  readonly out?: string;
  readonly format?: "csv" | "jsonl";
}

const ABOUT = ["DV_TARGET", "DV_SOURCE", "DV_REASON", "DV_APPLIED_TIMESTAMP", "DV_LOAD_TIMESTAMP"];

export async function run(context: Context, args: string[], options: Options): Promise<void> {
  if (args.length > 0 && options.out !== undefined) throw new UsageError("Name the file or pass --out, not both.");
  const file = args[0] ?? options.out;
  const vault = await context.vault();
  const quarantine = new Quarantine(vault, options);
  const connection = await context.connection();
  await useVault(connection, vault.settings);
  const rows = await quarantine.rows(connection);
  if (file === undefined && context.out.json) return context.out.result({ total: rows.length, rows }, "");

  const format = options.format ?? (/\.(jsonl?|ndjson)$/i.test(file ?? "") ? "jsonl" : "csv");
  const content = format === "csv" ? asCsv(vault, rows) : rows.map(asJsonLine).join("");
  if (file === undefined) return context.out.verbatim(content);
  saveFile(file, content);
  context.out.result({ total: rows.length, file }, `Wrote ${count(rows.length, "row")} to ${file}.`);
}

function about({ target, source, reason, appliedAt, quarantinedAt }: QuarantinedRow): (string | null)[] {
  return [target, source, reason, appliedAt, quarantinedAt];
}

function asCsv({ sources }: Vault, rows: readonly QuarantinedRow[]): string {
  const kept = new Set(rows.flatMap(({ row }) => Object.keys(row)));
  const present = new Set(rows.map(({ source }) => source));
  const declared = sources.filter(({ name }) => present.has(name)).flatMap(({ columns }) => names(columns));
  const columns = [...new Set([...declared, ...kept])];
  return formatCsv([
    [...ABOUT, ...columns],
    ...rows.map((entry) => [...about(entry), ...columns.map((name) => entry.row[name] ?? null)]),
  ]);
}

function asJsonLine(entry: QuarantinedRow): string {
  const described = Object.fromEntries(about(entry).map((value, index) => [ABOUT[index], value]));
  return `${JSON.stringify({ ...described, ...entry.row })}\n`;
}
