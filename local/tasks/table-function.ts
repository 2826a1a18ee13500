import { compilationError } from "../account/errors";
import type { Session, TableFunction, Value } from "../account/extension";
import { columnsOf, type Layout, tabulate } from "../account/results";

const MOST_ROWS = 10_000;

export class Arguments {
  constructor(
    private readonly session: Session,
    private readonly values: ReadonlyMap<string, Value>,
  ) {}

  text(name: string): string | undefined {
    return this.values.get(name)?.value ?? undefined;
  }

  /** In milliseconds since 1970. A time without a zone is in the session's. */
  async time(name: string): Promise<number | undefined> {
    const given = this.values.get(name);
    if (!given?.value) return undefined;
    if (given.type.kind === "TIMESTAMP_LTZ" || given.type.kind === "TIMESTAMP_TZ") return Date.parse(given.value);
    const { rows } = await this.session.run("SELECT CAST(:TIME AS TIMESTAMP_LTZ)", () => given, { isExpression: true });
    return Date.parse(rows[0]?.[0] ?? "");
  }

  limit(fallback: number): number {
    const limit = Number(this.text("RESULT_LIMIT") ?? fallback);
    if (Number.isInteger(limit) && limit >= 1 && limit <= MOST_ROWS) return limit;
    throw compilationError(`Value for parameter RESULT_LIMIT must be from 1 to ${MOST_ROWS}.`);
  }
}

/** A function in INFORMATION_SCHEMA that gives a row for each item. */
export function tableFunction<T>(
  name: string,
  parameters: readonly string[],
  layout: Layout<[T]>,
  items: (session: Session, args: Arguments) => T[] | Promise<T[]>,
): TableFunction {
  return {
    name: `INFORMATION_SCHEMA.${name}`,
    parameters,
    columns: columnsOf(layout),
    async call(session, values) {
      const found = await items(session, new Arguments(session, values));
      return tabulate(
        layout,
        found.map((item): [T] => [item]),
      ).rows;
    },
  };
}
