import type { DataType } from "../../../syntax/data-types";
import { FLOAT_READER, numberReader } from "./numbers";
import { matching, type Reader, trimmed } from "./reader";
import { DATE_READER, timeReader, timestampReader } from "./times";

const BOOLEAN_READER: Reader = {
  expects: "true or false, yes or no, or 1 or 0",
  standardize: (field) => `lower(${trimmed(field)})`,
  convert: (word) => `(CASE WHEN ${word} IN ('true', 't', 'yes', 'y', 'on', '1', 'wahr', 'ja') THEN TRUE
    WHEN ${word} IN ('false', 'f', 'no', 'n', 'off', '0', 'falsch', 'nein') THEN FALSE END)`,
  shortcut: (field) => `(CASE ${field} WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END)`,
};

function textReader(length: number): Reader {
  const fitting = (field: string): string =>
    `(CASE WHEN strlen(${field}) <= ${length} OR length(${field}) <= ${length} THEN ${field} END)`;
  return {
    expects: `text of at most ${length} characters`,
    standardize: (field) => field,
    convert: fitting,
    shortcut: fitting,
  };
}

function binaryReader(length: number): Reader {
  return {
    expects: `hex digits for at most ${length} bytes`,
    standardize: (field) => `regexp_replace(${trimmed(field)}, '^(0x|\\\\x)', '')`,
    convert: (hex) => matching(hex, "(?:[0-9a-fA-F]{2})*", `CASE WHEN length(${hex}) <= ${2 * length} THEN ${hex} END`),
  };
}

function jsonReader(expects: string, opening: string): Reader {
  return {
    expects,
    standardize: trimmed,
    convert: (json) =>
      `(CASE WHEN json_valid(${json}) AND regexp_matches(${json}, '^\\s*${opening}') THEN ${json} END)`,
  };
}

export function readerFor(type: DataType): Reader {
  switch (type.kind) {
    case "VARCHAR":
      return textReader(type.length);
    case "BINARY":
      return binaryReader(type.length);
    case "NUMBER":
      return numberReader(type);
    case "FLOAT":
      return FLOAT_READER;
    case "BOOLEAN":
      return BOOLEAN_READER;
    case "DATE":
      return DATE_READER;
    case "TIME":
      return timeReader(type.precision);
    case "VARIANT":
      return jsonReader("JSON, in which text has quotes around it", "");
    case "OBJECT":
      return jsonReader("a JSON object", "[{]");
    case "ARRAY":
      return jsonReader("a JSON array", "[\\[]");
    default:
      return timestampReader(type);
  }
}
