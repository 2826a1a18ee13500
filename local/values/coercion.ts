/** The conversions that Snowflake makes without being asked. */
import {
  BINARY,
  BOOLEAN,
  type DataType,
  FLOAT,
  formatDataType,
  isNumeric,
  isSemiStructured,
  isTimestamp,
  type TypeKind,
  VARCHAR,
  VARIANT,
} from "../../syntax/data-types";
import { cast } from "./casts";
import { compilationError } from "./errors";
import { numberLiteral } from "./literals";
import type { Typed, ValueContext } from "./typed";

export function isCoercible({ type: from, untyped }: Typed, to: DataType): boolean {
  if (untyped || from.kind === to.kind) return true;
  if (from.kind === "BINARY" || to.kind === "BINARY") return false;
  if (from.kind === "VARIANT") return true;
  if (to.kind === "VARIANT") return from.kind !== "VARCHAR";
  if (isSemiStructured(from) || isSemiStructured(to)) return false;
  if (from.kind === "VARCHAR" || to.kind === "VARCHAR") return true;
  if (isNumeric(from)) return isNumeric(to) || to.kind === "BOOLEAN";
  if (from.kind === "DATE") return isTimestamp(to);
  return isTimestamp(from) && (isTimestamp(to) || to.kind === "DATE" || to.kind === "TIME");
}

/** Whether the value's stored form is already that of the type, so that it needs no cast. */
function alreadyIs({ type: from, untyped }: Typed, to: DataType): boolean {
  if (untyped || from.kind !== "NUMBER" || to.kind !== "NUMBER") return false;
  return (
    from.scale === to.scale && (from.scale === 0 ? from.precision <= to.precision : from.precision === to.precision)
  );
}

export function coerce(value: Typed, type: DataType, context: ValueContext): Typed {
  if (alreadyIs(value, type)) return { ...value, type };
  if (isCoercible(value, type)) return cast(value, type, context);
  throw mismatch(value.type, type);
}

function mismatch(from: DataType, to: DataType): Error {
  const types = `type [${formatDataType(from)}] into expected type [${formatDataType(to)}]`;
  return compilationError(`Can not convert parameter of ${types}`, "001038");
}

/** The value as a column of this type stores it. */
export function assign(value: Typed, type: DataType, context: ValueContext, column: string): Typed {
  const needsWrapping = type.kind === "VARIANT" && !value.untyped && !isSemiStructured(value.type);
  if (isCoercible(value, type) && !needsWrapping) return coerce(value, type, context);
  const types = `expecting ${formatDataType(type)} but got ${formatDataType(value.type)}`;
  throw compilationError(`Expression type does not match column data type, ${types} for column ${column}`, "002023");
}

/** The SQL of a WHERE, ON or HAVING clause. */
export function condition(value: Typed, context: ValueContext): string {
  if (isCoercible(value, BOOLEAN)) return coerce(value, BOOLEAN, context).sql;
  throw compilationError(`Invalid data type [${formatDataType(value.type)}] for predicate`, "001020");
}

/** The type that text takes beside a number. */
export function numberFor({ constant }: Typed): DataType {
  if (constant === null) return { kind: "NUMBER", precision: 1, scale: 0 };
  if (constant !== undefined && /^[+-]?\d+\.?\d*$/.test(constant)) return numberLiteral(constant).type;
  return { kind: "NUMBER", precision: 38, scale: 5 };
}

/** Of two kinds, the later one here is the common one. */
const PRECEDENCE: readonly TypeKind[] = [
  "VARIANT",
  "VARCHAR",
  "NUMBER",
  "FLOAT",
  "BOOLEAN",
  "TIME",
  "DATE",
  "TIMESTAMP_NTZ",
  "TIMESTAMP_LTZ",
  "TIMESTAMP_TZ",
  "BINARY",
  "OBJECT",
  "ARRAY",
];

function greatest(numbers: readonly number[]): number {
  return numbers.reduce((a, b) => Math.max(a, b), 0);
}

function widestNumber(values: readonly Typed[]): DataType {
  const types = values.map((value) => (value.type.kind === "VARCHAR" ? numberFor(value) : value.type));
  if (!types.every((type) => type.kind === "NUMBER")) return FLOAT;
  const scale = greatest(types.map((type) => type.scale));
  const digits = greatest(types.map((type) => type.precision - type.scale));
  return { kind: "NUMBER", precision: Math.min(38, digits + scale), scale };
}

/** The type that the values take when they are compared, or are branches of one expression or union. */
export function commonType(values: readonly Typed[]): DataType {
  const typed = values.filter(({ untyped }) => !untyped);
  const types = typed.map(({ type }) => type);
  if (types.length === 0) return VARCHAR;
  const leader = types.reduce((a, b) => (PRECEDENCE.indexOf(b.kind) > PRECEDENCE.indexOf(a.kind) ? b : a));
  const isUniform = types.every(({ kind }) => kind === leader.kind);
  if (!isUniform && types.every(isSemiStructured)) return VARIANT;
  const misfit = typed.find((value) => !isCoercible(value, leader));
  if (misfit) throw mismatch(misfit.type, leader);
  if (leader.kind === "NUMBER") return widestNumber(typed);
  if ("length" in leader) {
    const longest = leader.kind === "BINARY" ? BINARY.length : VARCHAR.length;
    return { ...leader, length: greatest(types.map((type) => ("length" in type ? type.length : longest))) };
  }
  if (!("precision" in leader)) return leader;
  return { ...leader, precision: greatest(types.map((type) => ("precision" in type ? type.precision : 9))) };
}

export function unify(values: readonly Typed[], context: ValueContext): Typed[] {
  const type = commonType(values);
  return values.map((value) => coerce(value, type, context));
}
