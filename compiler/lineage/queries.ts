// Which columns each column of a query is made of. A name that cannot be resolved is passed over: the database reports it.
import { callsAggregate } from "../../syntax/aggregates";
import type {
  Alias,
  Call,
  Expression,
  Join,
  PivotSource,
  Query,
  QueryBody,
  Select,
  SelectItem,
  Source,
  Star,
  UnpivotSource,
} from "../../syntax/ast";
import { children, columnsUsed, type Node, outputName, writtenName } from "../../syntax/references";
import type { Dataset, Derivation, Influence, Input } from "./graph";

export interface TracedColumn {
  readonly name: string;
  readonly inputs: readonly Input[];
}

export interface TracedQuery {
  readonly columns: readonly TracedColumn[];
  readonly influences: readonly Input<Influence>[];
  /** What goes into table functions whose columns are not known. Any column that is not found may be made of it. */
  readonly unnamed: readonly Input[];
}

interface Table {
  readonly name?: string;
  readonly columns: readonly TracedColumn[];
}

interface From {
  readonly tables: readonly Table[];
  /** What `*` stands for. */
  readonly columns: readonly TracedColumn[];
}

interface Scope extends From {
  readonly aliases: readonly TracedColumn[];
  readonly commonTables: ReadonlyMap<string, readonly TracedColumn[]>;
  readonly outer?: Scope;
}

const NOTHING: Scope = { tables: [], columns: [], aliases: [], commonTables: new Map() };
const FUNCTION_COLUMNS: Readonly<Record<string, readonly string[]>> = {
  FLATTEN: ["SEQ", "KEY", "PATH", "INDEX", "VALUE", "THIS"],
  SPLIT_TO_TABLE: ["SEQ", "INDEX", "VALUE"],
};

export function traceQuery(query: Query, find: (name: readonly string[]) => Dataset | undefined): TracedQuery {
  const tracer = new Tracer(find);
  return { columns: tracer.query(query, NOTHING), influences: tracer.influences, unnamed: tracer.unnamed };
}

class Tracer {
  readonly influences: Input<Influence>[] = [];
  readonly unnamed: Input[] = [];

  constructor(private readonly find: (name: readonly string[]) => Dataset | undefined) {}

  query(query: Query, around: Scope): readonly TracedColumn[] {
    const commonTables = new Map(around.commonTables);
    const scope = { ...around, commonTables };
    for (const { name, columns, query: definition } of query.with) {
      const { body } = definition;
      const recurs = body.kind === "set" && body.operator === "UNION ALL" && definition.with.length === 0;
      if (recurs) commonTables.set(name, renamed(this.body(body.left, scope), columns));
      commonTables.set(name, renamed(this.query(definition, scope), columns));
    }
    return this.body(query.body, scope);
  }

  private body(body: QueryBody, around: Scope): readonly TracedColumn[] {
    if (body.kind === "query") return this.query(body, around);
    if (body.kind === "select") return this.select(body, around);
    if (body.kind === "values")
      return (body.rows[0] ?? []).map((_, index) => ({ name: `COLUMN${index + 1}`, inputs: [] }));
    const [left, right] = [this.body(body.left, around), this.body(body.right, around)];
    if (body.operator === "EXCEPT") {
      this.influence("filter", inputsOf(right));
      return left;
    }
    if (!body.byName)
      return left.map((column, index) => merged(column.name, [column, ...right.slice(index, index + 1)]));
    return [...new Set([...left, ...right].map(({ name }) => name))].map((name) =>
      merged(name, named([...left, ...right], name)),
    );
  }

