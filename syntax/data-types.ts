/** A Snowflake data type, with synonyms resolved and every size filled in. */
export type DataType =
  | { readonly kind: "VARCHAR" | "BINARY"; readonly length: number }
  | { readonly kind: "NUMBER"; readonly precision: number; readonly scale: number }
  | { readonly kind: "TIME" | TimestampKind; readonly precision: number }
  | { readonly kind: "FLOAT" | "BOOLEAN" | "DATE" | "VARIANT" | "OBJECT" | "ARRAY" };

export type TimestampKind = "TIMESTAMP_NTZ" | "TIMESTAMP_LTZ" | "TIMESTAMP_TZ";
export type TypeKind = DataType["kind"];

export const VARCHAR = { kind: "VARCHAR", length: 16_777_216 } as const satisfies DataType;
export const BINARY = { kind: "BINARY", length: 8_388_608 } as const satisfies DataType;
export const INTEGER = { kind: "NUMBER", precision: 38, scale: 0 } as const satisfies DataType;
export const FLOAT = { kind: "FLOAT" } as const satisfies DataType;
export const BOOLEAN = { kind: "BOOLEAN" } as const satisfies DataType;
export const DATE = { kind: "DATE" } as const satisfies DataType;
export const TIMESTAMP_NTZ = { kind: "TIMESTAMP_NTZ", precision: 9 } as const satisfies DataType;
export const TIMESTAMP_LTZ = { kind: "TIMESTAMP_LTZ", precision: 9 } as const satisfies DataType;
export const TIMESTAMP_TZ = { kind: "TIMESTAMP_TZ", precision: 9 } as const satisfies DataType;
export const TIME = { kind: "TIME", precision: 9 } as const satisfies DataType;
export const VARIANT = { kind: "VARIANT" } as const satisfies DataType;
export const OBJECT = { kind: "OBJECT" } as const satisfies DataType;
export const ARRAY = { kind: "ARRAY" } as const satisfies DataType;

const LONGEST = { VARCHAR: 134_217_728, BINARY: 67_108_864 };

export class DataTypeError extends Error {}

type SizeReader = (sizes: readonly number[]) => DataType;

const fixed =
  (type: DataType): SizeReader =>
  (sizes) => {
    atMost(0, sizes);
    return type;
  };

const withLength =
  (kind: "VARCHAR" | "BINARY", defaultLength: number): SizeReader =>
  (sizes) => {
    atMost(1, sizes);
    return { kind, length: within("length", sizes[0] ?? defaultLength, 1, LONGEST[kind]) };
  };

const withFraction =
  (kind: "TIME" | TimestampKind): SizeReader =>
  (sizes) => {
    atMost(1, sizes);
    return { kind, precision: within("precision", sizes[0] ?? 9, 0, 9) };
  };

const decimal: SizeReader = (sizes) => {
  atMost(2, sizes);
  const precision = within("precision", sizes[0] ?? 38, 1, 38);
  return { kind: "NUMBER", precision, scale: within("scale", sizes[1] ?? 0, 0, Math.min(precision, 37)) };
};

const SYNONYMS: readonly (readonly [string, SizeReader])[] = [
  ["VARCHAR,STRING,TEXT,VARCHAR2,NVARCHAR,NVARCHAR2", withLength("VARCHAR", VARCHAR.length)],
  ["CHAR VARYING,CHARACTER VARYING,NCHAR VARYING", withLength("VARCHAR", VARCHAR.length)],
  ["CHAR,CHARACTER,NCHAR", withLength("VARCHAR", 1)],
  ["BINARY,VARBINARY", withLength("BINARY", BINARY.length)],
  ["NUMBER,DECIMAL,DEC,NUMERIC", decimal],
  ["INT,INTEGER,BIGINT,SMALLINT,TINYINT,BYTEINT", fixed(INTEGER)],
  ["FLOAT,FLOAT4,FLOAT8,DOUBLE,DOUBLE PRECISION,REAL", fixed(FLOAT)],
  ["BOOLEAN", fixed(BOOLEAN)],
  ["DATE", fixed(DATE)],
  ["TIME", withFraction("TIME")],
  ["TIMESTAMP_NTZ,TIMESTAMPNTZ,TIMESTAMP,DATETIME,TIMESTAMP WITHOUT TIME ZONE", withFraction("TIMESTAMP_NTZ")],
  ["TIMESTAMP_LTZ,TIMESTAMPLTZ,TIMESTAMP WITH LOCAL TIME ZONE", withFraction("TIMESTAMP_LTZ")],
  ["TIMESTAMP_TZ,TIMESTAMPTZ,TIMESTAMP WITH TIME ZONE", withFraction("TIMESTAMP_TZ")],
  ["VARIANT", fixed(VARIANT)],
  ["OBJECT", fixed(OBJECT)],
  ["ARRAY", fixed(ARRAY)],
];

const READERS = new Map(SYNONYMS.flatMap(([names, read]) => names.split(",").map((name) => [name, read] as const)));

/** Every spelling of a type, in upper case. */
export const TYPE_NAMES: readonly string[] = [...READERS.keys()];

/** Reads a type such as `number(18, 2)` or `double precision`. */
export function parseDataType(text: string): DataType {
  const spelling = text.trim().replace(/\s+/g, " ").toUpperCase();
  const match = /^([A-Z0-9_ ]+?) ?(?:\( ?(\d+(?: ?, ?\d+)*) ?\)( [A-Z ]+)?)?$/.exec(spelling);
  const read = match && READERS.get(`${match[1]}${match[3] ?? ""}`);
  if (!read) throw new DataTypeError(`Snowflake has no type ${JSON.stringify(text)}.`);
  return read(match[2]?.split(",").map(Number) ?? []);
}

/** Sizes are always spelled out, so that a change in Snowflake's defaults changes no table. */
export function formatDataType(type: DataType): string {
  if ("length" in type) return `${type.kind}(${type.length})`;
  if ("scale" in type) return `NUMBER(${type.precision},${type.scale})`;
  return "precision" in type ? `${type.kind}(${type.precision})` : type.kind;
}

export function isTimestamp(type: DataType): boolean {
  return type.kind.startsWith("TIMESTAMP");
}

export function isZoned({ kind }: DataType): boolean {
  return kind === "TIMESTAMP_LTZ" || kind === "TIMESTAMP_TZ";
}

export function isTemporal(type: DataType): boolean {
  return type.kind === "DATE" || type.kind === "TIME" || isTimestamp(type);
}

export function isNumeric({ kind }: DataType): boolean {
  return kind === "NUMBER" || kind === "FLOAT";
}

export function isSemiStructured(type: DataType): boolean {
  return type.kind === "VARIANT" || type.kind === "OBJECT" || type.kind === "ARRAY";
}

function atMost(count: number, sizes: readonly number[]): void {
  if (sizes.length <= count) return;
  throw new DataTypeError(count === 0 ? "This type takes no size." : `This type takes at most ${count} size(s).`);
}

function within(what: string, value: number, least: number, most: number): number {
  if (value >= least && value <= most) return value;
  throw new DataTypeError(`The ${what} must be from ${least} to ${most}, not ${value}.`);
}
