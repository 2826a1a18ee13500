import {
  DataTypeError,
  TYPE_NAMES,
  VARCHAR,
  formatDataType,
  isSemiStructured,
  isTimestamp,
  parseDataType,
  type DataType,
} from "../../syntax/data-types";
import type { Column } from "../vault";
import { didYouMean, nearest, type Path, type Problems } from "./problems";

/** Stands in for a type that could not be read, so that the column is still known and causes no further problem. */
export const UNREADABLE_TYPE: DataType = { ...VARCHAR };

export const QUOTE_TYPE = 'Between braces, a type with a comma needs quotes, as in "number(18,2)".';

const SPELLINGS = TYPE_NAMES.map((name) => name.toLowerCase());

/** Snowflake has these, but a hash recipe has no text for them. */
const UNSUPPORTED = /^(geography|geometry|vector|map|file|decfloat|uuid)$/;

export function readType(written: string, path: Path, problems: Problems): DataType {
  try {
    return parseDataType(written);
  } catch (error) {
    if (!(error instanceof DataTypeError)) throw error;
    const name = written.replace(/\s*\(.*/s, "").toLowerCase();
    if (UNSUPPORTED.test(name)) {
      const fix = "Leave the column out, or read it as varchar or variant, through a view if need be.";
      problems.add("invalid-type", path, `A vault cannot hash or store the type ${JSON.stringify(written)}.`, fix);
      return UNREADABLE_TYPE;
    }
    const completed = name.length > 2 ? SPELLINGS.find((spelling) => spelling.startsWith(name)) : undefined;
    const near = SPELLINGS.includes(name) ? undefined : (completed ?? nearest(name.slice(0, 40), SPELLINGS));
    const fix = /\(\d+$/.test(written)
      ? QUOTE_TYPE
      : (didYouMean(near) ?? 'Use a type such as varchar(20), "number(18,2)" or timestamp_ntz.');
    problems.add("invalid-type", path, error.message, fix);
    return UNREADABLE_TYPE;
  }
}

export function isInstant(type: DataType): boolean {
  return isTimestamp(type) || type.kind === "DATE";
}

/** `vault.types`: what an attribute is stored as, given its source column's type. */
export class StoredTypes {
  /** By the whole type, and by the kind alone where the model gives no size. */
  private readonly mappings = new Map<string, { readonly type: DataType; readonly path: Path }>();

  constructor(
    given: Readonly<Record<string, string>>,
    private readonly problems: Problems,
  ) {
    for (const [written, target] of Object.entries(given)) {
      const path = ["vault", "types", written];
      const [from, type] = [readType(written, path, problems), readType(target, path, problems)];
      if (from === UNREADABLE_TYPE || type === UNREADABLE_TYPE) continue;
      const key = /\(|^(\w*int|integer|n?char|character)$/i.test(written.trim()) ? formatDataType(from) : from.kind;
      if (this.mappings.has(key)) problems.add("duplicate", path, `${key} is mapped twice.`, "Remove one of them.");
      if (!converts(from, type)) {
        const cause = `Snowflake cannot turn ${from.kind} into ${type.kind}.`;
        problems.add("invalid-type", path, cause, "Choose another type, or convert the column with `derive`.");
      }
      this.mappings.set(key, { type, path });
    }
  }

  of({ name, type }: Column): DataType {
    const mapping = this.mappings.get(formatDataType(type)) ?? this.mappings.get(type.kind);
    if (!mapping) return type;
    if (losesDetail(type, mapping.type)) {
      const cause = `${name} is ${formatDataType(type)}, and not all its values fit ${formatDataType(mapping.type)}.`;
      this.problems.add("lossy-type", mapping.path, cause, "Store it in a type that is at least as wide.");
    }
    return mapping.type;
  }
}

function converts(from: DataType, to: DataType): boolean {
  if (from.kind === to.kind || to.kind === "VARIANT" || from.kind === "VARIANT") return true;
  if (from.kind === "BINARY" || to.kind === "BINARY") return false;
  if (to.kind === "VARCHAR") return true;
  if (isSemiStructured(from) || isSemiStructured(to)) return false;
  if (from.kind === "VARCHAR" || (isInstant(from) && isInstant(to))) return true;
  if (isTimestamp(from)) return to.kind === "TIME";
  const numeric = ["NUMBER", "FLOAT", "BOOLEAN"];
  return numeric.includes(from.kind) && numeric.includes(to.kind);
}

function losesDetail(from: DataType, to: DataType): boolean {
  if ("length" in from && "length" in to) return to.length < from.length;
  if ("scale" in from && "scale" in to) {
    return to.scale < from.scale || to.precision - to.scale < from.precision - from.scale;
  }
  if (isTimestamp(from)) return to.kind === "DATE" || to.kind === "TIME";
  if (from.kind === "NUMBER") return to.kind === "BOOLEAN" || (to.kind === "FLOAT" && from.precision > 15);
  return from.kind === "FLOAT" && to.kind !== "FLOAT" && to.kind !== "VARIANT";
}
