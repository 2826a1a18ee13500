// A stage as a source of the model, with only the columns that tables ask for.
import { canonical, columnsIn, parsed } from "../../compiler/editions/user-sql";
import type { SourceModel } from "../../compiler/model";
import { tableLabel, writtenName } from "../../compiler/model/identifiers";
import { formatDataType } from "../../syntax/data-types";
import { parseExpression } from "../../syntax/parse";
import { tokenize } from "../../syntax/tokens";
import { UNKNOWN } from "./jinja";
import { columnType, type ColumnType, type Relation } from "./relations";
import type { Stage } from "./stage";
import { Unsupported } from "./values";

/** A stage has a column that only dbt can compute, so its source must be the view that dbt builds. */
export class NeedsView extends Error {
  constructor(
    readonly stage: string,
    why: string,
  ) {
    super(why);
  }
}

/** What tables may ask differently of one stage. Each such reading is a source of its own. */
export interface Reading {
  readonly appliedAt?: string;
  readonly extractedAt?: string;
  readonly isFull?: boolean;
  /** The column whose date says that a relationship has ended. */
  readonly endedAt?: string;
  readonly recordSource: string;
  /** A text in place of that column's. */
  readonly fixedSource?: string;
  /** A table that reads one stage several times needs as many sources. */
  readonly repeat?: number;
}

const TYPE_OF_CALL: readonly (readonly [RegExp, string])[] = [
  [/^((TRY_)?TO_DATE|DATE|CURRENT_DATE)$/, "date"],
  [/^(CURRENT_TIMESTAMP|GETDATE|LOCALTIMESTAMP|SYSTIMESTAMP|TO_TIMESTAMP_LTZ)$/, "timestamp_ltz"],
  [/^(SYSDATE|TO_TIMESTAMP|TO_TIMESTAMP_NTZ)$/, "timestamp_ntz"],
  [/^TO_TIMESTAMP_TZ$/, "timestamp_tz"],
];

/** Equal for two columns of a stage that hold the same. */
export function meaningOf({ derived }: Stage, name: string): string {
  const rule = derived.get(name);
  return !rule ? name : rule.sql === undefined ? `derived ${name}` : canonical(rule.sql);
}

/** False for a constant, and for the time of the run. */
export function comesFromRow({ derived }: Stage, name: string): boolean {
  const sql = derived.has(name) ? derived.get(name)?.sql : name;
  return sql !== undefined && !sql.includes(UNKNOWN) && columnsIn(sql).length > 0;
}

/** The text that a column always holds. */
export function constantIn({ derived }: Stage, name: string): string | undefined {
  const [token, next] = tokenize(derived.get(name)?.sql ?? "");
  return token?.kind === "string" && next?.kind === "end" && !token.value.includes(UNKNOWN) ? token.value : undefined;
}

/** The type of a stage's column, as far as anything tells. */
export function typeIn(stage: Stage, name: string): ColumnType | undefined {
  const { view, input, derived } = stage;
  const known = view.columns?.get(name) ?? derived.get(name)?.type;
  if (known || !derived.has(name)) return known ?? input?.columns?.get(name);
  const tree = parsed(derived.get(name)?.sql ?? "", parseExpression);
  if (tree?.kind === "column") return input?.columns?.get(tree.name);
  if (tree?.kind === "cast") return columnType(formatDataType(tree.type));
  const type = tree?.kind === "call" ? TYPE_OF_CALL.find(([call]) => call.test(tree.name.join("."))) : undefined;
  return type && { type: type[1] };
}

export class SourceDraft {
  readonly relation: Relation;
  readonly columns = new Map<string, ColumnType>();
  readonly derived = new Map<string, ColumnType & { readonly sql: string }>();
  private readonly inputsOfRules: ReadonlySet<string>;
  private readonly settings: Partial<SourceModel>;

