// What a stage model makes of its input: derived columns and hashes.
import { columnsIn, parsed, replaceColumns } from "../../compiler/editions/user-sql";
import { storedName } from "../../compiler/model/identifiers";
import { parseExpression, parseQuery } from "../../syntax/parse";
import { quoteName, quoteText } from "../../syntax/quoting";
import { outputName } from "../../syntax/references";
import { tokenize } from "../../syntax/tokens";
import { CALLED, type DbtModel, type Evaluator } from "./evaluate";
import { UNKNOWN } from "./jinja";
import type { MacroCall, Tool } from "./macros";
import { columnType, type ColumnType, type Relation, type Relations } from "./relations";
import { type Data, isTrue, listOf, mapOf, namesOf, textOf, Unsupported } from "./values";

const LONGEST_SQL = 100_000;

export interface Derived {
  /** Over the input's columns. Left out where only dbt can compute it. */
  readonly sql?: string;
  readonly type?: ColumnType;
  /** Where it builds on other derived columns: its own text, and what those were at that point. */
  readonly written?: { readonly sql: string; readonly over: ReadonlyMap<string, Derived> };
}

export interface Hashed {
  readonly columns: readonly string[];
  /** Whether it covers every column of the input but those. */
  readonly isExclusion: boolean;
  /** Whether only the recipe for keys, over `columns` in their order, gives it. */
  readonly isKeyLike?: boolean;
  /** Of a hashdiff of datavault4dbt: its own `use_trim` and `use_rtrim`. */
  readonly trimming?: { readonly values?: boolean; readonly lastNulls: boolean };
}

export interface Stage {
  readonly name: string;
  /** The view that dbt builds of it. */
  readonly view: Relation;
  /** What it reads. Left out where its rows can be had only from the view. */
  readonly input?: Relation;
  readonly derived: ReadonlyMap<string, Derived>;
  readonly hashes: ReadonlyMap<string, Hashed>;
  /** A condition on the view that leaves out its ghost rows. */
  readonly realRows?: string;
  /** Whether it calls macros that are nowhere to be found, and so may read any column. */
  readonly hasUnknownMacros?: boolean;
}

export function readStage(model: DbtModel, relations: Relations, evaluator: Evaluator): Stage {
  const reader = new StageReader(evaluator);
  const base = { name: model.name, view: relations.model(model.name), derived: reader.derived, hashes: reader.hashes };
  const stages = model.calls.filter(({ macro }) => macro === "stage");
  const [only] = model.calls.length === 1 ? stages : [];
  const input = only && inputOf(only.args.source_model, relations);
  reader.inputColumns = input?.columns;
  for (const call of model.calls) reader.read(call);
  const isWhole = reader.readAround(model.sql) && !reader.needsView && !input?.isEphemeral;
  const hasUnknownMacros = model.unknown.some((name) => !/^(modules|run_started_at)\./.test(name));
  return { ...base, input: isWhole ? input : undefined, realRows: reader.realRows, hasUnknownMacros };
}

function inputOf(given: unknown, relations: Relations): Relation {
  if (JSON.stringify(given ?? UNKNOWN).includes(UNKNOWN)) {
    throw new Unsupported(
      "Its source_model is missing, or only dbt can work it out. Give its vars with --var NAME=value.",
    );
  }
  const [entry] = Object.entries(mapOf(given));
  return entry ? relations.source(entry[0], String(entry[1])) : relations.model(String(given));
}

class StageReader {
  readonly derived = new Map<string, Derived>();
  readonly hashes = new Map<string, Hashed>();
  inputColumns?: ReadonlyMap<string, ColumnType>;
  needsView = false;
  realRows?: string;

  constructor(private readonly evaluator: Evaluator) {}

  read({ tool, macro, args }: MacroCall): void {
    if (macro === "hash") return this.addHashes(tool, { [String(args.alias)]: args });
    if (macro === "hash_columns") return this.addHashes(tool, args.columns);
    if (macro === "multi_hash") {
      const triples = Array.isArray(args.triples) ? (args.triples as unknown[][]) : [];
      return this.addHashes(
        tool,
        Object.fromEntries(triples.map(([columns, alias, sorts]) => [alias, { columns, is_hashdiff: sorts }])),
      );
    }
    this.needsView ||= [args.derived_columns, args.null_columns, args.missing_columns, args.prejoined_columns].includes(
      UNKNOWN,
    );
    if (tool === "automatedv") this.automateDv(args);
    else this.datavault4dbt(args);
    this.addHashes(tool, args.hashed_columns);
  }

