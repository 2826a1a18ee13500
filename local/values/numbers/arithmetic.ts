import { type DataType, FLOAT, isNumeric } from "../../../syntax/data-types";
import { coerce, numberFor } from "../coercion";
import { dataError, invalidArguments, raise } from "../errors";
import { routine } from "../routines";
import { once } from "../../../common/duckdb-sql";
import { storageType, type Typed, type ValueContext } from "../typed";

export type NumberType = Extract<DataType, { kind: "NUMBER" }>;
export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%";

const DIVISION_BY_ZERO = ["Division by zero", "100051"] as const;

export function numberType(precision: number, scale = 0): NumberType {
  return { kind: "NUMBER", precision: Math.max(1, Math.min(38, precision)), scale };
}

function mayBeNumber({ type }: Typed): boolean {
  return isNumeric(type) || type.kind === "VARCHAR" || type.kind === "VARIANT";
}

/** The value as a NUMBER or FLOAT. */
export function numeric(value: Typed, name: string, context: ValueContext): Typed {
  if (isNumeric(value.type)) return value;
  if (!mayBeNumber(value)) throw invalidArguments(name, [value]);
  return coerce(value, value.constant === undefined ? FLOAT : numberFor(value), context);
}

/** A number's digits, without its point. */
function unscaled(sql: string, scale: number): string {
  return `CAST(${scale === 0 ? sql : `replace(CAST(${sql} AS VARCHAR), '.', '')`} AS HUGEINT)`;
}

function rescaled(units: string, type: NumberType): string {
  const unit = `CAST('1e-${type.scale}' AS DECIMAL(38,${type.scale}))`;
  return `CAST(CAST(${units} AS DECIMAL(38,0)) * ${unit} AS ${storageType(type)})`;
}

function nonZero(divisor: string): string {
  return once([divisor], (sql) => `(CASE WHEN ${sql} = 0 THEN ${raise(...DIVISION_BY_ZERO)} ELSE ${sql} END)`);
}

/** Past this many decimals, an intermediate result may outgrow DuckDB's 38 digits although the result does not. */
const MOST_WORKING_DECIMALS = 20;

/** Gives the digits of `a * b / c`, rounded half away from zero. */
const ratio = routine("ratio", (a, b, c) => {
  const [dividend, divisor] = [BigInt(a) * BigInt(b), BigInt(c)];
  if (divisor === 0n) throw dataError(...DIVISION_BY_ZERO);
  return String((2n * dividend + (dividend < 0n === divisor < 0n ? divisor : -divisor)) / (2n * divisor));
});

const powerOfTen = (exponent: number): string => `'${10n ** BigInt(exponent)}'`;

/** Divides exactly, and rounds half away from zero. DuckDB's own division goes through doubles. */
export function quotient(dividend: string, from: NumberType, divisor: string, by: NumberType, type: NumberType): Typed {
  const decimals = type.scale + by.scale;
  const factor = powerOfTen(decimals - from.scale);
  if (decimals > MOST_WORKING_DECIMALS) {
    return { sql: rescaled(ratio(unscaled(dividend, from.scale), factor, unscaled(divisor, by.scale)), type), type };
  }
  const shift = `CAST(${factor} AS HUGEINT)`;
  const operands = [`(${unscaled(dividend, from.scale)} * ${shift})`, unscaled(divisor, by.scale)];
  const units = once(operands, (a, b) => {
    const rounded = `${a} // ${b} + CASE WHEN abs(${a} % ${b}) * 2 >= abs(${b}) THEN sign(${a}) * sign(${b}) ELSE 0 END`;
    return `(CASE WHEN ${b} = 0 AND ${a} IS NOT NULL THEN ${raise(...DIVISION_BY_ZERO)} ELSE ${rounded} END)`;
  });
  return { sql: rescaled(units, type), type };
}

/** Result types follow https://docs.snowflake.com/en/sql-reference/operators-arithmetic */
function exact(operator: ArithmeticOperator, left: string, a: NumberType, right: string, b: NumberType): Typed {
  const [leftDigits, rightDigits] = [a.precision - a.scale, b.precision - b.scale];
  if (operator === "/") {
    const scale = Math.max(a.scale, Math.min(a.scale + 6, 12));
    return quotient(left, a, right, b, numberType(leftDigits + b.scale + scale, scale));
  }
  if (operator === "*") {
    const scale = Math.min(a.scale + b.scale, Math.max(a.scale, b.scale, 12));
    const type = numberType(leftDigits + rightDigits + scale, scale);
    if (a.scale + b.scale > MOST_WORKING_DECIMALS) {
      const units = ratio(unscaled(left, a.scale), unscaled(right, b.scale), powerOfTen(a.scale + b.scale - scale));
      return { sql: rescaled(units, type), type };
    }
    const widened = `CAST(${left} AS ${storageType(numberType(a.precision + b.precision, a.scale))})`;
    return { sql: `CAST(${widened} * ${right} AS ${storageType(type)})`, type };
  }
  const scale = Math.max(a.scale, b.scale);
  const type = numberType(Math.max(leftDigits, rightDigits) + scale + (operator === "%" ? 0 : 1), scale);
  const operand = (sql: string): string => `CAST(${sql} AS ${storageType(type)})`;
  return { sql: operand(`${operand(left)} ${operator} ${operand(operator === "%" ? nonZero(right) : right)}`), type };
}

export function arithmetic(operator: ArithmeticOperator, left: Typed, right: Typed, context: ValueContext): Typed {
  if (!mayBeNumber(left) || !mayBeNumber(right)) throw invalidArguments(operator, [left, right]);
  const [a, b] = [numeric(left, operator, context), numeric(right, operator, context)];
  if (a.type.kind === "NUMBER" && b.type.kind === "NUMBER") return exact(operator, a.sql, a.type, b.sql, b.type);
  const [x, y] = [coerce(a, FLOAT, context).sql, coerce(b, FLOAT, context).sql];
  return { sql: `(${x} ${operator} ${operator === "/" || operator === "%" ? nonZero(y) : y})`, type: FLOAT };
}
