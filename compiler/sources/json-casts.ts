// A cast of a JSON value that does not fit would fail the whole query, and say nothing of the row. So such a value is
// read as null, and its row is marked.
import type { Expression } from "../../syntax/ast";
import { formatDataType, isSemiStructured, VARCHAR, type DataType } from "../../syntax/data-types";
import { parseExpression } from "../../syntax/parse";
import { tokenize, type Token } from "../../syntax/tokens";
import { guardedValue, parsed } from "../editions/user-sql";
import { expression, join, raw, sql, typeName, type Sql } from "../sql";
import type { Column, DerivedColumn, Source } from "../vault";

/** An expression without the casts around it. */
interface Casts {
  readonly value: string;
  readonly tree?: Expression;
  /** The innermost first. */
  readonly types: readonly DataType[];
}

/** Opens the reason of a bad row. The column's name follows. */
export const BAD_VALUE = "BAD_VALUE:";

export const marksBadValues = (source: Source): boolean =>
  source.flatten !== undefined || source.derived.some((rule) => guardedRule(source, rule) !== undefined);

/** The rule's SQL, in which a JSON value that its casts cannot take is null. Undefined if it casts none that could fail. */
export function guardedRule({ columns, derived }: Source, rule: DerivedColumn): string | undefined {
  const { value, tree, types } = withoutCasts(rule.sql);
  if (!tree || !isJson(tree, [...columns, ...derived])) return undefined;
  const tests = testable([...types, rule.type]).map(
    (type) => sql`TRY_CAST(${asText(value)} AS ${typeName(type)}) IS NULL`,
  );
  if (tests.length === 0) return undefined;
  const guard = sql`IFF(${join(tests, " OR ")}, NULL, ${expression(value)})`;
  return String(types.reduce((inner, type) => sql`CAST(${inner} AS ${typeName(type)})`, guard));
}

/** Holds where the guard in this SQL has dropped a value. Undefined if it has no guard. */
export function misfitIn(text: string): Sql | undefined {
  const { value: guard, tree } = withoutCasts(text);
  if (!tree || !guardedValue(tree)) return undefined;
  const tokens = outermost(guard);
  const [start, end] = [tokens.at(-2)?.end, tokens.at(-1)?.start];
  const inside = guard.slice(start, end);
  const [afterTest, beforeValue] = outermost(inside).filter(isSymbol(","));
  return sql`${asText(inside.slice(beforeValue?.end))} IS NOT NULL AND (${raw(inside.slice(0, afterTest?.start))})`;
}

/** JSON's null is null as text. */
const asText = (value: string): Sql => sql`CAST(${expression(value)} AS VARCHAR)`;

/** TRY_CAST takes only text, so it tells only of a cast from text, or of one that narrows what the cast before has given. */
function testable(types: readonly DataType[]): DataType[] {
  const isText = (type: DataType): boolean => type.kind === "VARCHAR" || type.kind === "VARIANT";
  const canFail = (type: DataType): boolean =>
    !isSemiStructured(type) && type.kind !== "BINARY" && formatDataType(type) !== formatDataType(VARCHAR);
  const tested = types.filter(
    (type, index) =>
      canFail(type) && types.slice(0, index).every((before) => isText(before) || before.kind === type.kind),
  );
  return [...new Map(tested.map((type) => [formatDataType(type), type])).values()];
}

function isJson(node: Expression | undefined, columns: readonly Column[]): boolean {
  const all = (choices: readonly (Expression | undefined)[]): boolean => {
    const values = choices.filter((each) => each && !(each.kind === "literal" && each.type === "null"));
    return values.length > 0 && values.every((each) => isJson(each, columns));
  };
  if (node?.kind === "column") return columns.some(({ name, type }) => name === node.name && type.kind === "VARIANT");
  if (node?.kind === "case") return all([...node.branches.map(({ then }) => then), node.otherwise]);
  if (node?.kind !== "call") return node?.kind === "element";
  const name = node.name.join(".");
  if (["COALESCE", "IFNULL", "NVL", "IFF"].includes(name)) return all(node.args.slice(name === "IFF" ? 1 : 0));
  return ["GET", "GET_PATH", "GET_IGNORE_CASE", "STRIP_NULL_VALUE"].includes(name);
}

function withoutCasts(text: string): Casts {
  const tree = parsed(text, parseExpression);
  const tokens = tree ? outermost(text) : [];
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (tokens.length === 2 && first && isSymbol("(")(first) && tree?.kind !== "subquery" && tree?.kind !== "row")
    return withoutCasts(text.slice(first.end, last?.start));
  if (tree?.kind !== "cast" || tree.try) return { value: text, tree, types: [] };
  const inner = withoutCasts(castOperand(text, tokens));
  return { ...inner, types: [...inner.types, tree.type] };
}

function castOperand(text: string, tokens: readonly Token[]): string {
  const colons = tokens.findLast(isSymbol("::"));
  if (colons) return text.slice(0, colons.start);
  const inside = text.slice(tokens.at(-2)?.end, tokens.at(-1)?.start);
  return inside.slice(0, outermost(inside).findLast(({ kind, value }) => kind === "word" && value === "AS")?.start);
}

const isSymbol =
  (symbol: string) =>
  ({ kind, value }: Token): boolean =>
    kind === "symbol" && value === symbol;

/** The tokens that are in no bracket, and the outermost brackets themselves. */
function outermost(text: string): Token[] {
  let depth = 0;
  return tokenize(text).filter(({ kind, value }) => {
    if (kind === "symbol" && ")]}".includes(value)) depth--;
    const isOutside = depth === 0 && kind !== "end";
    if (kind === "symbol" && "([{".includes(value)) depth++;
    return isOutside;
  });
}
