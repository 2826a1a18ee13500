// How a Snowflake function is declared, and how it reads its arguments.
import {
  ARRAY,
  BINARY,
  BOOLEAN,
  type DataType,
  FLOAT,
  INTEGER,
  OBJECT,
  VARCHAR,
  VARIANT,
} from "../../../syntax/data-types";
import { coerce, isCoercible } from "../coercion";
import { compilationError, invalidArguments, notSupported } from "../errors";
import { once } from "../../../common/duckdb-sql";
import type { CallClauses, Typed, ValueContext } from "../typed";

export interface Call extends ValueContext {
  readonly name: string;
  readonly args: readonly Typed[];
  readonly clauses: CallClauses;
}

export interface Definition {
  readonly least: number;
  readonly most: number;
  readonly build: (call: Call, ...args: Typed[]) => Typed;
}

/** Functions by name. A key lists all the names of one function, with spaces between them. */
export type Definitions = Readonly<Record<string, Definition>>;

export function define(least: number, most: number, build: Definition["build"]): Definition {
  return { least, most, build };
}

export const COUNT = { kind: "NUMBER", precision: 18, scale: 0 } as const satisfies DataType;

const PARAMETER_TYPES = {
  text: VARCHAR,
  integer: INTEGER,
  float: FLOAT,
  boolean: BOOLEAN,
  binary: BINARY,
  variant: VARIANT,
  object: OBJECT,
  array: ARRAY,
};

type ParameterType = keyof typeof PARAMETER_TYPES;
type Parameter = ParameterType | `${ParameterType}?`;

/** An argument's SQL, in the type that the function wants. */
export function argument(call: Call, value: Typed, wanted: ParameterType): string {
  const type = PARAMETER_TYPES[wanted];
  if (!isCoercible(value, type)) throw invalidArguments(call.name, call.args);
  if (wanted === "integer" && /^-?\d+$/.test(value.constant ?? "")) return `CAST(${value.constant} AS BIGINT)`;
  const { sql } = coerce(value, type, call);
  return wanted === "integer" ? `CAST(${sql} AS BIGINT)` : sql;
}

/** An argument that is BINARY, or else is taken as text. */
export function textOrBytes(call: Call, value: Typed): string {
  return value.type.kind === "BINARY" ? value.sql : argument(call, value, "text");
}

/** A function of fixed types, whose SQL uses each argument once. */
export function plain(
  parameters: readonly Parameter[],
  type: DataType,
  write: (...sql: string[]) => string,
): Definition {
  const least = parameters.filter((parameter) => !parameter.endsWith("?")).length;
  return define(least, parameters.length, (call, ...args) => {
    const wanted = (index: number): ParameterType => parameters[index]?.replace("?", "") as ParameterType;
    return { sql: write(...args.map((value, index) => argument(call, value, wanted(index)))), type };
  });
}

/** The same, for SQL that uses an argument several times. */
export function reusing(
  parameters: readonly Parameter[],
  type: DataType,
  write: (...sql: string[]) => string,
): Definition {
  return plain(parameters, type, (...sql) => once(sql, write));
}

/** An argument that Snowflake needs to know when it compiles the statement. */
export function constant(call: Call, value: Typed): string {
  if (typeof value.constant === "string") return value.constant;
  throw compilationError(
    `argument ${call.args.indexOf(value) + 1} to function ${call.name} needs to be constant`,
    "001015",
  );
}

/** An argument that only the local target needs to know by then. */
export function knownEarly(call: Call, value: Typed): string {
  if (typeof value.constant === "string") return value.constant;
  throw notSupported(`${call.name} with an argument ${call.args.indexOf(value) + 1} that is not a constant`);
}

/** Picks by whether the first argument is BINARY. */
export function textOrBinary(forText: Definition, forBinary: Definition): Definition {
  return define(forText.least, forText.most, (call, ...args) =>
    (args[0]?.type.kind === "BINARY" ? forBinary : forText).build(call, ...args),
  );
}

/** Splits arguments that alternate, as keys and values do. One left over is dropped. */
export function pairs(args: readonly Typed[]): [Typed, Typed][] {
  return args.flatMap((second, index): [Typed, Typed][] => {
    const first = args[index - 1];
    return first && index % 2 === 1 ? [[first, second]] : [];
  });
}
