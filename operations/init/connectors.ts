// Tables that a known connector fills. Their system columns say how to read them, and are no data.
import { storedName } from "../../compiler/model/identifiers";
import { BOOLEAN, FLOAT, INTEGER, isSemiStructured, VARCHAR, VARIANT, type DataType } from "../../syntax/data-types";
import { quoteName, quoteText } from "../../syntax/quoting";
import { shortType } from "../format/data-type";
import { type FoundColumn, type FoundTable, label, unused } from "./tables";

export async function recognize(table: FoundTable): Promise<FoundTable> {
  return fivetran(table) ?? (await debezium(table)) ?? table;
}

const named = ({ columns }: FoundTable, name: string): FoundColumn | undefined =>
  columns.find((column) => storedName(column.name).toUpperCase() === name);

/** https://fivetran.com/docs/core-concepts/system-columns-and-tables */
function fivetran(table: FoundTable): FoundTable | undefined {
  const [synced, started, deleted] = ["SYNCED", "START", "DELETED"].map((name) => named(table, `_FIVETRAN_${name}`));
  // In history mode each version has a row, whose sync time changes when it ends.
  const appliedAt = (started ?? synced)?.name;
  if (!synced || appliedAt === undefined) return undefined;
  const capture = "table" in table.origin ? "changes" : undefined;
  const isData = (name: string): boolean => !label(name).startsWith("fivetran_");
  const declaredKey = table.declaredKey?.filter(isData);
  return {
    ...table,
    columns: table.columns.filter(({ name }) => isData(name)),
    declaredKey: declaredKey?.length ? declaredKey : undefined,
    connector: {
      guess: "By its system columns, Fivetran fills it.",
      columns: table.columns,
      appliedAt,
      showsDeletes: !started && (deleted ?? capture) !== undefined,
      keys: () => ({ capture, deletedWhen: deleted && inSql(deleted) }),
    },
  };
}

type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A change event has the row `before` and `after`, and the letter of its operation in `op`. */
async function debezium(table: FoundTable): Promise<FoundTable | undefined> {
  const envelope = await findEnvelope(table);
  if (!envelope) return undefined;
  const { part, rows, origins } = envelope;
  const taken = new Set(table.columns.map(({ name }) => label(name)));
  const take = (wanted: string): string => {
    const name = unused(wanted, taken);
    taken.add(name);
    return name;
  };
  const fields = [...new Set(rows.flatMap((row) => Object.keys(row)))].map((key) => ({
    key,
    name: take(label(key)),
    type: typeOf(rows.map((row) => row[key])),
  }));
  if (fields.length === 0) return undefined;
  const [op, appliedAt, orderBy] = [take("dbz_op"), take("dbz_changed_at"), take("dbz_order")];
  const metadata = named(table, "RECORD_METADATA");
  const messageKeys = (await sample(table, metadata)).map(({ key }) => (typeof key === "string" ? parsed(key) : key));
  const messageKey = messageKeys.filter(isObject).map((key) => (isObject(key.payload) ? key.payload : key))[0] ?? {};
  const declaredKey = fields.flatMap(({ key, name }) => (Object.hasOwn(messageKey, key) ? name : []));

  const field = (side: string, key: string): string =>
    `${part(side)}${/^[A-Za-z_]\w*$/.test(key) ? `:${key}` : `[${quoteText(key)}]`}`;
  // One transaction's events can share a millisecond, but not their place in PostgreSQL's log.
  const hasLogPlace = origins.length > 0 && origins.every(({ lsn }) => typeof lsn === "number");
  const ownOrder = hasLogPlace ? `${part("source")}:lsn` : part("ts_ms");
  const derive = (identity: readonly string[]): Json => ({
    [op]: { type: "varchar", sql: part("op") },
    [appliedAt]: { type: "timestamp_ntz", sql: `TO_TIMESTAMP_NTZ(${part("source")}:ts_ms::NUMBER, 3)` },
    [orderBy]: { type: "number", sql: metadata ? `${inSql(metadata)}:offset` : ownOrder },
    // Of a deleted row, only the key can be relied on.
    ...Object.fromEntries(
      fields.map(({ key, name, type }) => {
        const after = field("after", key);
        const sql = identity.includes(name) ? `COALESCE(${after}, ${field("before", key)})` : after;
        return [name, { type: shortType(type).toLowerCase(), sql }];
      }),
    ),
  });
  // A field that has only held whole numbers may yet bring a fraction, which its cast would round.
  const areWhole = fields
    .filter(({ type }) => type === INTEGER)
    .map(({ key }) => `MOD(TRY_TO_DOUBLE(${field("after", key)}::VARCHAR), 1) = 0`);
  return {
    ...table,
    columns: fields.map(({ name, type }) => ({ name, type })),
    rows: undefined,
    declaredKey: declaredKey.length > 0 ? declaredKey : undefined,
    connector: {
      guess: "Its rows are Debezium's change events. The fields and their types come from the first ones.",
      columns: table.columns,
      appliedAt,
      showsDeletes: true,
      keys: (identity) => ({
        capture: "table" in table.origin ? "append" : undefined,
        orderBy,
        where: `${op} IN ('r', 'c', 'u', 'd')`,
        deletedWhen: `${op} = 'd'`,
        derive: derive(identity),
        checks: areWhole.length > 0 ? { whole_numbers: { sql: areWhole.join(" AND ") } } : undefined,
      }),
    },
  };
}