  private select(select: Select, outer: Scope): readonly TracedColumn[] {
    const aliases: TracedColumn[] = [];
    const base: Scope = { ...NOTHING, commonTables: outer.commonTables, outer };
    const scope: Scope = { ...base, ...(select.from && this.source(select.from, base)), aliases };
    for (const item of select.items) aliases.push(...this.item(item, scope));
    for (const filter of [select.where, select.having, select.qualify]) {
      if (filter) this.influence("filter", this.inputs(filter, scope));
    }
    if (select.groupBy === "ALL") {
      this.influence("group", inputsOf(aliases.filter(({ inputs }) => inputs.every(({ via }) => via !== "aggregate"))));
      return aliases;
    }
    for (const key of (select.groupBy ?? []).flatMap((key) => (key.kind === "grouping" ? key.sets.flat() : key))) {
      this.influence(
        "group",
        key.kind === "literal" ? (aliases[Number(key.value) - 1]?.inputs ?? []) : this.inputs(key, scope),
      );
    }
    return aliases;
  }

  private item(item: SelectItem, scope: Scope): readonly TracedColumn[] {
    if (item.expression.kind === "star") return this.star(item.expression, scope);
    return [{ name: outputName(item), inputs: this.inputs(item.expression, scope) }];
  }

  private star({ table, exclude, replace, rename }: Star, scope: Scope): TracedColumn[] {
    return under(table, scope)
      .filter(({ name }) => !exclude.includes(name))
      .map(({ name, inputs }) => {
        const replacement = replace.find((item) => item.name === name);
        return {
          name: rename.find(({ from }) => from === name)?.to ?? name,
          inputs: replacement ? this.inputs(replacement.value, scope) : inputs,
        };
      });
  }

  private inputs(node: Node, scope: Scope): readonly Input[] {
    if (node.kind === "column") return lookUp(node.table, node.name, scope) ?? [...this.unnamed];
    if (node.kind === "identifier") {
      const path = writtenName(node.name) ?? [];
      return lookUp(path.slice(0, -1), path.at(-1) ?? "", scope) ?? [...this.unnamed];
    }
    if (node.kind === "position") return under(node.table, scope)[node.position - 1]?.inputs ?? [];
    if (node.kind === "star") return inputsOf(this.star(node, scope));
    if (node.kind === "query") return inputsOf(this.query(node, scope));
    if (node.kind === "call" && node.over?.partitionBy.length) {
      for (const key of node.over.partitionBy) this.influence("group", this.inputs(key, scope));
      return this.inputs({ ...node, over: { ...node.over, partitionBy: [] } }, scope);
    }
    const isAggregate = node.kind === "call" && callsAggregate(node);
    // A count of rows is a count of each table's first column, which in a vault is its key.
    if (node.kind === "call" && countsRows(node)) {
      return through("aggregate", inputsOf(scope.tables.flatMap(({ columns }) => columns.slice(0, 1))));
    }
    return through(
      isAggregate ? "aggregate" : "expression",
      children(node).flatMap((child) => this.inputs(child, scope)),
    );
  }

  private source(source: Source, scope: Scope): From {
    if (source.kind === "join") return this.join(source, scope);
    if (source.kind === "derived") return single(this.query(source.query, scope), source.alias);
    if (source.kind === "pivot") return single(this.pivot(source, scope), source.alias);
    if (source.kind === "unpivot") return single(this.unpivot(source, scope), source.alias);
    const path = source.kind === "table" ? (writtenName(source.name) ?? []) : source.call.name;
    const name = path.at(-1) ?? "";
    const builtIn =
      source.kind === "function" &&
      FUNCTION_COLUMNS[name]?.map((column) => ({ name: column, inputs: this.inputs(source.call, scope) }));
    if (source.kind === "function" && !builtIn && !this.find(path))
      this.unnamed.push(...this.inputs(source.call, scope));
    const common = path.length === 1 ? scope.commonTables.get(name) : undefined;
    const stored = (): TracedColumn[] =>
      (this.find(path)?.columns ?? []).map((column) => ({ name: column.name, inputs: [{ column, via: "copy" }] }));
    return single(builtIn || common || stored(), source.alias ?? { name });
  }

