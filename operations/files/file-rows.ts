import type { Workspace } from "./workspace";

/** How many distinct values some columns have, and how many of those another table has too. */
export interface Overlap {
  readonly distinct: number;
  readonly found: number;
}

/** A file's rows, to test keys and references on. They last as long as their workspace. */
export class FileRows {
  /** Tables of distinct values, by their query. Each is compared with many others. */
  private readonly distinct = new Map<string, string>();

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

  /** Without nulls. */
  async first(column: string, most: number): Promise<string[]> {
    const values = `SELECT ${this.values.get(column)} AS value FROM (${this.queries[0]})`;
    const rows = await this.workspace.query(`FROM (${values}) WHERE value IS NOT NULL LIMIT ${most}`);
    return rows.map(([value]) => String(value));
  }

  /** Looks for the values of the first rows in all of the other's. */
  async overlap(columns: readonly string[], other: FileRows, targets: readonly string[]): Promise<Overlap> {
    const own = await this.valuesOf(columns, this.queries[0]);
    const theirs = await other.valuesOf(targets, other.queries.at(-1));
    const [[distinct, found] = []] = await this.workspace.query(
      `SELECT count(*), count(${theirs}.key) FROM ${own} AS own LEFT JOIN ${theirs} ON own.key = ${theirs}.key`,
    );
    return { distinct: Number(distinct), found: Number(found) };
  }

  private async valuesOf(columns: readonly string[], query?: string): Promise<string> {
    const select = this.select(columns, query);
    const table = this.distinct.get(select) ?? this.workspace.newName("distinct");
    if (!this.distinct.has(select))
      await this.workspace.query(`CREATE TABLE ${table} AS SELECT DISTINCT key FROM (${select}) WHERE key IS NOT NULL`);
    this.distinct.set(select, table);
    return table;
  }

  /** Business keys are compared without regard to letter case. */
  private select(columns: readonly string[], query = ""): string {
    return `SELECT upper(${columns.map((name) => this.values.get(name)).join(" || chr(31) || ")}) AS key FROM (${query})`;
  }
}
