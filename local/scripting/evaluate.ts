/** Values of scripting expressions. What is simple is worked out here, and the rest is left to a query. */
import type { BinaryOperator, Expression, Literal } from "../../syntax/ast";
import {
  BOOLEAN,
  type DataType,
  formatDataType,
  INTEGER,
  TIMESTAMP_NTZ,
  VARCHAR,
  VARIANT,
} from "../../syntax/data-types";
import type { ScriptExpression } from "../../syntax/scripting/ast";
import type { Binds, Session, Value } from "../account/extension";

const NULL: Value = { type: VARCHAR, value: null };

export async function evaluate(session: Session, { tree, sql }: ScriptExpression, binds: Binds): Promise<Value> {
  if (tree.kind === "call" && tree.name.join() === "SYSDATE" && tree.args.length === 0) {
    return { type: TIMESTAMP_NTZ, value: new Date(session.account.now()).toISOString().replace(/\.?0*Z$/, "") };
  }
  return simpleValue(tree, binds) ?? (await queryValue(session, sql, binds));
}

export async function convert(session: Session, value: Value, type: DataType): Promise<Value> {
  const plain = type.kind === "VARCHAR" || type.kind === "TIMESTAMP_NTZ" ? asText(value) : value;
  if (fits(plain, type)) return { type, value: plain.value };
  return queryValue(session, `CAST(:VALUE AS ${formatDataType(type)})`, () => plain);
}

export function booleanValue(value: boolean | null): Value {
  return { type: BOOLEAN, value: value === null ? null : String(value) };
}

export function integerValue(value: bigint | number | undefined): Value {
  return { type: INTEGER, value: value?.toString() ?? null };
}

export function textValue(value: string | undefined): Value {
  return { type: VARCHAR, value: value ?? null };
}

export async function queryValue(session: Session, sql: string, binds: Binds): Promise<Value> {
  const { columns, rows } = await session.run(`SELECT ${sql}`, binds, { isExpression: true });
  return { type: columns[0]?.type ?? VARCHAR, value: rows[0]?.[0] ?? null };
}

function fits({ type: from, value }: Value, type: DataType): boolean {
  if (value === null) return true;
  if (type.kind === "VARCHAR") return from.kind === "VARCHAR" && value.length <= type.length;
  if (type.kind === "NUMBER" && from.kind === "NUMBER")
    return from.scale === type.scale && value.length <= type.precision;
  return formatDataType(from) === formatDataType(type);
}

/** A variant that is null or holds text, as that text. Any other value stays as it is. */
function asText(given: Value): Value {
  const { type, value } = given;
  if (type.kind !== "VARIANT" || (value !== null && !value.startsWith('"'))) return given;
  return textValue(value === null ? undefined : (JSON.parse(value) as string));
}

/** Of an object, where the member is missing or holds no number, which JavaScript might round. */
function member({ type, value }: Value, key: Value): Value | undefined {
  if (!["VARIANT", "OBJECT"].includes(type.kind) || key.type.kind !== "VARCHAR" || key.value === null) return undefined;
  if (value === null) return { type: VARIANT, value };
  if (!value.startsWith("{")) return undefined;
  const found = new Map(Object.entries(JSON.parse(value) as object)).get(key.value) as unknown;
  if (found === undefined) return { type: VARIANT, value: null };
  const parts: unknown[] = typeof found === "object" && found !== null ? Object.values(found) : [found];
  return parts.every((part) => typeof part === "string") ? { type: VARIANT, value: JSON.stringify(found) } : undefined;
}

function simpleCall(name: string, args: readonly Value[]): Value | undefined {
  const areTexts = (some: readonly Value[]): boolean => some.every(({ type }) => type.kind === "VARCHAR");
  const [first, ...rest] = args;
  if (name === "COALESCE" && args.length > 1 && areTexts(args)) return args.find(({ value }) => value !== null) ?? NULL;
  if (name === "IFF" && first?.type.kind === "BOOLEAN" && rest.length === 2 && areTexts(rest)) {
    return rest[first.value === "true" ? 0 : 1];
  }
  if (name === "CONTAINS" && args.length === 2 && areTexts(args.map(asText))) {
    const [whole, part] = args.map((arg) => asText(arg).value ?? undefined);
    return booleanValue(whole === undefined || part === undefined ? null : whole.includes(part));
  }
  return undefined;
}

