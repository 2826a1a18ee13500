// Where dbt has built each model and finds each source, and the columns there.
import { storedName } from "../../compiler/model/identifiers";
import { readableType } from "../../compiler/model/layouts";
import type { ObjectName } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { formatDataType, VARCHAR } from "../../syntax/data-types";
import { describeTable } from "../sources/describe";
import type { Evaluator, Target } from "./evaluate";
import type { DbtProject, ModelFile } from "./project";
import { type Data, listOf, mapOf, member, textOf, Unsupported } from "./values";

export interface ColumnType {
  /** As a model spells it. */
  readonly type: string;
  /** Why it may be wrong. */
  readonly guess?: string;
}

export interface Relation {
  readonly name: ObjectName;
  /** Whether a catalog or the account has confirmed the name. */
  isConfirmed: boolean;
  /** dbt builds nothing of it. */
  isEphemeral?: boolean;
  /** Left out where nothing lists them. */
  columns?: ReadonlyMap<string, ColumnType>;
}

export class Relations {
  private readonly catalog: Data;
  private readonly found = new Map<string, Relation>();
  private readonly nodes: ReadonlyMap<string, Pick<ModelFile, "config">>;

  constructor(
    private readonly project: DbtProject,
    models: readonly Pick<ModelFile, "name" | "config">[],
    private readonly evaluator: Evaluator,
    private readonly target: Target,
  ) {
    const { nodes, sources } = project.catalog();
    this.catalog = { ...mapOf(nodes), ...mapOf(sources) };
    this.nodes = new Map([...project.seeds, ...models].map((node) => [node.name, node]));
  }

  model(name: string): Relation {
    const { config = {} } = this.nodes.get(name) ?? {};
    const ids = ["model", "seed", "snapshot"].map((kind) => `${kind}.${this.project.name}.${name}`);
    const relation = this.lookUp(ids, () => {
      const schema = this.generated("schema", config.schema, name, (own) =>
        [this.target.schema, own].filter(Boolean).join("_"),
      );
      const database = this.generated("database", config.database, name, (own) => own ?? this.target.database);
      return [database, schema, this.generated("alias", config.alias, name, (own) => own ?? name)];
    });
    return Object.assign(relation, { isEphemeral: config.materialized === "ephemeral" });
  }

  source(sourceName: string, tableName: string): Relation {
    const named = (name: string) => (entry: Data) => textOf(entry.name)?.toLowerCase() === name.toLowerCase();
    const tablesOf = (source: Data): Data[] => listOf(source.tables).map(mapOf);
    const source = this.project.sources.filter(named(sourceName)).find((each) => tablesOf(each).some(named(tableName)));
    const table = source && tablesOf(source).find(named(tableName));
    if (!source || !table) {
      throw new Unsupported(
        `It reads the source ${sourceName}.${tableName}, which the project does not declare. Declare it.`,
      );
    }
    return this.lookUp([`source.${this.project.name}.${sourceName}.${tableName}`], () => {
      const quoting = { ...mapOf(source.quoting), ...mapOf(table.quoting) };
      const part = (key: string, value: unknown, otherwise: string): string => {
        const text = this.evaluator.setting(value) ?? otherwise;
        return quoting[key] === true ? `"${text}"` : text;
      };
      return [
        part("database", source.database, this.target.database),
        part("schema", source.schema, sourceName),
        part("identifier", table.identifier, tableName),
      ];
    });
  }

  /** Asks the account for the columns of each relation that has been looked up. */
  async describe(connection: Connection): Promise<void> {
    for (const relation of this.found.values()) {
      const columns = await describeTable(connection, relation.name);
      if (!columns) continue;
      relation.isConfirmed = true;
      relation.columns = new Map(columns.map(({ name, type }) => [name, columnType(type)]));
    }
  }

  get all(): Relation[] {
    return [...this.found.values()];
  }

  /** A project may have a macro of its own for each part of a name. */
  private generated(part: string, custom: unknown, name: string, otherwise: (own?: string) => string): string {
    const own = this.evaluator.setting(custom);
    const macro = `generate_${part}_name`;
    const variables = { own: own ?? null, node: { name, resource_type: "model" } };
    const generated =
      this.project.macrosOf().has(macro) && this.evaluator.setting(`{{ ${macro}(own, node) }}`, variables);
    return generated || otherwise(own);
  }

  private lookUp(ids: readonly string[], parts: () => string[]): Relation {
    const [id = ""] = ids;
    const known = this.found.get(id);
    if (known) return known;
    const entry = ids.map((each) => member(this.catalog, each)).find(namesItsPlace);
    const listed = mapOf(mapOf(entry).metadata);
    const [database = "", schema = "", name = ""] = entry
      ? [listed.database, listed.schema, listed.name].map(String)
      : parts().map(storedName);
    const columns = Object.values(mapOf(mapOf(entry).columns))
      .map(mapOf)
      .toSorted((a, b) => Number(a.index) - Number(b.index))
      .map((column) => [String(column.name), columnType(String(column.type))] as const);
    const relation = {
      name: { database, schema, name },
      isConfirmed: Boolean(entry),
      columns: entry ? new Map(columns) : undefined,
    };
    this.found.set(id, relation);
    return relation;
  }
}

function namesItsPlace(entry: unknown): boolean {
  const { database, schema, name } = mapOf(mapOf(entry).metadata);
  return [database, schema, name].every((part) => typeof part === "string" && part !== "");
}

export function columnType(described: string): ColumnType {
  const type = readableType(described);
  if (!type) return { type: "varchar", guess: `its type ${described} is none that a vault stores` };
  const spelled = formatDataType(type) === formatDataType(VARCHAR) ? "varchar" : formatDataType(type).toLowerCase();
  const guess = /^number$/i.test(described) ? "dbt's catalog gives no number its scale; --live does" : undefined;
  return { type: spelled.replace(/^(time\w*)\(9\)$/, "$1"), guess };
}
