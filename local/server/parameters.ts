/** The parameters that a driver sends, and those that it is told. */
import { z } from "zod";
import type { Session } from "../account/extension";
import { checkedSetting, SESSION_PARAMETERS } from "../account/settings";

export const Parameters = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).nullable());
type Parameters = z.infer<typeof Parameters>;

/** These tell a driver how to behave, and change nothing that a statement does. */
const FOR_THE_DRIVER = /^(CLIENT|GCS|GO|JDBC|JS|ODBC|PYTHON_CONNECTOR)_|^MULTI_STATEMENT_COUNT$/;

const REPORTED = [
  "TIMEZONE",
  "DATE_OUTPUT_FORMAT",
  "TIME_OUTPUT_FORMAT",
  "TIMESTAMP_OUTPUT_FORMAT",
  "TIMESTAMP_NTZ_OUTPUT_FORMAT",
  "BINARY_OUTPUT_FORMAT",
];

/** Refuses what ALTER SESSION would. */
export function sessionSettings(parameters: Parameters): Record<string, string> {
  return Object.fromEntries(
    Object.entries(parameters)
      .map(([name, value]) => [name.toUpperCase(), value] as const)
      .filter(([name, value]) => value !== null && !FOR_THE_DRIVER.test(name))
      .map(([name, value]) => [name, checkedSetting(SESSION_PARAMETERS, name, String(value))]),
  );
}

export function parametersOf(session: Session): object[] {
  return [
    ...REPORTED.map((name) => ({ name, value: session.parameter(name) })),
    { name: "AUTOCOMMIT", value: session.parameter("AUTOCOMMIT") === "true" },
    { name: "CLIENT_TELEMETRY_ENABLED", value: false },
    // Past this many values a driver would upload its binds to a named stage, of which there are none here.
    { name: "CLIENT_STAGE_ARRAY_BINDING_THRESHOLD", value: 2 ** 31 - 1 },
  ];
}
