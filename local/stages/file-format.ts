/** https://docs.snowflake.com/en/sql-reference/sql/create-file-format */
import type { Cursor } from "../../syntax/cursor";
import { compilationError, notSupported } from "../account/errors";
import type { Settings } from "../account/objects";
import { checkedSetting, flag, oneOf, text, whole, type Setting, type SettingRules } from "../account/settings";

/** Snowflake has more values than these. */
const only = (...choices: readonly [string, ...string[]]): Setting => ({
  ...oneOf(...choices),
  read(value) {
    if (choices.includes(value.toUpperCase())) return value.toUpperCase();
    throw notSupported(`a file format with the value ${value}, in place of ${choices.join(" or ")}`);
  },
});

const COMPRESSION = only("AUTO", "GZIP", "NONE");

const OPTIONS_BY_TYPE = {
  CSV: {
    COMPRESSION,
    FIELD_DELIMITER: text(","),
    FIELD_OPTIONALLY_ENCLOSED_BY: text("NONE"),
    ESCAPE_UNENCLOSED_FIELD: text("\\"),
    SKIP_HEADER: whole(0, 0),
    PARSE_HEADER: flag(false),
    SKIP_BLANK_LINES: flag(false),
    TRIM_SPACE: flag(false),
    EMPTY_FIELD_AS_NULL: flag(true),
    ERROR_ON_COLUMN_COUNT_MISMATCH: flag(true),
    /** As a JSON list. */
    NULL_IF: text(JSON.stringify(["\\N"])),
    DATE_FORMAT: text("AUTO"),
    TIMESTAMP_FORMAT: text("AUTO"),
    ENCODING: only("UTF8", "UTF-8"),
  },
  JSON: { COMPRESSION, STRIP_OUTER_ARRAY: flag(false) },
  PARQUET: { USE_LOGICAL_TYPE: only("TRUE") },
} satisfies Record<string, SettingRules>;

type FormatType = keyof typeof OPTIONS_BY_TYPE;

/** Every option of its type, with the defaults filled in. */
export type Format<Type extends FormatType = FormatType> = {
  [Each in Type]: { readonly TYPE: Each } & Readonly<Record<keyof (typeof OPTIONS_BY_TYPE)[Each], string>>;
}[Type];

const ALL_OPTIONS: SettingRules = {
  TYPE: only("CSV", "JSON", "PARQUET"),
  ...OPTIONS_BY_TYPE.CSV,
  ...OPTIONS_BY_TYPE.JSON,
  ...OPTIONS_BY_TYPE.PARQUET,
};

export function readFormatOptions(cursor: Cursor, more: SettingRules = {}): Record<string, string> {
  const rules = { ...ALL_OPTIONS, ...more };
  const options: Record<string, string> = {};
  while (cursor.peek().kind === "word") {
    const name = cursor.next().value;
    cursor.expect("=");
    if (!Object.hasOwn(rules, name)) throw notSupported(`the file format option ${name}`);
    options[name] =
      name === "NULL_IF"
        ? JSON.stringify(cursor.accept("(", ")") ? [] : cursor.parenthesized(() => cursor.string()))
        : checkedSetting(rules, name, cursor.next().value);
    cursor.accept(",");
  }
  return options;
}

export function formatOf({ TYPE = "CSV", ...given }: Settings): Format {
  const rules: SettingRules = OPTIONS_BY_TYPE[TYPE as FormatType];
  const foreign = Object.keys(given).find((name) => !(name in rules));
  if (foreign) throw compilationError(`Option ${foreign} is not valid for file format type ${TYPE}.`, "002135");
  if (given.PARSE_HEADER === "true" && Number(given.SKIP_HEADER) > 0) {
    throw compilationError("The file format options PARSE_HEADER and SKIP_HEADER cannot be used together.");
  }
  const defaults = Object.entries(rules).map(([name, rule]) => [name, rule.default]);
  return { TYPE, ...Object.fromEntries(defaults), ...given } as Format;
}
