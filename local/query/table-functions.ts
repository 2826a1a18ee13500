import type { Call, FunctionSource } from "../../syntax/ast";
import type { ResultColumn } from "../../syntax/connection";
import { BOOLEAN, INTEGER } from "../../syntax/data-types";
import { coerce, flatten, splitToTable, type Typed } from "../values";
import { aliased, type BoundSource } from "./bound-source";
import { Columns, freshName, outputColumns } from "./columns";
import type { Argument, Relation } from "./environment";
import { compilationError } from "./errors";
import { bind, type Context, type Scope, scopeOf } from "./scope";

export function bindTableFunction({ call, alias }: FunctionSource, scope: Scope): BoundSource {
  const { context } = scope;
  const name = call.name.join(".");
  context.features.add("table functions");
  if (name === "GENERATOR") return bindGenerator(call, context);
  const args = bindArguments(call, scope);
  const builtIn = name === "FLATTEN" ? bindFlatten : name === "SPLIT_TO_TABLE" ? bindSplit : undefined;
  const relation = builtIn ? asRelation(builtIn(args, context)) : context.environment.tableFunction(call.name, args);
  return aliased({ ...relation, path: call.name.slice(-1) }, alias);
}

function bindArguments(call: Call, scope: Scope): Argument[] {
  return [
    ...call.args.map((node) => ({ value: bind(node, scope) })),
    ...(call.named ?? []).map(({ name, value }) => ({ name, value: bind(value, scope) })),
  ];
}

interface Rows {
  readonly sql: string;
  readonly columns: readonly ResultColumn[];
}

function asRelation(rows: Rows): Relation {
  const columns = outputColumns(rows.columns);
  const names = columns.map(({ physical }) => physical).join(", ");
  return { sql: `(SELECT * FROM (${rows.sql}) AS ${freshName("r")}(${names}))`, columns };
}

/** Gives each argument to its parameter, by its name or else by its place. */
export function byParameter(
  name: string,
  parameters: readonly string[],
  args: readonly Argument[],
): Map<string, Typed> {
  const given = new Map<string, Typed>();
  args.forEach((argument, index) => {
    const parameter = argument.name ?? parameters[index] ?? String(index + 1);
    if (!parameters.includes(parameter) || given.has(parameter)) {
      throw compilationError(`invalid argument for function [${name}] unexpected argument [${parameter}]`);
    }
    given.set(parameter, argument.value);
  });
  return given;
}

/** The arguments in the order of the parameters, of which the first must be given. */
function inOrder(
  name: string,
  parameters: readonly string[],
  args: readonly Argument[],
): [Typed, ...(Typed | undefined)[]] {
  const given = byParameter(name, parameters, args);
  const [first, ...rest] = parameters.map((parameter) => given.get(parameter));
  if (!first) throw compilationError(`missing required argument [${parameters[0]}] for function [${name}]`);
  return [first, ...rest];
}

function bindGenerator(call: Call, context: Context): BoundSource {
  const [count] = inOrder(
    "GENERATOR",
    ["ROWCOUNT"],
    bindArguments(call, scopeOf({ ...context, outer: undefined }, "GENERATOR")),
  );
  const alias = freshName("r");
  return {
    sql: `range(CAST(${coerce(count, INTEGER, context.values).sql} AS BIGINT)) AS ${alias}(c1)`,
    columns: Columns.of([], [], `${alias}.c1`),
  };
}

function bindFlatten(args: readonly Argument[], { values }: Context): Rows {
  const [input, path, outer, recursive, mode] = inOrder(
    "FLATTEN",
    ["INPUT", "PATH", "OUTER", "RECURSIVE", "MODE"],
    args,
  );
  const text = (value: Typed | undefined): string | undefined => {
    if (value && typeof value.constant !== "string")
      throw compilationError("The options of FLATTEN must be constants.");
    return value?.constant ?? undefined;
  };
  const flag = (value: Typed | undefined): boolean => text(value && coerce(value, BOOLEAN, values)) === "true";
  return flatten(input, { path: text(path), outer: flag(outer), recursive: flag(recursive), mode: text(mode) });
}

function bindSplit(args: readonly Argument[], { values }: Context): Rows {
  const [text, delimiter] = inOrder("SPLIT_TO_TABLE", ["STRING", "DELIMITER"], args);
  if (!delimiter) throw compilationError("missing required argument [DELIMITER] for function [SPLIT_TO_TABLE]");
  return splitToTable(text, delimiter, values);
}
