import type { Call, FrameBound, Ordering, Window } from "../../syntax/ast";
import { INTEGER } from "../../syntax/data-types";
import { wordSet } from "../../syntax/keywords";
import { datePartIndex } from "../../syntax/references";
import * as values from "../values";
import type { SortKey, Typed } from "../values";
import { compilationError } from "./errors";
import { expandStar } from "./names";
import { GROUPING, isAggregate, isRandom, nameOf } from "./predicates";
import { beforeGrouping, bind, type Context, type Scope, wholeConstant } from "./scope";

const SEQUENCES = wordSet("SEQ1 SEQ2 SEQ4 SEQ8");
const CLOCKS = wordSet(
  "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP SYSDATE SYSTIMESTAMP GETDATE",
);
const FILTERS = wordSet("WHERE HAVING QUALIFY");
const TAKES_A_STAR = wordSet(
  "COUNT HASH HASH_AGG ARRAY_CONSTRUCT ARRAY_CONSTRUCT_COMPACT OBJECT_CONSTRUCT OBJECT_CONSTRUCT_KEEP_NULL",
);

export function bindCall(call: Call, scope: Scope): Typed {
  const name = nameOf(call);
  const { features, environment } = scope.context;
  if (call.named) throw compilationError(`Function ${name} takes no named arguments.`);
  if (call.over) return bindWindowCall(call, call.over, scope);
  if (isAggregate(call)) return bindAggregate(call, scope);

  if (CLOCKS.has(name) && !FILTERS.has(scope.clause)) features.add("the current time outside a filter");
  if (SEQUENCES.has(name) || isRandom(call)) features.add("random or sequence functions");
  if (SEQUENCES.has(name)) return bindSequence(scope);
  const args = bindArguments(call, scope);
  return environment.sessionFunction(call.name, args) ?? apply(call, args, scope);
}

function apply(call: Call, args: readonly Typed[], scope: Scope, over?: values.Window): Typed {
  return values.callFunction(nameOf(call), args, scope.context.values, {
    distinct: call.distinct || undefined,
    ignoreNulls: call.nulls && call.nulls === "IGNORE",
    withinGroup: call.withinGroup && bindOrderings(call.withinGroup, scope),
    over,
  });
}

function bindArguments(call: Call, scope: Scope): Typed[] {
  const name = nameOf(call);
  const datePart = datePartIndex(call);
  return call.args.flatMap((argument, index) => {
    if (index === datePart && argument.kind === "column") {
      return values.textLiteral(argument.name);
    }
    if (argument.kind !== "star" || !TAKES_A_STAR.has(name)) return bind(argument, scope);
    const isBare = argument.table.length + argument.exclude.length === 0 && argument.ilike === undefined;
    if (name === "COUNT" && isBare && !call.distinct) return [];
    return expandStar(argument, scope).flatMap((item) => {
      const value = bind(item.expression, scope);
      return name.startsWith("OBJECT") ? [values.textLiteral(item.name), value] : value;
    });
  });
}

function bindSequence(scope: Scope): Typed {
  const { sequence } = scope.columns;
  if (sequence && !scope.groups) return { sql: sequence, type: INTEGER };
  // As the sort key of a window, a sequence only says that any order will do.
  if (scope.clause === "OVER") return { sql: "0", type: INTEGER };
  if (!scope.allowsWindows) throw compilationError(`In ${scope.clause}, a sequence function needs a GENERATOR.`);
  return { sql: "(row_number() OVER () - 1)", type: INTEGER };
}

function bindAggregate(call: Call, scope: Scope): Typed {
  const name = nameOf(call);
  const { groups } = scope;
  if (!groups) throw compilationError(`Invalid aggregate function in ${scope.clause} [${name}]`, "002035", "42601");
  const inner = beforeGrouping(scope, "another aggregate function");
  const args = bindArguments(call, inner);
  if (name === "COUNT" && call.args.length === 0)
    throw compilationError("not enough arguments for function [COUNT()]", "000938");
  return groups.aggregate(GROUPING.has(name) ? groups.grouping(args) : apply(call, args, inner));
}

function bindWindowCall(call: Call, window: Window, scope: Scope): Typed {
  if (!scope.allowsWindows) {
    const place =
      scope.clause === "OVER"
        ? "may not be nested inside another window function"
        : "appears outside of SELECT, QUALIFY, and ORDER BY clauses";
    throw compilationError(`Window function [${nameOf(call)}] ${place}.`, "002036", "42601");
  }
  scope.context.features.add("window functions");
  const inner: Scope = { ...scope, clause: "OVER", allowsWindows: false };
  return apply(call, bindArguments(call, inner), inner, {
    partitionBy: window.partitionBy.map((key) => bind(key, inner)),
    orderBy: bindOrderings(window.orderBy, inner),
    frame: bindFrame(window, inner),
  });
}

function bindFrame({ frame, orderBy }: Window, scope: Scope): string | undefined {
  if (!frame) return undefined;
  const { unit, from, to } = frame;
  if (orderBy.length === 0) throw compilationError("Window frame requires an ORDER BY clause.");
  const sides = ["PRECEDING", "CURRENT ROW", "FOLLOWING"];
  const endless = (bound: FrameBound, side: string): boolean => bound.side === side && !bound.distance;
  if (sides.indexOf(from.side) > sides.indexOf(to.side) || endless(from, "FOLLOWING") || endless(to, "PRECEDING")) {
    throw compilationError("Invalid window frame: it ends before it starts.");
  }
  const write = ({ side, distance }: FrameBound): string => {
    if (side === "CURRENT ROW") return side;
    if (!distance) return `UNBOUNDED ${side}`;
    if (unit === "RANGE" && distance.kind === "interval" && /^\d+ [a-z]+$/i.test(distance.text)) {
      return `INTERVAL '${distance.text}' ${side}`;
    }
    return `${wholeConstant(bind(distance, scope), "A window frame's distance")} ${side}`;
  };
  return `${unit} BETWEEN ${write(from)} AND ${write(to)}`;
}

function bindOrderings(orderings: readonly Ordering[], scope: Scope): SortKey[] {
  return orderings.map((ordering) => sortKey(bind(ordering.expression, scope), ordering, scope.context));
}

export function sortKey(value: Typed, { descending, nulls }: Ordering, context: Context): SortKey {
  const nullsAreLeast = context.values.parameters.get("DEFAULT_NULL_ORDERING")?.toUpperCase() === "FIRST";
  return { value, descending, nullsFirst: nulls ? nulls === "FIRST" : descending !== nullsAreLeast };
}