  private join(join: Join, scope: Scope): From {
    const left = this.source(join.left, scope);
    const right = this.source(join.right, { ...scope, ...left });
    const all = [...left.columns, ...right.columns];
    const common = (): string[] =>
      left.columns.map(({ name }) => name).filter((name) => named(right.columns, name).length > 0);
    const shared = join.natural ? common() : (join.using ?? []);
    const keys = shared.map((name) => merged(name, named(all, name)));
    const from = {
      tables: [...left.tables, ...right.tables],
      columns: [...keys, ...all.filter(({ name }) => !shared.includes(name))],
    };
    this.influence("join", inputsOf(keys));
    for (const condition of [join.on, join.match]) {
      if (condition) this.influence("join", this.inputs(condition, { ...scope, ...from }));
    }
    return from;
  }

  private pivot({ source, aggregate, column, values }: PivotSource, around: Scope): TracedColumn[] {
    const scope = { ...around, ...this.source(source, around) };
    const inputs = [...this.inputs(aggregate, scope), ...through("expression", this.inputs(column, scope))];
    return [
      ...without(scope.columns, [column, aggregate]),
      ...values.map(({ alias, text }) => ({ name: alias ?? text, inputs })),
    ];
  }

  private unpivot({ source, columns, nameColumn, valueColumn }: UnpivotSource, around: Scope): TracedColumn[] {
    const scope = { ...around, ...this.source(source, around) };
    const inputs = columns.flatMap((column) => this.inputs(column, scope));
    return [...without(scope.columns, columns), { name: nameColumn, inputs: [] }, { name: valueColumn, inputs }];
  }

  private influence(via: Influence, inputs: readonly Input[]): void {
    for (const { column } of inputs) {
      if (!this.influences.some((known) => known.column === column && known.via === via))
        this.influences.push({ column, via });
    }
  }
}

const named = (columns: readonly TracedColumn[], name: string): TracedColumn[] =>
  columns.filter((column) => column.name === name);
const inputsOf = (columns: readonly TracedColumn[]): Input[] => columns.flatMap(({ inputs }) => inputs);
const merged = (name: string, columns: readonly TracedColumn[]): TracedColumn => ({ name, inputs: inputsOf(columns) });

function countsRows({ name, args, over }: Call): boolean {
  return name[0] === "COUNT" && !over && args.every(({ kind }) => kind === "star" || kind === "literal");
}

/** Each column once. An aggregate stays one, whatever is computed from it. */
function through(via: Derivation, inputs: readonly Input[]): Input[] {
  const once = new Map(inputs.map((input) => [input.column, input.via === "aggregate" ? input.via : via]));
  return [...once].map(([column, via]) => ({ column, via }));
}

function renamed(columns: readonly TracedColumn[], names: readonly string[] = []): TracedColumn[] {
  return columns.map(({ name, inputs }, index) => ({ name: names[index] ?? name, inputs }));
}

function single(unnamed: readonly TracedColumn[], alias: Alias | undefined): From {
  const columns = renamed(unnamed, alias?.columns);
  return { tables: [{ name: alias?.name, columns }], columns };
}

function without(columns: readonly TracedColumn[], consumers: readonly Expression[]): TracedColumn[] {
  const consumed = consumers.flatMap(columnsUsed).map(({ name }) => name);
  return columns.filter(({ name }) => !consumed.includes(name));
}

function under(qualifier: readonly string[], { tables, columns }: From): readonly TracedColumn[] {
  return qualifier.length === 0 ? columns : (tables.find(({ name }) => name === qualifier.at(-1))?.columns ?? []);
}

function lookUp(qualifier: readonly string[], name: string, scope: Scope): readonly Input[] | undefined {
  const isIt = (column: TracedColumn): boolean => column.name === name;
  const found = under(qualifier, scope).find(isIt) ?? (qualifier.length === 0 ? scope.aliases.find(isIt) : undefined);
  return found?.inputs ?? (scope.outer && lookUp(qualifier, name, scope.outer));
}
