import { randomUUID } from "node:crypto";
import type { Expression, Query } from "../../syntax/ast";
import type { Result, ResultColumn } from "../../syntax/connection";
import { translateExpression, translateQuery, type Environment, type Relation, type TranslatedQuery } from "../query";
import { fromCell, toCell, type Typed, type ValueContext } from "../values";
import type { CatalogObject } from "./catalog";
import { Resolver } from "./resolver";
import { compilationError } from "./errors";
import type { Binds, Value } from "./extension";
import { listedRows } from "./listed-rows";
import type { Stream, Table } from "./objects";
import type { LocalSession } from "./session";
import { storedSyntax } from "./stored-syntax";
import { requireWarehouse } from "./warehouse-use";

/** No user's text holds this, so it can mark places in translated SQL. */
const MARK = `later_${randomUUID().replaceAll("-", "")}_`;
const MARKS = new RegExp(`${MARK}(\\d+)_`, "g");

/** One statement on its way to DuckDB: what it reads and writes, and what must be computed before it can run. */
export class Translation {
  readonly values: ValueContext;
  readonly environment: Resolver;
  /** By id, all that is read, also through views. */
  readonly objects = new Map<number, CatalogObject>();
  readonly streams = new Set<Stream>();
  /** By their names in DuckDB. */
  readonly targets = new Map<string, Table>();
  touchesRows = false;
  private readonly pending: ((statement: string) => Promise<string>)[] = [];
  private readonly computed: string[] = [];

  constructor(
    readonly session: LocalSession,
    binds: Binds = () => undefined,
  ) {
    this.values = { parameters: session.parameters(), now: new Date(session.account.now()) };
    this.environment = new Resolver(this, session.names, { binds });
  }

  query(query: Query): TranslatedQuery {
    return translateQuery(query, this.environment);
  }

  expression(expression: Expression): Typed {
    return translateExpression(expression, this.environment);
  }

  /** The query of a view, dynamic table or function. */
  storedQuery(
    object: CatalogObject,
    text: string,
    environment: Environment = this.environment.inside(object),
  ): TranslatedQuery {
    return translateQuery(storedSyntax(object, text), environment);
  }

  /** Stands for SQL that is known only when the statement is about to run. */
  later(compute: (statement: string) => Promise<string>): string {
    return `${MARK}${this.computed.length + this.pending.push(compute) - 1}_`;
  }

  /** Rows that come from the account and not from DuckDB. Only the columns that the statement uses are sent. */
  listed(
    columns: readonly ResultColumn[],
    rows: (uses: (column: string) => boolean) => Promise<Result["rows"]>,
  ): Relation {
    const prefix = `m${this.pending.length}_`;
    const named = columns.map((column, index) => ({ ...column, physical: `${prefix}${index}_` }));
    const sql = this.later(async (statement) => {
      const used = named.map(({ physical }) => statement.includes(physical));
      const cells = await rows((name) => named.some((column, index) => used[index] && column.name === name));
      return listedRows(
        named,
        cells.map((row) => row.map((cell, index) => (used[index] ? cell : null))),
      );
    });
    return { sql, columns: named };
  }

  /** The statement's DuckDB texts, ready to run. */
  async complete(texts: readonly string[]): Promise<string[]> {
    if (this.touchesRows) this.session.usage.warehouseSize = requireWarehouse(this.session);
    // Computing one may evaluate its arguments, and so come here again. Those hold only marks made before it.
    for (const compute of this.pending.splice(0)) this.computed.push(await compute(texts.join("\n")));
    return texts.map((text) => this.fill(text));
  }

  async rows(sql: string, columns: readonly Pick<ResultColumn, "type">[]): Promise<Result["rows"]> {
    const [text = ""] = await this.complete([sql]);
    const { rows } = await this.session.channel.run(text);
    return rows.map((row) => columns.map(({ type }, index) => toCell(row[index], type, this.values)));
  }

  /** The values of expressions that use no column. */
  async evaluate(expressions: readonly Typed[]): Promise<Value[]> {
    const known = expressions.every(({ constant }) => constant !== undefined);
    const [cells = []] = known
      ? [expressions.map(({ constant }) => constant)]
      : await this.rows(`SELECT ${expressions.map(({ sql }) => sql).join(", ")}`, expressions);
    return expressions.map(({ type }, index) => ({ type, value: cells[index] ?? null }));
  }

  /** A call that is made once, before the statement runs. */
  laterCall(type: Value["type"], args: readonly Typed[], call: (args: Value[]) => Promise<Value["value"]>): Typed {
    return { type, sql: this.later(async () => fromCell(await call(await this.constants(args)), type).sql) };
  }

  async constants(args: readonly Typed[]): Promise<Value[]> {
    try {
      return await this.evaluate(args);
    } catch (error) {
      const usesColumn = error instanceof Error && /Referenced (column|table)/.test(error.message);
      throw usesColumn
        ? compilationError("The arguments of this function need to be constant.", "001015", "22023")
        : error;
    }
  }

  private fill(text: string): string {
    return this.computed.length === 0 ? text : text.replace(MARKS, (_, index: string) => this.computed[+index] ?? "");
  }
}
