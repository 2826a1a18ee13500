import type { Workspace } from "./workspace";

/** How many distinct values some columns have, and how many of those another table has too. */
export interface Overlap {
  readonly distinct: number;
  readonly found: number;
}

/** A file's rows, to test keys and references on. They last as long as their workspace. */
export class FileRows {
  /**
   * @param values The SQL of each column, by its name.
   * @param queries That of the first rows, and then that of all rows if there are more.
   */
  constructor(
    private readonly workspace: Workspace,
    private readonly values: ReadonlyMap<string, string>,
    private readonly queries: readonly string[],
  ) {}

  async isUnique(columns: readonly string[]): Promise<boolean> {
    if (columns.length === 0) return false;
    for (const query of this.queries) {
      const repeats = await this.workspace.query(
        `SELECT 1 FROM (${this.select(columns, query)}) GROUP BY key HAVING count(*) > 1 LIMIT 1`,
      );
      if (repeats.length > 0) return false;
    }
    return true;
  }

  /** Looks for the values of the first rows in all of the other's. */
  async overlap(columns: readonly string[], other: FileRows, targets: readonly string[]): Promise<Overlap> {
    const [[distinct, found] = []] = await this.workspace.query(`
      WITH own AS (SELECT DISTINCT key FROM (${this.select(columns, this.queries[0])}) WHERE key IS NOT NULL)
      SELECT (SELECT count(*) FROM own), count(*) FROM own WHERE key IN (${other.select(targets, other.queries.at(-1))})`);
    return { distinct: Number(distinct), found: Number(found) };
  }

  /** Business keys are compared without regard to letter case. */
  private select(columns: readonly string[], query = ""): string {
    return `SELECT upper(${columns.map((name) => this.values.get(name)).join(" || chr(31) || ")}) AS key FROM (${query})`;
  }
}
