import { isTimeZone } from "../../syntax/clock";
import { SqlError } from "../../syntax/connection";
import type { ValueContext } from "./typed";

/** The session parameters that values depend on. An empty format defers to `TIMESTAMP_OUTPUT_FORMAT`. */
export const PARAMETER_DEFAULTS: Readonly<Record<string, string>> = {
  TIMEZONE: "America/Los_Angeles",
  DATE_INPUT_FORMAT: "AUTO",
  TIME_INPUT_FORMAT: "AUTO",
  TIMESTAMP_INPUT_FORMAT: "AUTO",
  DATE_OUTPUT_FORMAT: "YYYY-MM-DD",
  TIME_OUTPUT_FORMAT: "HH24:MI:SS",
  TIMESTAMP_OUTPUT_FORMAT: "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM",
  TIMESTAMP_NTZ_OUTPUT_FORMAT: "YYYY-MM-DD HH24:MI:SS.FF3",
  TIMESTAMP_LTZ_OUTPUT_FORMAT: "",
  TIMESTAMP_TZ_OUTPUT_FORMAT: "",
  BINARY_INPUT_FORMAT: "HEX",
  BINARY_OUTPUT_FORMAT: "HEX",
  WEEK_START: "0",
};

export function parameter({ parameters }: ValueContext, name: string): string {
  return parameters.get(name) ?? PARAMETER_DEFAULTS[name] ?? "";
}

const CHECKS: Readonly<Record<string, (value: string) => boolean>> = {
  TIMEZONE: isTimeZone,
  BINARY_INPUT_FORMAT: (value) => /^(HEX|BASE64|UTF-?8)$/i.test(value),
  BINARY_OUTPUT_FORMAT: (value) => /^(HEX|BASE64)$/i.test(value),
  WEEK_START: (value) => /^[0-7]$/.test(value),
};

/** Refuses a value that the parameter cannot have. */
export function checkParameter(name: string, value: string): void {
  if (CHECKS[name]?.(value) ?? true) return;
  throw new SqlError(`SQL compilation error:\ninvalid value [${value}] for parameter '${name}'`, "001008", "22023");
}
