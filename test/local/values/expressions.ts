import { DEFAULT_WAREHOUSE, LocalAccount } from "../../../local";
import type { Cell, Connection } from "../../../syntax/connection";

/** The select list of a query, then its one row with `|` between the cells, or the error that it raises. */
export type Case = readonly [select: string, expected: string | RegExp];

const shown = (cell: Cell): string => cell ?? "NULL";

/** Declares a test for each case, all on one session. */
export function testExpressions(cases: readonly Case[], setUp: readonly string[] = []): void {
  let account: LocalAccount;
  let connection: Connection;

  beforeAll(async () => {
    account = await LocalAccount.inMemory();
    connection = account.connect({ warehouse: DEFAULT_WAREHOUSE });
    for (const statement of setUp) await connection.execute(statement);
  });
  afterAll(() => account.close());

  test.each(cases)("%s", async (select, expected) => {
    const result = connection.execute(`SELECT ${select}`);
    if (expected instanceof RegExp) await expect(result).rejects.toThrow(expected);
    else expect((await result).rows.map((row) => row.map(shown).join("|")).join("; ")).toBe(expected);
  });
}
