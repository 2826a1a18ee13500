import { type DuckDBConnection, DuckDBScalarFunction, VARCHAR } from "@duckdb/node-api";
import { SqlError } from "../../syntax/connection";
import { encodeError } from "./errors";

type Implementation = (...args: string[]) => string | null;

/** Writes a call whose arguments and result are text. A null argument gives null. */
export interface Routine {
  (...args: string[]): string;
  /** The same call, giving null for a value that it would refuse. */
  readonly attempt: (...args: string[]) => string;
}

const implementations = new Map<string, Implementation>();

/** Makes JavaScript callable from SQL. That is slow, so it is for what DuckDB cannot do exactly. */
export function routine(name: string, implementation: Implementation): Routine {
  implementations.set(name, implementation);
  implementations.set(`try ${name}`, (...args) => {
    try {
      return implementation(...args);
    } catch (error) {
      if (error instanceof SqlError) return null;
      throw error;
    }
  });
  const call =
    (key: string) =>
    (...args: string[]): string =>
      `routine('${key}', ${args.map((sql) => `CAST(${sql} AS VARCHAR)`).join(", ")})`;
  return Object.assign(call(name), { attempt: call(`try ${name}`) });
}

function evaluate([name, ...args]: readonly unknown[]): string | null {
  if (!args.every((value) => typeof value === "string")) return null;
  return implementations.get(String(name))?.(...args) ?? null;
}

/** Sets up a newly opened database, for all its connections. Nothing is written to its file. */
export async function prepareDatabase(connection: DuckDBConnection): Promise<void> {
  const dispatcher = DuckDBScalarFunction.create({
    name: "routine",
    returnType: VARCHAR,
    varArgsType: VARCHAR,
    specialHandling: true,
    mainFunction(info, input, output) {
      try {
        input.getRows().forEach((row, index) => output.setItem(index, evaluate(row)));
        output.flush();
      } catch (error) {
        info.setError(error instanceof SqlError ? encodeError(error) : String(error));
      }
    },
  });
  connection.registerScalarFunction(dispatcher);
  await connection.run("SET GLOBAL max_expression_depth = 10000");
}