  constructor(
    readonly label: string,
    readonly stage: Stage,
    readonly reading: Reading,
    readonly readsView: boolean,
  ) {
    this.inputsOfRules = new Set(
      [...stage.derived.values()].flatMap(({ sql }) => (sql === undefined ? [] : columnsIn(sql))),
    );
    this.relation = (!readsView && stage.input) || stage.view;
    const time = (name: string | undefined): string | undefined => name && this.column(name, "timestamp_ntz");
    const endedAt = time(reading.endedAt);
    this.settings = {
      recordSource: reading.fixedSource ?? constantIn(stage, reading.recordSource),
      where: readsView ? this.realRows() : undefined,
      appliedAt: time(reading.appliedAt),
      extractedAt: time(reading.extractedAt),
      extract: reading.isFull ? "full" : undefined,
      deletedWhen: endedAt && `${endedAt}::DATE < '9999-12-31'`,
    };
  }

  get hasRecordSource(): boolean {
    return this.settings.recordSource !== undefined;
  }

  /** Adds a column of the stage, and gives its name in the model. `likely` is its type if nothing tells. */
  column(name: string, likely?: string): string {
    const { stage } = this;
    const rule = this.readsView ? undefined : stage.derived.get(name);
    if (!this.readsView && !rule && stage.hashes.has(name))
      throw new NeedsView(stage.name, `a table stores its hash ${name}`);
    if (!rule) return this.declare(name, likely);
    const { sql } = rule;
    if (sql === undefined || sql.includes(UNKNOWN))
      throw new NeedsView(stage.name, `only dbt can compute its column ${name}`);
    const isAlias = parsed(sql, parseExpression)?.kind === "column";
    for (const input of columnsIn(sql)) this.declare(input, isAlias ? likely : undefined);
    // The sign sorts before all else in a name, so the column keeps its place in AutomateDV's hashdiffs.
    const replacesInput = this.inputsOfRules.has(name);
    const label = writtenName(replacesInput ? `${name}$DERIVED` : name);
    const isText = /^'[^']*'$/.test(sql);
    const type = typeIn(stage, name) ?? (isText ? { type: "varchar" } : guessed(likely, this.derived.get(label)));
    this.derived.set(label, { ...type, sql });
    return label;
  }

  /** Adds a column under the name that a table stores it by. */
  alias(name: string, stored: string): void {
    const label = this.column(name);
    if (label === writtenName(stored)) return;
    this.derived.set(
      writtenName(stored),
      this.derived.get(label) ?? { type: "varchar", ...this.columns.get(label), sql: label },
    );
  }

  toModel(): SourceModel {
    const { name } = this.relation;
    const quoted = (part: string): string =>
      /^[A-Z_][A-Z0-9_$]*$/.test(part) ? part : `"${part.replaceAll('"', '""')}"`;
    const derive = [...this.derived].map(([label, { type, sql }]) => [label, { type, sql }] as const);
    return {
      table: [name.database, name.schema, name.name].map(quoted).join("."),
      ...this.settings,
      columns: Object.fromEntries([...this.columns].map(([label, { type }]) => [label, type])),
      derive: derive.length > 0 ? Object.fromEntries(derive) : undefined,
    };
  }

  private declare(name: string, likely: string | undefined): string {
    const { columns, name: table } = this.relation;
    if (name.includes(UNKNOWN))
      throw new Unsupported(`Only dbt can work out the columns of ${this.stage.name}. Write them out.`);
    if (columns && !columns.has(name)) {
      throw new Unsupported(
        `It needs the column ${name}, which ${tableLabel(table)} does not have. Run dbt, and import again.`,
      );
    }
    const label = writtenName(name);
    const known = columns?.get(name) ?? (this.readsView ? typeIn(this.stage, name) : undefined);
    this.columns.set(label, known ?? guessed(likely, this.columns.get(label)));
    return label;
  }

  private realRows(): string | undefined {
    for (const name of columnsIn(this.stage.realRows ?? "")) this.column(name);
    return this.stage.realRows;
  }
}

function guessed(likely: string | undefined, earlier: ColumnType | undefined): ColumnType {
  return { type: likely ?? earlier?.type ?? "varchar", guess: "nothing gives its type" };
}
