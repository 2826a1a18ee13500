import type { Cell } from "../../../syntax/connection";
import { sharedAccount } from "../../support/account";

/** The select list of a query, then its one row with `|` between the cells, or the error that it raises. */
export type Case = readonly [select: string, expected: string | RegExp];

const shown = (cell: Cell): string => cell ?? "NULL";

/** Declares a test for each case, all on one session. */
export function testExpressions(cases: readonly Case[], setUp: readonly string[] = []): void {
  const { connection } = sharedAccount(setUp.join(";")).sql;

  test.each(cases)("%s", async (select, expected) => {
    const result = connection.execute(`SELECT ${select}`);
    if (expected instanceof RegExp) await expect(result).rejects.toThrow(expected);
    else expect((await result).rows.map((row) => row.map(shown).join("|")).join("; ")).toBe(expected);
  });
}
