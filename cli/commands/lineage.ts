import {
  columnId,
  type Dataset,
  type Direction,
  findColumns,
  type LineageColumn,
  lineageJson,
  lineageOf,
  openLineageEvents,
  origins,
  trace,
  traceJson,
  type TraceJson,
} from "../../compiler/lineage";
import { nearest } from "../../compiler/model/problems";
import type { Context } from "../context";
import { withTables } from "../../operations/stack/deployed-model";
import { OperationError, UsageError } from "../../operations/errors";
import { formatJson, formatTable, indent, oneLine } from "../../operations/format";

interface Options {
  readonly format?: "text" | "json" | "openlineage";
  readonly namespace?: string;
}

const PRODUCER = "pkg:npm/pulumi-data-vault";

export async function run(context: Context, [name]: string[], { format, namespace }: Options): Promise<void> {
  if (namespace !== undefined && format !== "openlineage")
    throw new UsageError("--namespace goes with --format openlineage.");
  const datasets = lineageOf(withTables(await context.plan()));
  const start = name === undefined ? undefined : requireColumns(datasets, name);
  if (format === "openlineage") {
    const options = {
      namespace: namespace ?? (await namespaceOf(context)),
      producer: PRODUCER,
      eventTime: new Date().toISOString(),
    };
    return context.out.verbatim(`${formatJson(openLineageEvents(start ? touchedBy(start) : datasets, options))}\n`);
  }
  const data = start ? traceJson(datasets, start) : lineageJson(datasets);
  if (format === "json") return context.out.verbatim(`${formatJson(data)}\n`);
  context.out.result(data, () => (start ? describeTrace(start, data.influences) : describeAll(datasets)));
}

function requireColumns(datasets: readonly Dataset[], name: string): LineageColumn[] {
  const found = findColumns(datasets, name);
  if (found.length > 0) return found;
  const known = datasets.flatMap(({ name, owner, columns }) => [
    name,
    ...columns.flatMap((column) => [columnId(column), `${owner.name}.${column.name}`, column.name]),
  ]);
  const near = nearest(name.toUpperCase(), [...new Set(known)]);
  const fix =
    near === undefined
      ? "Write TABLE.COLUMN or SOURCE.COLUMN; dv lineage alone lists them."
      : `Did you mean "${near}"?`;
  throw new OperationError(`No column, table or source is named "${name}". ${fix}`);
}

function touchedBy(start: readonly LineageColumn[]): Dataset[] {
  const edges = [...trace(start, "inputs"), ...trace(start, "outputs")];
  return [...new Set(edges.map(({ to }) => to.dataset))];
}

async function namespaceOf(context: Context): Promise<string> {
  const { target } = await context.stack();
  if (target.kind === "local") return "snowflake://local";
  const { organizationName, accountName } = await target.signIn();
  if (organizationName && accountName) return `snowflake://${organizationName}-${accountName}`;
  throw new UsageError("The stack's config names no account. Pass --namespace snowflake://ORGANIZATION-ACCOUNT.");
}

function describeAll(datasets: readonly Dataset[]): string {
  const stored = datasets
    .filter(({ kind }) => kind !== "view" && kind !== "function")
    .flatMap(({ columns }) => columns);
  const rows = stored
    .filter(({ inputs }) => inputs.length > 0)
    .map((column) => [columnId(column) + personalMark(column), origins([column]).map(columnId).join(", ")]);
  return formatTable(["Column", "Sources"], rows);
}

function describeTrace(start: readonly LineageColumn[], influences: TraceJson["influences"]): string {
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [heading, indent(lines.join("\n"))] : [];
  const columns = start.map((column) => {
    const sections = [...section("comes from", tree(column, "inputs")), ...section("feeds", tree(column, "outputs"))];
    return `${label(column)}\n${indent(sections.join("\n") || "comes from no other column, and feeds none")}`;
  });
  const deciding = influences.map(({ from, table, via }) =>
    oneLine(`${from.table}.${from.column} -> ${table}  (${via})`),
  );
  return [...columns, section("Columns that decide which rows there are", deciding).join("\n")].join("\n\n").trimEnd();
}

const personalMark = ({ personal }: LineageColumn): string => (personal ? " [personal]" : "");

function label(column: LineageColumn): string {
  const name = columnId(column) + personalMark(column);
  return oneLine(column.expression === undefined ? name : `${name} = ${column.expression.trim()}`);
}

/** Each column is unfolded once, so that paths that meet again do not multiply. */
function tree(column: LineageColumn, direction: Direction, unfolded = new Set([column])): string[] {
  return column[direction].flatMap(({ column: next, via }, index, all) => {
    const repeats = unfolded.has(next) && next[direction].length > 0;
    const notes = [via !== "copy" && via, repeats && "see above"].filter(Boolean).join(", ");
    const [branch, margin] = index === all.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    const below = repeats ? [] : tree(next, direction, unfolded.add(next));
    return [`${branch}${label(next)}${notes && `  (${notes})`}`, ...below.map((line) => margin + line)];
  });
}
