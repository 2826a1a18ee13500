import {
  BOOLEAN,
  type DataType,
  DATE,
  INTEGER,
  TIME,
  TIMESTAMP_NTZ,
  TIMESTAMP_TZ,
  VARCHAR,
} from "../../syntax/data-types";
import { DECIMAL_MARKS, decimalsOf, numberReader } from "./readers/numbers";
import { stylesOf } from "./readers/reader";
import { DATE_ORDERS, DATE_READER } from "./readers/times";
import type { Workspace } from "./workspace";

const MOST_DECIMALS = 17;

/** SQL that is true if all of a column's distinct values pass. */
const all = (test: string): string => `bool_and(coalesce(${test}, FALSE))`;
const allMatch = (pattern: string): string => all(`regexp_full_match(value, '${pattern}')`);

/** The type that the values suggest. `values` is a query with the column `value`. */
export async function guessType(values: string, workspace: Workspace): Promise<DataType> {
  const [[isBoolean, isInteger, isTime, hasDigits, isCode] = []] = await workspace.query(String.raw`
    SELECT ${allMatch("(?i)true|false")}, ${allMatch(String.raw`0|-?[1-9]\d{0,28}`)},
      ${allMatch(String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?`)}, ${allMatch(String.raw`.*\d.*`)},
      bool_or(regexp_matches(value, '^(0\d|\+)|\d \d')) OR bool_or(regexp_matches(value, '\d[eE]\d')) AND NOT bool_or(contains(value, '.'))
    FROM (${values})`);
  if (isBoolean) return BOOLEAN;
  if (isInteger) return INTEGER;
  if (isTime) return TIME;
  if (!hasDigits) return VARCHAR;
  // Leading zeros, a plus or a space mark a code or a phone number, which must stay text.
  return (isCode ? undefined : await asNumber(values, workspace)) ?? (await asInstant(values, workspace)) ?? VARCHAR;
}

async function asNumber(values: string, workspace: Workspace): Promise<DataType | undefined> {
  for (const style of stylesOf(DECIMAL_MARKS)) {
    const [[isNumber, scale] = []] = await workspace.query(`
      SELECT ${all("length(number) < 30")}, max(greatest(0, ${decimalsOf("number")}, length(split_part(number, '.', 2))))
      FROM (SELECT ${numberReader(INTEGER).standardize("value", style)} AS number FROM (${values}))`);
    if (isNumber) return Number(scale) <= MOST_DECIMALS ? { ...INTEGER, scale: Number(scale) } : undefined;
  }
  return undefined;
}

async function asInstant(values: string, workspace: Workspace): Promise<DataType | undefined> {
  for (const style of stylesOf(DATE_ORDERS)) {
    const [[isDated, hasTime, hasOffset] = []] = await workspace.query(String.raw`
      SELECT ${all(String.raw`regexp_matches(${DATE_READER.standardize("value", style)}, '\|($|\d\d?:\d\d)')`)},
        bool_or(contains(value, ':')), bool_or(regexp_matches(value, ':.*(Z|[+-]\d\d:?\d*)$'))
      FROM (${values})`);
    if (isDated) return hasOffset ? TIMESTAMP_TZ : hasTime ? TIMESTAMP_NTZ : DATE;
  }
  return undefined;
}
