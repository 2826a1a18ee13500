import type { Expression } from "../../syntax/ast";
import type { Cursor } from "../../syntax/cursor";
import {
  BINARY,
  BOOLEAN,
  type DataType,
  DATE,
  FLOAT,
  formatDataType,
  INTEGER,
  parseDataType,
  TIMESTAMP_NTZ,
  VARCHAR,
  VARIANT,
} from "../../syntax/data-types";
import { readExpression } from "../../syntax/parse";
import { notSupported } from "../account/errors";
import type { Executable } from "../account/extension";
import { type Layout, numberColumn, status, tabulate } from "../account/results";
import type { LocalSession } from "../account/session";
import { Translation } from "../account/translation";
import { insertRows } from "../account/writes";
import { type Relation, translateExpression } from "../query";
import { cast, NULL, type Typed } from "../values";
import { text } from "../../common/duckdb-sql";
import { inLittleMemory } from "./memory";
import { readLocation, readOptions, type StagedFile, stageOf } from "./user-stage";

const OPTIONS = { TYPE: ["PARQUET"], USE_LOGICAL_TYPE: ["TRUE"], ON_ERROR: ["ABORT_STATEMENT"], FORCE: ["TRUE"] };

const PARQUET_TYPES: Readonly<Record<string, DataType>> = {
  VARCHAR,
  BOOLEAN,
  DATE,
  BLOB: BINARY,
  DOUBLE: FLOAT,
  TIMESTAMP: TIMESTAMP_NTZ,
};

function typeOf(stored: string): DataType {
  if (stored.startsWith("DECIMAL")) return parseDataType(stored);
  const type = /^U?(TINY|SMALL|BIG)?INT(EGER)?$/.test(stored) ? INTEGER : PARQUET_TYPES[stored];
  if (type) return type;
  throw notSupported(`a staged column of the type ${stored}`);
}

/** The name in `$1:name`. */
function fieldName(node: Expression): string | undefined {
  if (node.kind !== "element" || node.operand.kind !== "position" || node.operand.position !== 1) return undefined;
  return node.key.kind === "literal" ? node.key.value : undefined;
}

/** Makes a variable of each `$1:name`. It is a VARIANT, but one that is cast at once need never become one. */
function withFieldsAsVariables(node: Expression, isCast = false): Expression {
  const name = fieldName(node);
  if (name !== undefined) {
    const operand = { kind: "variable", sigil: ":", name } as const;
    return isCast ? operand : { kind: "cast", operand, type: VARIANT, try: false };
  }
  if (node.kind === "cast") return { ...node, operand: withFieldsAsVariables(node.operand, !node.try) };
  if (node.kind === "call") return { ...node, args: node.args.map((argument) => withFieldsAsVariables(argument)) };
  if (node.kind === "literal") return node;
  throw notSupported("a COPY transformation with more than $1:name, literals, casts and functions");
}

function readParquet({ path }: StagedFile): string {
  return `read_parquet(${text(path)}, hive_partitioning = false)`;
}

async function transformed(session: LocalSession, file: StagedFile, items: readonly Expression[]): Promise<Relation> {
  const source = readParquet(file);
  const { rows: fields } = await session.channel.run(`DESCRIBE FROM ${source}`);
  const { environment } = new Translation(session);
  const variable = ({ name }: { readonly name: string }): Typed => {
    const index = fields.findIndex(([field]) => field === name);
    return index < 0
      ? cast(NULL, VARIANT, environment.values)
      : { sql: `file.f${index}`, type: typeOf(String(fields[index]?.[1])) };
  };
  const values = items.map((item) => translateExpression(item, Object.assign(environment, { variable })));
  const selected = values.map(({ sql }, index) => `${sql} AS c${index}`);
  return {
    sql: `(SELECT ${selected.join(", ")} FROM ${source} AS file(${fields.map((_, index) => `f${index}`).join(", ")}))`,
    columns: values.map(({ type }, index) => ({ name: `$${index + 1}`, type, physical: `c${index}` })),
  };
}

/** One insert takes all the files, so that it loads them all or none. */
function together(relations: readonly Relation[]): Relation {
  const layouts = new Set(relations.map(({ columns }) => columns.map(({ type }) => formatDataType(type)).join()));
  if (layouts.size > 1) throw notSupported("COPY of files whose fields differ in type, without casts");
  return { sql: `(${relations.map(({ sql }) => sql).join(" UNION ALL ")})`, columns: relations[0]?.columns ?? [] };
}

const LOADED: Layout<[file: StagedFile, rows: string]> = {
  file: ({ name }) => name,
  status: () => "LOADED",
  rows_parsed: numberColumn((_file, rows) => rows),
  rows_loaded: numberColumn((_file, rows) => rows),
};

/** `COPY INTO table (columns) FROM (SELECT … FROM @~/path) FILE_FORMAT = (TYPE = PARQUET) FORCE = TRUE` */
export function parseCopy(cursor: Cursor): Executable {
  cursor.expect("COPY", "INTO");
  const table = cursor.name();
  const columns = cursor.at("(") ? cursor.parenthesized(() => cursor.columnName()) : undefined;
  if (!cursor.accept("FROM", "(", "SELECT")) throw notSupported("COPY without FROM (SELECT … FROM @~/…)");
  const items = cursor.list(() => withFieldsAsVariables(readExpression(cursor)));
  cursor.expect("FROM");
  const prefix = readLocation(cursor);
  cursor.expect(")");
  const options = readOptions(cursor, OPTIONS);
  cursor.expectEnd();
  if (!options.has("TYPE")) throw notSupported("COPY without FILE_FORMAT = (TYPE = PARQUET)");
  if (!options.has("FORCE")) throw notSupported("COPY without FORCE = TRUE: it keeps no history of loaded files");
  return async (caller) => {
    const session = caller as LocalSession;
    const files = stageOf(session.account).list(prefix);
    const [largest] = files.toSorted((a, b) => b.size - a.size);
    if (!largest) return status("Copy executed with 0 files processed.");
    const relations: Relation[] = [];
    const loaded: [StagedFile, string][] = [];
    for (const file of files) {
      relations.push(await transformed(session, file, items));
      const { rows } = await session.channel.run(`SELECT count(*) FROM ${readParquet(file)}`);
      loaded.push([file, String(rows[0]?.[0])]);
    }
    const { rowsAffected } = await inLittleMemory(session.account.store, largest, () =>
      insertRows(session, table, together(relations), columns),
    );
    return { ...tabulate(LOADED, loaded), rowsAffected };
  };
}
