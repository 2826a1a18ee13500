// A stage as a source of the model, with only the columns that tables ask for.
import { canonical, columnsIn, parsed } from "../../compiler/editions/user-sql";
import type { SourceModel } from "../../compiler/model";
import { storedName, tableLabel, writtenName } from "../../compiler/model/identifiers";
import { formatDataType } from "../../syntax/data-types";
import { parseExpression } from "../../syntax/parse";
import { tokenize } from "../../syntax/tokens";
import { UNKNOWN } from "./jinja";
import { columnType, type ColumnType, type Relation } from "./relations";
import { quoteIfNeeded, type Stage } from "./stage";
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
  /** Rows in which one of these is null are left out. */
  readonly required?: readonly string[];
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
export function comesFromRow({ derived, hasUnknownMacros = false }: Stage, name: string): boolean {
  const sql = derived.has(name) ? derived.get(name)?.sql : quoteIfNeeded(name);
  // What only dbt can compute may well come from the row.
  if (sql === undefined || (hasUnknownMacros && sql.includes(UNKNOWN))) return true;
  return columnsIn(sql).some((column) => !column.includes(UNKNOWN));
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
  private readonly aliases = new Set<string>();
  private readonly settings: Partial<SourceModel>;

  constructor(
    readonly label: string,
    readonly stage: Stage,
    readonly reading: Reading,
    readonly readsView: boolean,
  ) {
    this.relation = (!readsView && stage.input) || stage.view;
    const time = (name: string | undefined): string | undefined => name && this.column(name, "timestamp_ntz");
    const endedAt = time(reading.endedAt);
    this.settings = {
      recordSource: reading.fixedSource ?? this.recordSource(),
      where: this.filter(),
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
    const label = writtenName(name);
    const isText = /^'[^']*'$/.test(sql);
    const type = typeIn(stage, name) ?? (isText ? { type: "varchar" } : guessed(likely, this.derived.get(label)));
    this.derived.set(label, { ...type, sql });
    if (!this.inOrder()) throw new NeedsView(stage.name, `its column ${name} and another replace each other`);
    return label;
  }

  /** Adds a column under the name that a table stores it by. */
  alias(name: string, stored: string): void {
    const label = this.column(name);
    if (name === stored) return;
    const rule = this.derived.get(label) ?? { type: "varchar", ...this.columns.get(label), sql: quoteIfNeeded(name) };
    const rival =
      this.derived.get(writtenName(stored)) ?? (this.readsView ? undefined : this.stage.derived.get(stored));
    if (this.columns.has(writtenName(stored)) || (rival && rival.sql !== rule.sql)) throw this.clash(stored);
    this.aliases.add(stored);
    this.derived.set(writtenName(stored), rule);
  }

  toModel(): SourceModel {
    const { name } = this.relation;
    const derive = (this.inOrder() ?? []).map(
      ([label, sql]) => [label, { type: this.derived.get(label)?.type ?? "", sql }] as const,
    );
    return {
      table: [name.database, name.schema, name.name].map(quoteIfNeeded).join("."),
      ...this.settings,
      columns: Object.fromEntries([...this.columns].map(([label, { type }]) => [label, type])),
      derive: derive.length > 0 ? Object.fromEntries(derive) : undefined,
    };
  }

  /**
   * A rule of ours sees those before it, and a stage's sees its input. So what reads a column comes before what
   * replaces it, and what builds on other rules comes last. Undefined where no order will do.
   */
  private inOrder(): [label: string, sql: string][] | undefined {
    const built = new Map([...this.stage.derived.keys()].flatMap((name) => this.asWritten(name)));
    const plain = [...this.derived].filter(([label]) => !built.has(label));
    const ordered: [string, string][] = [];
    while (plain.length > 0) {
      const next = plain.findIndex(([label]) =>
        plain.every(([other, { sql }]) => other === label || !columnsIn(sql).includes(storedName(label))),
      );
      if (next < 0) return undefined;
      for (const [label, { sql }] of plain.splice(next, 1)) ordered.push([label, sql]);
    }
    return [...ordered, ...built];
  }

  /** A rule may name another only if that has a sure type, since it is cast to it. */
  private asWritten(name: string): [label: string, sql: string][] {
    const { sql, over } = this.stage.derived.get(name)?.written ?? {};
    if (this.readsView || sql === undefined || !this.derived.has(writtenName(name))) return [];
    const places = [...this.stage.derived.keys()];
    const meansTheSame = (used: string): boolean => {
      const rule = this.derived.get(writtenName(used));
      if (!over?.has(used)) return !rule;
      const isInForce = over.get(used) === this.stage.derived.get(used) && places.indexOf(used) < places.indexOf(name);
      return isInForce && rule !== undefined && !rule.guess;
    };
    return columnsIn(sql).every(meansTheSame) ? [[writtenName(name), sql]] : [];
  }

  /** SQL around a stage may change what looks like a constant. */
  private recordSource(): SourceModel["recordSource"] {
    const { stage, reading } = this;
    const constant = stage.input && constantIn(stage, reading.recordSource);
    const isOfRun = stage.derived.get(reading.recordSource)?.sql?.includes(UNKNOWN) && !this.readsView;
    return constant ?? (isOfRun ? undefined : { column: this.column(reading.recordSource) });
  }

  private declare(name: string, likely: string | undefined): string {
    if (this.aliases.has(name)) throw this.clash(name);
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

  private clash(name: string): Unsupported {
    return new Unsupported(`Two tables mean different columns of ${this.stage.name} by ${name}. Rename one of them.`);
  }

  private filter(): string | undefined {
    const realRows = this.readsView ? this.stage.realRows : undefined;
    for (const name of columnsIn(realRows ?? "")) this.column(name);
    const required = (this.reading.required ?? []).map(
      (name) => `${quoteIfNeeded(storedName(this.column(name)))} IS NOT NULL`,
    );
    return [realRows ?? [], required].flat().join(" AND ") || undefined;
  }
}

function guessed(likely: string | undefined, earlier: ColumnType | undefined): ColumnType {
  return { type: likely ?? earlier?.type ?? "varchar", guess: "nothing gives its type" };
}
