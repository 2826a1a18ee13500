/** Reads the parts of CREATE TASK and ALTER TASK. */
import type { Cursor } from "../../syntax/cursor";
import { parseName, readExpression } from "../../syntax/parse";
import { type Node, walk } from "../../syntax/references";
import { sqlStatementsOf } from "../../syntax/scripting/walk";
import { skipStatement } from "../../syntax/statements";
import type { Path } from "../account/catalog";
import { compilationError } from "../account/errors";
import { checkedSetting, ruleFor } from "../account/settings";
import { parseConfig } from "./config";
import { TASK_PARAMETERS } from "./parameters";
import { parseInterval, parseSchedule } from "./schedule";
import { type Task, taskError } from "./task";

const LONGEST_BODY = 1_000_000;
const CONDITION_FUNCTIONS =
  /^(SYSTEM\$(STREAM_HAS_DATA|GET_PREDECESSOR_RETURN_VALUE)|TO_(NUMBER|DECIMAL|NUMERIC|DOUBLE|CHAR|VARCHAR|BOOLEAN))$/;

/** What SET or UNSET changes. An undefined value is unset. */
export interface Settings {
  readonly properties: { -readonly [Key in keyof Task]?: Task[Key] };
  readonly parameters: Record<string, string | undefined>;
  /** Null unsets it. */
  finalize?: Path | null;
}

type Property = readonly [keyof Task, (cursor: Cursor) => unknown];

const PROPERTIES: Readonly<Record<string, Property>> = {
  WAREHOUSE: ["warehouse", accountObjectName],
  ERROR_INTEGRATION: ["errorIntegration", accountObjectName],
  SUCCESS_INTEGRATION: ["successIntegration", accountObjectName],
  COMMENT: ["comment", (cursor) => cursor.string()],
  SCHEDULE: ["schedule", (cursor) => checked(cursor.string(), parseSchedule)],
  CONFIG: ["config", (cursor) => checked(cursor.string(), parseConfig)],
  TARGET_COMPLETION_INTERVAL: ["targetCompletionInterval", (cursor) => checked(cursor.string(), requireInterval)],
  OVERLAP_POLICY: [
    "overlapPolicy",
    (cursor) => cursor.expectAny("NO_OVERLAP", "ALLOW_CHILD_OVERLAP", "ALLOW_ALL_OVERLAP"),
  ],
  ALLOW_OVERLAPPING_EXECUTION: [
    "overlapPolicy",
    (cursor) => (cursor.expectAny("TRUE", "FALSE") === "TRUE" ? "ALLOW_CHILD_OVERLAP" : undefined),
  ],
};

export function noSettings(): Settings {
  return { properties: {}, parameters: {} };
}

export function atSetting(cursor: Cursor): boolean {
  return cursor.keyword(1) === "=";
}

export function readSetting(cursor: Cursor, settings: Settings, action: "SET" | "UNSET"): void {
  const name = cursor.take("word");
  const isSet = action === "SET";
  if (isSet) cursor.expect("=");
  const [key, read] = PROPERTIES[name] ?? [];
  if (name === "FINALIZE") settings.finalize = isSet ? taskName(cursor) : null;
  else if (key && read) Object.assign(settings.properties, { [key]: isSet ? read(cursor) : undefined });
  else {
    ruleFor(TASK_PARAMETERS, name);
    settings.parameters[name] = isSet ? checkedSetting(TASK_PARAMETERS, name, scalar(cursor)) : undefined;
  }
  cursor.accept(",");
}

export function taskName(cursor: Cursor): Path {
  if (cursor.keyword(1) === "(" && cursor.accept("IDENTIFIER"))
    return parseName(cursor.enclosed(() => cursor.string()));
  return cursor.peek().kind === "string" ? parseName(cursor.string()) : cursor.name();
}

export function readCondition(cursor: Cursor): string {
  const { offset } = cursor;
  walk(readExpression(cursor), (node) => {
    if (isAllowedInCondition(node)) return;
    const allowed = "SYSTEM$STREAM_HAS_DATA, SYSTEM$GET_PREDECESSOR_RETURN_VALUE, AND, OR, NOT, comparisons and casts";
    throw taskError(`Invalid expression for task condition expression. It may use only ${allowed}.`, "091464");
  });
  return cursor.sliceFrom(offset);
}

/** Reads from AS on. The syntax is checked now; names, and text behind EXECUTE IMMEDIATE, only when it runs. */
export function readBody(cursor: Cursor): string {
  const { end } = cursor.peek();
  cursor.expect("AS");
  const isText = cursor.at("EXECUTE", "IMMEDIATE");
  if (cursor.atEnd) throw cursor.unexpected("a statement");
  skipStatement(cursor);
  const body = cursor.sliceFrom(end).trim();
  if (Buffer.byteLength(body) > LONGEST_BODY) throw compilationError("The definition of a task must stay under 1 MB.");
  if (!isText) sqlStatementsOf(body);
  return body;
}

function isAllowedInCondition(node: Node): boolean {
  switch (node.kind) {
    case "call":
      return CONDITION_FUNCTIONS.test(node.name.join("."));
    case "binary":
      return !["+", "-", "*", "/", "%", "||"].includes(node.operator);
    case "cast":
      return ["NUMBER", "FLOAT", "VARCHAR", "BOOLEAN"].includes(node.type.kind);
    default:
      return ["literal", "unary", "isNull"].includes(node.kind);
  }
}

function accountObjectName(cursor: Cursor): string {
  return cursor.peek().kind === "string" ? parseName(cursor.string()).join(".") : cursor.identifier();
}

function scalar(cursor: Cursor): string {
  return ["string", "word"].includes(cursor.peek().kind) ? cursor.next().value : String(cursor.integer());
}

function checked(text: string, check: (text: string) => unknown): string {
  check(text);
  return text;
}

function requireInterval(text: string): void {
  if (parseInterval(text) === undefined)
    throw taskError(`Invalid TARGET_COMPLETION_INTERVAL was specified: '${text}'.`);
}