interface Envelope {
  /** The SQL of one of its parts. */
  readonly part: (name: string) => string;
  /** Some rows, as they were before or after a change. */
  readonly rows: readonly Json[];
  /** The `source` of some events. */
  readonly origins: readonly Json[];
}

/** It is spread over columns, or whole in one, perhaps beside its schema. */
async function findEnvelope(table: FoundTable): Promise<Envelope | undefined> {
  const columns = new Map(
    ["before", "after", "source", "op", "ts_ms"].map((name) => [name, named(table, name.toUpperCase())]),
  );
  if ([...columns.values()].every(Boolean)) {
    const [before, after] = [columns.get("before"), columns.get("after")];
    const part = (name: string): string => {
      const column = columns.get(name);
      const sql = column ? inSql(column) : name;
      // A file without a delete or an update has nothing to tell the type of `before` by.
      return column === before && before && !isSemiStructured(before.type) ? `PARSE_JSON(${sql})` : sql;
    };
    const rows = [...(await sample(table, after)), ...(await sample(table, before))];
    return { part, rows, origins: await sample(table, columns.get("source")) };
  }
  const whole = named(table, "RECORD_CONTENT") ?? named(table, "PAYLOAD");
  const messages = await sample(table, whole);
  const isWrapped = messages.some(({ payload }) => isObject(payload));
  const events = messages
    .map((message) => (isWrapped ? message.payload : message))
    .filter(isObject)
    .filter((event) => typeof event.op === "string" && isObject(event.source));
  if (!whole || events.length === 0) return undefined;
  return {
    part: (name) => `${inSql(whole)}${isWrapped ? ":payload" : ""}:${name}`,
    rows: events.flatMap(({ after, before }) => [after, before]).filter(isObject),
    origins: events.map(({ source }) => source).filter(isObject),
  };
}

async function sample(table: FoundTable, column: FoundColumn | undefined): Promise<Json[]> {
  if (!column || !isSemiStructured(column.type)) return [];
  return (await table.firstValues(column.name)).map(parsed).filter(isObject);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function inSql({ name }: FoundColumn): string {
  return /^(_fivetran|record)_\w+$/i.test(name) ? name : quoteName(storedName(name));
}

function typeOf(values: readonly unknown[]): DataType {
  const known = values.filter((value) => value !== null && value !== undefined);
  if (known.some((value) => typeof value === "object")) return VARIANT;
  if (known.length === 0) return VARCHAR;
  if (known.every((value) => typeof value === "boolean")) return BOOLEAN;
  if (known.every(Number.isInteger)) return INTEGER;
  return known.every((value) => typeof value === "number") ? FLOAT : VARCHAR;
}
