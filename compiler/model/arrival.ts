// The keys that say in what shape a source's rows arrive: `capture: changes`, `flatten` and `stage`.
import { formatDataType, INTEGER, isSemiStructured, VARIANT } from "../../syntax/data-types";
import { quoteName, quoteText } from "../../syntax/quoting";
import type { Settings } from "../settings";
import { ELEMENT, INDEX } from "../sources/flatten";
import type { Column, DerivedColumn, Flattening, ObjectName, Source, Stage } from "../vault";
import { storedName, storedParts, type Registry } from "./identifiers";
import type { Path, Problems } from "./problems";
import type { Draft } from "./shape";
import { UNREADABLE_TYPE } from "./types";

/** `columns` has the declared ones so far, and gains the element and its place. */
export function resolveFlatten(
  { path, given }: Draft<"sources">,
  columns: Registry<Column>,
  problems: Problems,
): Flattening | undefined {
  const at = [...path, "flatten"];
  const { column: name, path: inside, as } = given.flatten ?? {};
  const column = columns.find(name, [...at, "column"]);
  if (as === undefined) return undefined;
  const declare = (written: string, rest: Omit<DerivedColumn, "name">): DerivedColumn => {
    const made = { name: storedName(written), ...rest };
    columns.declare(written, [...at, "as"], made);
    return made;
  };
  const element = declare(as, { type: VARIANT, sql: quoteName(ELEMENT), description: "One element of the array" });
  const index = declare(as.endsWith('"') ? `${as.slice(0, -1)}_index"` : `${as}_index`, {
    type: INTEGER,
    sql: quoteName(INDEX),
    description: "The element's place in the array, from 0",
  });
  if (!column) return undefined;
  if (column.type !== UNREADABLE_TYPE && !isSemiStructured(column.type)) {
    const cause = `"${name}" is ${formatDataType(column.type)}, which holds no array.`;
    problems.add("invalid-type", [...at, "column"], cause, "Name a column of the type variant, object or array.");
  }
  if (inside !== undefined && !JSON_PATH.test(inside)) {
    const fix = 'Write keys with dots between them, as in order.lines, and put one that is no plain word in "quotes".';
    problems.add("invalid-value", [...at, "path"], `"${inside}" is no path into JSON.`, fix);
  }
  const whole = quoteName(column.name);
  const array = inside === undefined ? whole : `GET_PATH(${whole}, ${quoteText(inside)})`;
  return { column, path: inside, array, element, index };
}

const KEY = String.raw`(?:[A-Za-z_][\w$]*|"[^"]+")`;
const JSON_PATH = new RegExp(String.raw`^(?:${KEY}|\[\d+\])(?:\.${KEY}|\[\d+\])*$`);
const LOCATION = /^@((?:"[^"]*"|[^"/])+)(?:\/(.*))?$/;

export function resolveStage(
  { path, given }: Draft<"sources">,
  columns: Registry<Column>,
  { database }: Settings,
  problems: Problems,
): Stage | undefined {
  const at = [...path, "stage"];
  const { location, format, pattern, fileColumn: fileLabel } = given.stage ?? {};
  if (location === undefined || format === undefined) return undefined;
  const named = (written: string, key: string, shape: string): ObjectName => {
    const [name = "", schema, within = database, ...more] = storedParts(written).reverse();
    if (schema === undefined || more.length > 0) {
      const cause = `"${key === "format" ? format : location}" is not written as ${shape}.`;
      problems.add("invalid-name", [...at, key], cause, "Write it so. The vault's own database may be left out.");
    }
    return { database: within, schema: schema ?? "", name };
  };
  const [, stage = "", inside = ""] = LOCATION.exec(location) ?? [];
  const fileColumn = columns.find(fileLabel, [...at, "fileColumn"]);
  if (fileColumn && fileColumn.type !== UNREADABLE_TYPE && fileColumn.type.kind !== "VARCHAR") {
    const cause = `"${fileLabel}" is ${formatDataType(fileColumn.type)}, and a file's name is text.`;
    problems.add("invalid-type", [...at, "fileColumn"], cause, "Name a varchar column.");
  }
  if (pattern !== undefined) checkPattern(pattern, [...at, "pattern"], problems);
  return {
    name: named(stage, "location", "@DATABASE.SCHEMA.STAGE/path/"),
    path: inside,
    format: named(format, "format", "DATABASE.SCHEMA.FORMAT"),
    pattern,
    fileColumn,
  };
}

function checkPattern(pattern: string, path: Path, problems: Problems): void {
  try {
    new RegExp(pattern);
  } catch {
    const fix = "Write one for the file's whole path, such as .*[.]csv";
    problems.add("invalid-value", path, `"${pattern}" is not a regular expression.`, fix);
  }
}

export function checkArrival(
  source: Source,
  { label, path, given }: Draft<"sources">,
  { schedule }: Settings,
  problems: Problems,
): void {
  const misplaced = (key: keyof typeof given, cause: string, fix = "Remove it."): void =>
    void problems.add("misplaced-key", [...path, key], cause, fix);
  const lacks = (key: keyof typeof given): boolean =>
    given[key] === undefined && !problems.isUnreadable([...path, key]);

  if (given.capture === "changes" && lacks("query")) {
    if (lacks("table")) misplaced("capture", "`capture: changes` is for a `table` that somebody else updates.");
    const cause = "A table that is updated in place has no deliveries: it is the whole source at every moment.";
    if (given.extract === "full") misplaced("extract", cause, "Remove it. A removed row is a delete without it.");
    if (given.extractedAt !== undefined) misplaced("extractedAt", cause);
  }
  if (given.keepDeleted && lacks("deletedWhen")) {
    misplaced("keepDeleted", "`keepDeleted` is about the rows that `deletedWhen` marks, and the source has none.");
  }
  if (given.flatten && !lacks("query")) {
    misplaced("flatten", "`flatten` is only for a source without a `query`.", "Write LATERAL FLATTEN in the query.");
  }
  if (!given.stage) return;
  if (!lacks("table") || !lacks("query")) {
    return misplaced("stage", "Files are copied into a landing table, which a source with a `table` or `query` lacks.");
  }
  if (source.columns.every((column) => column === source.stage?.fileColumn) && !problems.hasErrors) {
    problems.add("invalid-value", [...path, "columns"], "No column comes from the files.", "List the files' columns.");
  }
  if (lacks("appliedAt") && !source.streamed) {
    const cause = `The files of source "${label}" pile up in its landing table, so it needs \`appliedAt\` to put them in order.`;
    problems.add("stream", [...path, "appliedAt"], cause, "Name a column, or `derive` a date from the `fileColumn`.");
  }
  if (!schedule && !problems.isUnreadable(["vault", "schedule"])) {
    const cause = `Source "${label}" is in a stage, and no stream tells the vault of a new file.`;
    problems.add("schedule", [...path, "stage"], cause, 'Give the vault a `schedule`, such as "15 minutes".');
  }
}
