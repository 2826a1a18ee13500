// When a table under a view is replaced, Snowflake soon stops showing the view's streams as stale, and says that they
// have no data. So nothing fires the root, and nothing fails. But such a stream is older than a table that it reads.
import type { Settings } from "../../settings";
import { id, list, sql, text, type Sql } from "../../sql";
import type { ObjectName } from "../../vault";
import { question, together, type Fields, type Inquiry } from "../../deployment/probes";
import { unquoted } from "../ddl";
import { MANAGED } from "../seal";

export interface LostStream {
  readonly name: string;
  /** The table that was replaced under it, if that is known to be the cause. */
  readonly replacedTable: string | null;
}

interface StreamRow {
  name: string;
  created: number;
  stale?: string | boolean;
  tables?: string;
}

type TableRow = ObjectName & { readonly created: number };

const PART = String.raw`("(?:[^"]|"")*"|[^\s".,]+)`;
const FULL_NAME = new RegExp([PART, PART, PART].join("\\."), "g");

const milliseconds = (time: Sql): Sql => sql`DATE_PART('EPOCH_MILLISECOND', ${time})`;

/** The staging schema's streams that have lost their place, whether or not Snowflake shows them as stale. */
export function* findLostStreams({ database, schemas }: Settings): Inquiry<LostStream[]> {
  const fields = {
    name: sql`"name"`,
    created: milliseconds(sql`"created_on"`),
    stale: sql`"stale"`,
    tables: sql`"base_tables"`,
  };
  const ours = sql`$1 WHERE STARTSWITH("comment", ${text(MANAGED)})`;
  const show = sql`SHOW STREAMS IN SCHEMA ${id(database)}.${id(schemas.staging)}`;
  const { streams } = yield* together({ streams: question<StreamRow>("stream-tables", [[fields, ours]], show) });
  const read = streams.flatMap(tablesOf);
  const databases = [...new Set(read.map((table) => table.database))];
  const selects = databases.map((each) => creationTimes(each, read));
  const { tables } = yield* together({ tables: read.length > 0 ? question("table-ages", selects) : undefined });
  const created = new Map(tables.map((table) => [label(table), table.created]));

  return streams.flatMap((stream) => {
    const newer = tablesOf(stream)
      .map(label)
      .find((table) => (created.get(table) ?? 0) > stream.created);
    return newer || String(stream.stale) === "true" ? { name: stream.name, replacedTable: newer ?? null } : [];
  });
}

/** Snowflake lists them with commas between them, and quotes only those parts of a name that need it. */
function tablesOf({ tables = "" }: StreamRow): ObjectName[] {
  return [...tables.matchAll(FULL_NAME)].map((parts) => {
    const [database = "", schema = "", name = ""] = parts.slice(1).map(unquoted);
    return { database, schema, name };
  });
}

function creationTimes(database: string, tables: readonly ObjectName[]): [Fields<TableRow>, Sql] {
  const among = (part: "schema" | "name"): Sql => list([...new Set(tables.map((table) => table[part]))].map(text));
  return [
    { database: text(database), schema: sql`TABLE_SCHEMA`, name: sql`TABLE_NAME`, created: milliseconds(sql`CREATED`) },
    sql`${id(database)}.INFORMATION_SCHEMA.TABLES
      WHERE TABLE_TYPE = 'BASE TABLE' AND TABLE_SCHEMA IN (${among("schema")}) AND TABLE_NAME IN (${among("name")})`,
  ];
}

function label({ database, schema, name }: ObjectName): string {
  return `${database}.${schema}.${name}`;
}
