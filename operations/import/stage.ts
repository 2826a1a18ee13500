// What a stage model makes of its input: derived columns and hashes.
import { columnsIn, parsed, replaceColumns } from "../../compiler/editions/user-sql";
import { storedName } from "../../compiler/model/identifiers";
import { parseExpression, parseQuery } from "../../syntax/parse";
import { quoteText } from "../../syntax/quoting";
import { outputName } from "../../syntax/references";
import { tokenize } from "../../syntax/tokens";
import { CALLED, type DbtModel, type Evaluator } from "./evaluate";
import { UNKNOWN } from "./jinja";
import type { MacroCall } from "./macros";
import { columnType, type ColumnType, type Relation, type Relations } from "./relations";
import { type Data, isTrue, listOf, mapOf, namesOf, textOf, Unsupported } from "./values";

const LONGEST_SQL = 100_000;

export interface Derived {
  /** Over the input's columns. Left out where only dbt can compute it. */
  readonly sql?: string;
  readonly type?: ColumnType;
}

export interface Hashed {
  readonly columns: readonly string[];
  /** Whether it covers every column of the input but those. */
  readonly isExclusion: boolean;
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
}

export function readStage(model: DbtModel, relations: Relations, evaluator: Evaluator): Stage {
  const reader = new StageReader(evaluator);
  const base = { name: model.name, view: relations.model(model.name), derived: reader.derived, hashes: reader.hashes };
  const stages = model.calls.filter(({ macro }) => macro === "stage");
  const [only] = model.calls.length === 1 ? stages : [];
  const input = only && inputOf(only.args.source_model, relations);
  reader.inputColumns = input?.columns;
  for (const call of model.calls) reader.read(call);
  const isWhole = reader.readAround(model.sql) && !reader.needsView;
  return { ...base, input: isWhole ? input : undefined, realRows: reader.realRows };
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
    if (macro === "hash") return this.addHashes({ [String(args.alias)]: args.columns });
    if (macro === "hash_columns") return this.addHashes(args.columns);
    if (macro === "multi_hash") {
      const triples = Array.isArray(args.triples) ? (args.triples as unknown[][]) : [];
      return this.addHashes(Object.fromEntries(triples.map(([columns, alias]) => [alias, columns])));
    }
    this.needsView ||= [args.derived_columns, args.null_columns, args.missing_columns, args.prejoined_columns].includes(
      UNKNOWN,
    );
    if (tool === "automatedv") this.automateDv(args);
    else this.datavault4dbt(args);
    this.addHashes(args.hashed_columns);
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
      this.addStep(
        namesOf(mapOf(args.null_columns)[kind]).flatMap((name): [string, Derived][] => [
          [`${name}_ORIGINAL`, { sql: name }],
          [name, { sql: `IFNULL(${name}, ${standIn})` }],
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
      const derived = { sql: sql === undefined ? undefined : inlined(sql, visible), type };
      const isCopy = derived.sql !== undefined && storedName(derived.sql) === name && !type;
      if (!isCopy) this.derived.set(name, derived);
      const shadowsInput = this.inputColumns?.has(name) ?? mentions(derived.sql, name);
      if (!visible.has(name) && !shadowsInput) visible.set(name, derived);
    }
  }

  private addHashes(given: unknown): void {
    for (const [name, value] of Object.entries(mapOf(given))) {
      const { columns = Object.keys(mapOf(value)).length > 0 ? [] : value, exclude_columns: excludes } = mapOf(value);
      const parts = listOf(columns).map((column, index) => {
        const written = textOf(column) ?? UNKNOWN;
        if (/^([a-z_][\w$]*|"[^"]+")$/i.test(written)) return storedName(written);
        const part = `${storedName(name)}_PART_${index + 1}`;
        this.addStep([[part, { sql: constantOr(written) }]]);
        return part;
      });
      this.hashes.set(storedName(name), { columns: parts, isExclusion: isTrue(excludes) });
    }
  }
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