/** Undefined wherever a conversion, an overflow or another function is involved. */
function simpleValue(expression: Expression, binds: Binds): Value | undefined {
  switch (expression.kind) {
    case "literal":
      return literalValue(expression);
    case "column":
      return binds([...expression.table, expression.name].join("."));
    case "variable":
      return expression.sigil === ":" ? binds(expression.name) : undefined;
    case "isNull": {
      const operand = simpleValue(expression.operand, binds);
      return operand && booleanValue((operand.value === null) !== expression.negated);
    }
    case "unary": {
      const operand = simpleValue(expression.operand, binds);
      if (!operand) return undefined;
      if (expression.operator !== "NOT") return combine(expression.operator, integerValue(0), operand);
      return operand.type.kind === "BOOLEAN" ? combine("=", operand, booleanValue(false)) : undefined;
    }
    case "binary": {
      const left = simpleValue(expression.left, binds);
      const right = left && simpleValue(expression.right, binds);
      if (!left || !right) return undefined;
      return combine(expression.operator, right.type.kind === "VARCHAR" ? asText(left) : left, right);
    }
    case "element": {
      const [operand, key] = [simpleValue(expression.operand, binds), simpleValue(expression.key, binds)];
      return operand && key && member(operand, key);
    }
    case "cast": {
      const operand = expression.type.kind === "VARCHAR" && !expression.try && simpleValue(expression.operand, binds);
      const plain = operand && operand.type.kind === "VARIANT" && asText(operand);
      return plain && fits(plain, expression.type) ? { type: expression.type, value: plain.value } : undefined;
    }
    case "call": {
      const args = expression.args.map((arg) => simpleValue(arg, binds));
      const isPlain = !expression.over && args.every((arg) => arg !== undefined);
      return isPlain ? simpleCall(expression.name.join(), args) : undefined;
    }
    default:
      return undefined;
  }
}

function literalValue({ type, value }: Literal): Value | undefined {
  if (type === "null") return NULL;
  if (type === "string") return textValue(value);
  if (type === "boolean") return booleanValue(value === "TRUE");
  return type === "number" && /^\d{1,38}$/.test(value) ? integerValue(BigInt(value)) : undefined;
}

function isInteger({ type }: Value): boolean {
  return type.kind === "NUMBER" && type.scale === 0;
}

function combine(operator: BinaryOperator, left: Value, right: Value): Value | undefined {
  const [a, b] = [left.value, right.value];
  const isText = (value: Value): boolean => value.type.kind === "VARCHAR" || isInteger(value);
  if (operator === "||") {
    return isText(left) && isText(right) ? textValue(a === null || b === null ? undefined : a + b) : undefined;
  }
  if (isInteger(left) && isInteger(right))
    return a === null || b === null ? undefined : arithmetic(operator, BigInt(a), BigInt(b));

  const kind = left.type.kind === right.type.kind ? left.type.kind : undefined;
  if (kind === "BOOLEAN" && (operator === "AND" || operator === "OR")) {
    const decisive = String(operator === "OR");
    return { type: BOOLEAN, value: a === decisive || b === decisive ? decisive : a && b };
  }
  if ((kind === "BOOLEAN" || kind === "VARCHAR") && (operator === "=" || operator === "<>")) {
    return booleanValue(a === null || b === null ? null : (a === b) === (operator === "="));
  }
  return undefined;
}

const ON_INTEGERS: Partial<Record<BinaryOperator, (a: bigint, b: bigint) => bigint | boolean>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "=": (a, b) => a === b,
  "<>": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function arithmetic(operator: BinaryOperator, a: bigint, b: bigint): Value | undefined {
  const result = ON_INTEGERS[operator]?.(a, b);
  if (typeof result === "boolean") return booleanValue(result);
  return result !== undefined && String(result).length < INTEGER.precision ? integerValue(result) : undefined;
}