  /** Takes the columns that a SELECT around the macro adds. False if it does anything else. */
  readAround(sql: string): boolean {
    if (isBare(sql)) return true;
    const query = parsed(sql.replace(CALLED, `SELECT * FROM ${CALLED}`).replace(/;\s*$/, ""), parseQuery);
    const items = query?.body.kind === "select" ? query.body.items : [];
    const added = items.filter(({ expression }) => expression.kind !== "star");
    this.addStep(added.map((item) => [outputName(item), { sql: item.text }]));
    const words = query
      ? tokenize(sql)
          .map(({ value }) => value)
          .join(" ")
          .trim()
      : "";
    return new RegExp(`^WITH (\\w+) AS \\( ${CALLED} \\) SELECT \\* (, (?:(?! FROM ).)* )?FROM \\1( ;)?$`, "s").test(
      words,
    );
  }

  private automateDv(args: Data): void {
    const expression = (value: unknown): string => {
      if (Array.isArray(value)) return `CONCAT_WS('||', ${value.map(expression).join(", ")})`;
      const { source_column: column, escape } = mapOf(value);
      if (column === undefined) return constantOr(value);
      return expression(
        isTrue(escape)
          ? [column]
              .flat()
              .map((name) => `"${String(name)}"`)
              .reduce((one, other) => `CONCAT_WS('||', ${one}, ${other})`)
          : column,
      );
    };
    this.addStep(
      Object.entries(mapOf(args.derived_columns)).map(([name, value]) => [
        storedName(name),
        { sql: expression(value) },
      ]),
    );
    for (const [kind, usual] of [
      ["required", "-1"],
      ["optional", "-2"],
    ] as const) {
      const standIn = quoteText(textOf(this.evaluator.variable(`null_key_${kind}`)) ?? usual);
      const [, listed] = Object.entries(mapOf(args.null_columns)).findLast(([key]) => key.toLowerCase() === kind) ?? [];
      this.addStep(
        namesOf(listed).flatMap((name): [string, Derived][] => [
          [`${name}_ORIGINAL`, { sql: quoteIfNeeded(name) }],
          [name, { sql: `IFNULL(${quoteIfNeeded(name)}, ${standIn})` }],
        ]),
      );
    }
    for (const name of Object.keys(mapOf(args.ranked_columns))) this.derived.set(storedName(name), {});
  }

  private datavault4dbt(args: Data): void {
    const variable = (name: string, usual: string): string => dbtVariable(this.evaluator, name) ?? usual;
    const [ldts, rsrc] = [storedName(variable("ldts_alias", "ldts")), storedName(variable("rsrc_alias", "rsrc"))];
    const type = columnType(variable("timestamp_default_dtype", "TIMESTAMP_TZ"));
    this.addStep([
      [ldts, { sql: constantOr(args.ldts), type }],
      [rsrc, { sql: constantOr(args.rsrc) }],
      ...Object.entries(mapOf(args.missing_columns)).map(([name, given]): [string, Derived] => [
        storedName(name),
        { sql: "NULL", type: columnType(String(given)) },
      ]),
    ]);
    this.needsView ||= listOf(args.prejoined_columns).some((join) => Object.keys(mapOf(join)).length > 0);
    this.addStep(
      Object.entries(mapOf(args.derived_columns)).map(([name, given]) => {
        const { value = given, datatype } = mapOf(given);
        const sql = Array.isArray(value) ? undefined : constantOr(value);
        return [storedName(name), { sql, type: datatype ? columnType(String(datatype)) : undefined }];
      }),
    );
    const ghosts = [variable("default_unknown_rsrc", "SYSTEM"), variable("default_error_rsrc", "ERROR")];
    if (args.enable_ghost_records !== false) this.realRows = `${rsrc} NOT IN (${ghosts.map(quoteText).join(", ")})`;
  }

