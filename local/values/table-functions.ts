import type { ResultColumn } from "../../syntax/connection";
import { INTEGER, isSemiStructured, VARCHAR, VARIANT } from "../../syntax/data-types";
import { coerce } from "./coercion";
import { compilationError, invalidArguments } from "./errors";
import { splitText } from "./functions/text";
import { atPath } from "./json/paths";
import { decode, encode, isObject, type Stored, UNDEFINED } from "./json/stored";
import { routine } from "./routines";
import { once, text } from "../../common/duckdb-sql";
import { storageType, type Typed, type ValueContext } from "./typed";

/** A SELECT to put in a lateral join. Its columns have these names. */
export interface TableFunction {
  readonly sql: string;
  readonly columns: readonly ResultColumn[];
}

export interface FlattenOptions {
  readonly path?: string;
  readonly outer?: boolean;
  readonly recursive?: boolean;
  readonly mode?: string;
}

type Row = Readonly<Record<string, string | number | null>>;

/** One row for each object in a DuckDB list. SEQ tells inputs apart, and like Snowflake's it has gaps. */
function unnested(input: string, list: (input: string) => string, columns: readonly ResultColumn[]): TableFunction {
  const fields = columns.map(({ name }) => {
    const field = `struct_extract(_row, '${name}')`;
    return `${name === "THIS" ? `coalesce(${field}, _input)` : field} AS "${name}"`;
  });
  const rows = `SELECT _input, hash(_input) AS _seq, unnest(${list("_input")}) AS _row FROM (SELECT ${input} AS _input)`;
  return {
    sql: `SELECT _seq AS "SEQ", ${fields.join(", ")} FROM (${rows})`,
    columns: [{ name: "SEQ", type: INTEGER }, ...columns],
  };
}

function* children(parent: Stored, path: string, mode: string, isRecursive: boolean, isInput = false): Generator<Row> {
  const members: [string | number, Stored][] = [];
  if (Array.isArray(parent) && mode !== "OBJECT") parent.forEach((item, index) => members.push([index, item]));
  if (isObject(parent) && mode !== "ARRAY") members.push(...Object.entries(parent));
  // Repeating the whole input in each of its rows would take quadratic space.
  const THIS = isInput ? null : encode(parent);
  for (const [step, value] of members.filter(([, member]) => member !== UNDEFINED)) {
    const isIndex = typeof step === "number";
    const named = /^[A-Za-z_]\w*$/.test(String(step)) ? `${path && "."}${step}` : `['${step}']`;
    const PATH = path + (isIndex ? `[${step}]` : named);
    yield { KEY: isIndex ? null : step, PATH, INDEX: isIndex ? step : null, VALUE: encode(value), THIS };
    if (isRecursive) yield* children(value, PATH, mode, isRecursive);
  }
}

const flattened = routine("flatten", (stored, path, mode, isRecursive, isOuter) => {
  const rows = stored === "" ? [] : [...children(decode(stored), path, mode, isRecursive === "true", true)];
  return JSON.stringify(rows.length === 0 && isOuter === "true" ? [{ PATH: path }] : rows);
});

const FLATTEN_COLUMNS: readonly ResultColumn[] = [
  { name: "KEY", type: VARCHAR },
  { name: "PATH", type: VARCHAR },
  { name: "INDEX", type: INTEGER },
  { name: "VALUE", type: VARIANT },
  { name: "THIS", type: VARIANT },
];

export function flatten(input: Typed, options: FlattenOptions): TableFunction {
  const { path = "", outer = false, recursive = false } = options;
  const mode = options.mode?.toUpperCase() ?? "BOTH";
  if (!input.untyped && !isSemiStructured(input.type)) throw invalidArguments("FLATTEN", [input]);
  if (!["OBJECT", "ARRAY", "BOTH"].includes(mode))
    throw compilationError(`Bad flattening mode '${mode}' (not 'BOTH', 'ARRAY', or 'OBJECT')`);
  const rows = (stored: string): string =>
    flattened(`coalesce(${stored}, '')`, text(path), text(mode), String(recursive), String(outer));
  const shape = JSON.stringify([
    Object.fromEntries(FLATTEN_COLUMNS.map(({ name, type }) => [name, storageType(type)])),
  ]);
  return unnested(atPath(input, path).sql, (stored) => `from_json(${rows(stored)}, ${text(shape)})`, FLATTEN_COLUMNS);
}

export function splitToTable(value: Typed, delimiter: Typed, context: ValueContext): TableFunction {
  const parts = once(
    [value, delimiter].map((operand) => coerce(operand, VARCHAR, context).sql),
    splitText,
  );
  return unnested(parts, (list) => `list_transform(${list}, lambda _part, _index: {"INDEX": _index, "VALUE": _part})`, [
    { name: "INDEX", type: INTEGER },
    { name: "VALUE", type: VARCHAR },
  ]);
}
