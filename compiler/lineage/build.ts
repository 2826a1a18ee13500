import type { Query } from "../../syntax/ast";
import { parseQuery } from "../../syntax/parse";
import { parsed } from "../editions/user-sql";
import { stagingView } from "../names";
import { CREATION_ORDER } from "../objects";
import type { Plan, PlannedObject } from "../plan";
import { markPersonal } from "../privacy/spread";
import type { DerivedColumn, Source, VaultTable } from "../vault";
import { connect, type Dataset, type Input, type LineageColumn } from "./graph";
import { traceQuery, type TracedQuery } from "./queries";
import { namesIn, wordsIn } from "./user-sql";

type Described = Pick<LineageColumn, "name" | "type" | "description" | "expression" | "renamedFrom">;

/** The sources, tables and views of a vault, with every column tied to those that it is made of. */
export function lineageOf(plan: Plan): Dataset[] {
  const datasets = new LineageBuilder(plan).build();
  markPersonal(plan, datasets);
  return datasets;
}

function inputsVia<const Via>(via: Via, columns: readonly LineageColumn[]): Input<Via>[] {
  return columns.map((column) => ({ column, via }));
}

class LineageBuilder {
  private readonly inVault = new Map<string, Dataset>();
  private readonly stored = new Map<Dataset, VaultTable>();
  private readonly sources = new Map<Source, Dataset>();
  private readonly columns = new Map<Dataset, Map<string, LineageColumn>>();

  constructor(private readonly plan: Plan) {}

  /** Every dataset exists before any is tied to a query, since rules may be declared in any order. */
  build(): Dataset[] {
    for (const planned of CREATION_ORDER.flatMap(({ datasets }) => datasets?.(this.plan) ?? [])) {
      if (planned.shownAs !== "table") this.addView(planned, planned.shownAs);
      else
        this.addTable(planned, "columns" in planned ? planned.columns : this.traced(parseQuery(planned.query)).columns);
    }
    for (const source of this.plan.vault.sources) this.addSource(source);
    for (const [dataset, table] of this.stored) this.mapTable(dataset, table);
    return [...this.sources.values(), ...this.inVault.values()];
  }

  private add(identity: Omit<Dataset, "columns" | "influences">, described: readonly Described[]): Dataset {
    const dataset: Dataset = { ...identity, columns: [], influences: [] };
    for (const { name, type, description, expression, renamedFrom } of described) {
      dataset.columns.push({ dataset, name, type, description, expression, renamedFrom, inputs: [], outputs: [] });
    }
    this.columns.set(dataset, new Map(dataset.columns.map((column) => [column.name, column])));
    return dataset;
  }

  private columnsNamed(dataset: Dataset | undefined, names: readonly string[]): LineageColumn[] {
    const columns = dataset && this.columns.get(dataset);
    return names.flatMap((name) => columns?.get(name) ?? []);
  }

  private addTable({ name: object, owner }: PlannedObject, columns: readonly Described[]): void {
    if (owner === "vault" || !("type" in owner)) return;
    const dataset = this.add({ name: object.name, kind: owner.type, owner, object }, columns);
    this.inVault.set(object.name, dataset);
    this.stored.set(dataset, owner);
  }

  private addView({ name: object, owner, query }: PlannedObject & { query: string }, kind: "view" | "function"): void {
    if (owner === "vault") return;
    const { columns } = this.traced(parseQuery(query));
    const described = columns.map(({ name, inputs: [first] }) =>
      first?.via === "copy" ? { ...first.column, name, renamedFrom: undefined } : { name },
    );
    const dataset = this.add({ name: object.name, kind, owner, object }, described);
    dataset.columns.forEach((column, index) => connect(column, columns[index]?.inputs ?? []));
    this.inVault.set(object.name, dataset);
  }

  private addSource(source: Source): void {
    const { origin } = source;
    const { flatten } = source;
    const withSql = (column: DerivedColumn): Described => ({
      ...column,
      expression: column === flatten?.element || column === flatten?.index ? `FLATTEN(${flatten.array})` : column.sql,
    });
    const dataset = this.add(
      {
        name: this.inVault.has(source.name) ? `SOURCES.${source.name}` : source.name,
        kind: origin.kind === "table" ? "source" : "derived source",
        owner: source,
        object: origin.kind === "table" ? origin.table : stagingView(this.plan.vault.settings, source),
      },
      [...source.columns, ...source.derived.map(withSql)],
    );
    this.sources.set(source, dataset);
    const used = (expression: string | undefined): LineageColumn[] =>
      this.columnsNamed(dataset, namesIn(expression, source.columns));
    for (const target of dataset.columns) connect(target, inputsVia("expression", used(target.expression)));
    const filters = new Set([
      ...used(source.where),
      ...used(source.deletedWhen),
      ...source.checks.flatMap(({ sql, onFail }) => (onFail === "warn" ? [] : used(sql))),
    ]);
    dataset.influences.push(...inputsVia("filter", [...filters]));
    if (origin.kind === "table") return;

    const tree = parsed(origin.query, parseQuery);
    const { columns, influences, unnamed } = tree ? this.traced(tree) : this.guessed(origin.query, source);
    for (const column of dataset.columns.filter(({ expression }) => expression === undefined)) {
      const found = columns.filter(({ name }) => name === column.name);
      connect(column, found.length > 0 ? found.flatMap(({ inputs }) => inputs) : unnamed);
    }
    dataset.influences.push(...influences);
  }

  /** Without a syntax tree, each column of a query may come from any that it names, or from its namesake, in any table that it names. */
  private guessed(query: string, { columns }: Source): TracedQuery {
    const words = wordsIn(query);
    const inputsOf = (name: string): Input[] =>
      inputsVia(
        "expression",
        words.flatMap((word) => this.columnsNamed(this.inVault.get(word), [...words, name])),
      );
    return { columns: columns.map(({ name }) => ({ name, inputs: inputsOf(name) })), influences: [], unnamed: [] };
  }

  private mapTable(dataset: Dataset, table: VaultTable): void {
    for (const { column: name, from, inputs, via } of table.kind.lineage(table)) {
      const origin = "origin" in from ? this.sources.get(from) : this.inVault.get(from.table);
      const [target] = name === undefined ? [] : this.columnsNamed(dataset, [name]);
      if (target) connect(target, inputsVia(via, this.columnsNamed(origin, inputs)));
    }
  }

  private traced(query: Query): TracedQuery {
    const { database, schemas } = this.plan.vault.settings;
    return traceQuery(query, (path) => {
      const dataset = (path.at(-3) ?? database) === database ? this.inVault.get(path.at(-1) ?? "") : undefined;
      return dataset?.object.schema === (path.at(-2) ?? schemas.vault) ? dataset : undefined;
    });
  }
}
