/** DuckDB takes minutes to plan some deeply nested expressions, and cannot be interrupted while it does. */
import type { Expression } from "../../syntax/ast";
import { notSupported } from "../values/errors";
import type { Bindable } from "./scope";

const DEEPEST = 100;
const MOST_COPIES = 1000;

/** DuckDB copies the subject of a CASE or DECODE for each value that it is compared with. */
const copiesOfSubject = new WeakMap<Bindable, number>();
let around = { depth: 0, copies: 1 };

/** Wraps the translation of each node of an expression. */
export function withinLimits<T>(node: Bindable, translate: () => T): T {
  const outer = around;
  const own = copiesOfSubject.get(node) ?? 1;
  const inner = { depth: outer.depth + Number(isCostly(node)), copies: outer.copies * own };
  if (inner.depth > DEEPEST) throw notSupported(`calls and casts that are nested more than ${DEEPEST} levels deep`);
  if (own > 1 && outer.copies > 1 && inner.copies > MOST_COPIES)
    throw notSupported("so many CASE or DECODE expressions that are nested in one another's subject");
  const [subject, comparisons] = subjectOf(node);
  if (subject) copiesOfSubject.set(subject, comparisons);
  around = inner;
  try {
    return translate();
  } finally {
    around = outer;
  }
}

function isCostly(node: Bindable): boolean {
  return node.kind === "cast" || node.kind === "element" || (node.kind === "call" && node.name[0] !== "IFF");
}

function subjectOf(node: Bindable): [subject: Expression | undefined, comparisons: number] {
  if (node.kind === "case") return [node.operand, node.branches.length];
  if (node.kind === "call" && node.name[0] === "DECODE") return [node.args[0], Math.floor((node.args.length - 1) / 2)];
  return [undefined, 0];
}
