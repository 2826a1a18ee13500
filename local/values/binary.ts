import { compilationError, raiseAbout } from "./errors";
import { once } from "../../common/duckdb-sql";

function encodingOf(format: string): string {
  const encoding = format.toUpperCase().replace("UTF-8", "UTF8");
  if (["HEX", "BASE64", "UTF8"].includes(encoding)) return encoding;
  throw compilationError(`Invalid binary format string '${format}': Must be 'HEX', 'BASE64', or 'UTF-8'`);
}

export function binaryText(sql: string, format: string): string {
  const encoding = encodingOf(format);
  return `${encoding === "UTF8" ? "decode" : encoding.toLowerCase()}(${sql})`;
}

const HEX = { pattern: "(?:[0-9a-fA-F]{2})*", decoder: "unhex", name: "hex" };
const BASE64 = {
  pattern: "(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?",
  decoder: "from_base64",
  name: "base64",
};

export function parseBinary(sql: string, format: string, lenient: boolean): string {
  const encoding = encodingOf(format);
  if (encoding === "UTF8") return `encode(${sql})`;
  const { pattern, decoder, name } = encoding === "HEX" ? HEX : BASE64;
  return once([sql], (value) => {
    const message = `The following string is not a legal ${name}-encoded value: '%s'`;
    const refusal = lenient ? "NULL" : raiseAbout(value, message, "100115");
    return `(CASE WHEN NOT regexp_full_match(${value}, '${pattern}') THEN ${refusal} ELSE ${decoder}(${value}) END)`;
  });
}
