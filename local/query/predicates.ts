// What an expression is, as far as its syntax tells.
import type { Call, Expression } from "../../syntax/ast";
import { wordSet } from "../../syntax/keywords";
import { walk } from "../../syntax/references";
import { functionKind } from "../values";
import { displayName } from "./errors";
import type { Bindable } from "./scope";

const RANDOM = wordSet("RANDOM UUID_STRING");
export const GROUPING = wordSet("GROUPING GROUPING_ID");

export const nameOf = ({ name }: Call): string => (name.length === 1 && name[0]) || displayName(name);

export function isAggregate(node: Expression): boolean {
  if (node.kind !== "call" || node.over) return false;
  return functionKind(nameOf(node)) === "aggregate" || GROUPING.has(nameOf(node));
}

export function isRandom(node: Expression): boolean {
  return node.kind === "call" && RANDOM.has(nameOf(node)) && node.args.length < 2;
}

/** Whether any part of an expression, outside its subqueries, passes the test. */
export function contains(root: Bindable, test: (node: Expression) => boolean): boolean {
  if (root.kind === "field") return false;
  let found = false;
  walk(root, (node) => {
    if (found || node.kind === "query") return false;
    found = test(node as Expression);
    return !found;
  });
  return found;
}
