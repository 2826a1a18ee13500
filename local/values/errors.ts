import { SqlError } from "../../syntax/connection";
import { formatDataType } from "../../syntax/data-types";
import { text } from "../../common/duckdb-sql";
import type { Typed } from "./typed";

export function compilationError(problem: string, code = "001003", sqlState = "42000"): SqlError {
  return new SqlError(`SQL compilation error:\n${problem}`, code, sqlState);
}

/** For what Snowflake takes and the local target does not. */
export function notSupported(what: string): SqlError {
  return new SqlError(`The local target does not support ${what}.`, "000002", "0A000");
}

export function invalidArguments(name: string, args: readonly Typed[]): SqlError {
  const types = args.map(({ type, untyped }) => (untyped ? "NULL" : formatDataType(type)));
  return compilationError(`Invalid argument types for function '${name}': (${types.join(", ")})`, "001044");
}

/** A value that the statement cannot handle. */
export function dataError(message: string, code: string): SqlError {
  return new SqlError(message, code, "22000");
}

// DuckDB passes on only the text of an error, so the code travels in front of it.
const CODED = /\[snowflake (-?\d+) (\w+)\] (.*)/s;

export function encodeError({ code, sqlState, message }: SqlError): string {
  return `[snowflake ${code} ${sqlState}] ${message}`;
}

/** SQL that fails the statement when it is evaluated. */
export function raise(message: string, code = "100000"): string {
  return `error(${text(encodeError(dataError(message, code)))})`;
}

/** The same, with a text that is known only then in place of the message's `%s`. */
export function raiseAbout(value: string, message: string, code: string): string {
  const [before = "", after = ""] = encodeError(dataError(message, code)).split("%s");
  return `error(${text(before)} || left(${value}, 200) || ${text(after)})`;
}

const TRANSLATIONS: readonly (readonly [RegExp, string, string])[] = [
  [/Could not convert string ["'](.*)["'] to DECIMAL/s, "Numeric value '$1' is out of range", "100039"],
  [
    /(?:Could not cast value|Casting value) "?([^ "]+)"? to (?:type )?DECIMAL(\(\d+,\d+\))/,
    "Number out of representable range: type FIXED$2, value $1",
    "100046",
  ],
  [/(Overflow in [^;\n]*?\))[;.]/, "Number out of representable range: $1", "100046"],
  [/More than one row returned by a subquery/, "Single-row subquery returns more than one row.", "090150"],
  [/NOT NULL constraint failed: (\S+)/, "NULL result in a non-nullable column: $1", "100072"],
  [/Unknown TimeZone '(.*?)'/, "Unknown timezone: '$1'", "100098"],
  [/Failure in decode/, "Invalid UTF8 detected while decoding", "100144"],
  [/^(?:Conversion|Out of Range|Invalid Input) Error: (.*)/, "$1", "100000"],
];

/** Whatever running a statement threw, as Snowflake would report it. */
export function toSqlError(error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  // The excerpt shows translated SQL, which the user never wrote.
  const message = String((error as Partial<Error> | undefined)?.message ?? error).replace(/\n+LINE \d+:.*/s, "");
  const coded = CODED.exec(message);
  if (coded) return new SqlError(coded[3] ?? "", coded[1], coded[2]);
  for (const [pattern, template, code] of TRANSLATIONS) {
    const found = pattern.exec(message)?.[0];
    if (found) return dataError(found.replace(pattern, template), code);
  }
  const refusal = /^(?:Binder|Parser|Catalog|Not implemented) Error: (.*)/s.exec(message)?.[1];
  return refusal ? compilationError(refusal) : new SqlError(message, "000603", "XX000");
}