  /** One SELECT. It sees the earlier ones, and its own earlier columns where the input has none of that name. */
  private addStep(columns: readonly (readonly [string, Derived])[]): void {
    const visible = new Map(this.derived);
    for (const [name, { sql, type }] of columns) {
      const whole = sql === undefined ? undefined : inlined(sql, visible);
      const over = new Map([...visible].filter(([other]) => whole !== undefined && mentions(sql, other)));
      const derived = { sql: whole, type, written: sql !== undefined && over.size > 0 ? { sql, over } : undefined };
      const isCopy = derived.sql !== undefined && storedName(derived.sql) === name && !type;
      if (!isCopy) this.derived.set(name, derived);
      const shadowsInput = this.inputColumns?.has(name) ?? mentions(derived.sql, name);
      if (!visible.has(name) && !shadowsInput) visible.set(name, derived);
    }
  }

  private addHashes(tool: Tool, given: unknown): void {
    for (const [name, value] of Object.entries(mapOf(given))) {
      const { columns = Object.keys(mapOf(value)).length > 0 ? [] : value, ...options } = mapOf(value);
      const isHashdiff = isTrue(options.is_hashdiff);
      const listed = listOf(columns).map((column) => textOf(column) ?? UNKNOWN);
      // AutomateDV sorts a hashdiff's columns as they are written, where our recipe goes by their names.
      const sorted = listed.toSorted((a, b) =>
        Buffer.compare(Buffer.from(a.toLowerCase()), Buffer.from(b.toLowerCase())),
      );
      const arePlain = listed.every((column) => /^[a-z_][\w$]*$/i.test(column));
      const isExclusion = isTrue(options.exclude_columns);
      const isInOurOrder = isHashdiff ? arePlain || isExclusion : arePlain && sorted.join() === listed.join();
      const isKeyLike = tool === "automatedv" ? !isInOurOrder : !isHashdiff;
      const parts = (isKeyLike && isHashdiff ? sorted : listed).map((written, index) => {
        if (/^([a-z_][\w$]*|"[^"]+")$/i.test(written)) return storedName(written);
        const part = `${storedName(name)}_PART_${index + 1}`;
        this.addStep([[part, { sql: constantOr(written) }]]);
        return part;
      });
      const values = textOf(options.use_trim) === undefined ? undefined : isTrue(options.use_trim);
      const trimming = isHashdiff ? { values, lastNulls: isTrue(options.use_rtrim) } : undefined;
      this.hashes.set(storedName(name), { columns: parts, isExclusion, isKeyLike, trimming });
    }
  }
}

export function quoteIfNeeded(name: string): string {
  return /^[A-Z_][A-Z0-9_$]*$/.test(name) ? name : quoteName(name);
}

/** A var of datavault4dbt, which may have a value for each platform. */
export function dbtVariable(evaluator: Evaluator, name: string): string | undefined {
  const value = evaluator.variable(`datavault4dbt.${name}`);
  return evaluator.setting(mapOf(value).snowflake ?? value);
}

/** Whether a model is one macro, and no SQL of its own. */
export function isBare(sql: string): boolean {
  const tokens = parsed(sql, tokenize)?.filter(({ kind, value }) => kind !== "end" && value !== ";");
  return tokens?.length === 1;
}

function constantOr(value: unknown): string {
  const text = textOf(value) ?? "NULL";
  return text.startsWith("!") ? quoteText(text.slice(1)) : text;
}

function mentions(sql: string | undefined, name: string): boolean {
  return sql !== undefined && columnsIn(sql).includes(name);
}

function inlined(sql: string, earlier: ReadonlyMap<string, Derived>): string | undefined {
  const tree = sql.length <= LONGEST_SQL ? parsed(sql, parseExpression) : undefined;
  if (!tree) return undefined;
  const used = columnsIn(sql).flatMap((name) => earlier.get(name) ?? []);
  if (used.reduce((length, each) => length + (each.sql?.length ?? Infinity), 0) > LONGEST_SQL) return undefined;
  return replaceColumns(sql, (name) => {
    const inner = earlier.get(name)?.sql;
    return inner === undefined || tree.kind === "column" || /^\w+$/.test(inner) ? inner : `(${inner})`;
  });
}
