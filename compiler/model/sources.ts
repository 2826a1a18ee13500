import { formatDataType, isSemiStructured } from "../../syntax/data-types";
import { resolveChecks, resolveFreshness } from "../quality/model";
import type { Settings } from "../settings";
import type { Column, ObjectName, QueryOrigin, Source, TableOrigin } from "../vault";
import { checkArrival, resolveFlatten, resolveStage } from "./arrival";
import { resolveDerived, seeing } from "./derive";
import { resolveFile } from "./file-settings";
import { Registry, storedName, storedParts } from "./identifiers";
import type { Path, Problems } from "./problems";
import type { Draft, VaultDraft } from "./shape";
import { readMaxFuture } from "./time";
import { UNREADABLE_TYPE, isInstant, readType } from "./types";

/** The columns that a harvest holds for a source, each with its type; undefined if it has none. No id: the latest. */
export type HarvestedColumns = (
  source: { readonly name: string; readonly table: ObjectName },
  id: string | undefined,
) => Readonly<Record<string, string>> | undefined;

export interface SourceEntry extends Draft<"sources"> {
  readonly source: Source;
  /** Declared and derived ones. A name that both have means the derived one. */
  readonly columns: Registry<Column>;
}

interface Surroundings {
  readonly problems: Problems;
  readonly settings: Settings;
  readonly defaults: VaultDraft;
  readonly harvest?: HarvestedColumns;
}

/** A stage, or a URL. */
const FILE_PLACE = /^\s*'?(@|\w+:\/\/)/;
const STREAM_COLUMN = /^METADATA\$(ACTION|ISUPDATE|ROW_ID)$/;

export function resolveSource(draft: Draft<"sources">, surroundings: Surroundings): SourceEntry {
  const { label, path, given } = draft;
  const { problems, settings, defaults } = surroundings;
  const name = storedName(label);
  const origin = resolveOrigin(draft, surroundings);
  const registry = new Registry<Column>(problems, `column of source "${label}"`, [...path, "columns"]);

  function declare(written: string, at: Path, typeText: string, description?: string): Column {
    const column = { name: storedName(written), type: readType(typeText, at, problems), description };
    if (STREAM_COLUMN.test(column.name)) {
      const cause = `The column "${written}" collides with one that Snowflake adds to every stream.`;
      problems.add("name-collision", at, cause, "Rename it, or leave it out.");
    }
    return column;
  }

  const columns = Object.entries(declaredColumns(draft, origin, surroundings)).map(([written, value]) => {
    const at = [...path, "columns", written];
    const { type, description, renamedFrom } = typeof value === "string" ? { type: value } : value;
    const column = { ...declare(written, at, type, description), ...formerName(renamedFrom) };
    registry.declare(written, at, column);
    return column;
  });
  const stage = resolveStage(draft, registry, settings, problems);
  const flatten = resolveFlatten(draft, registry, problems);
  const derived = resolveDerived(draft, registry, declare, problems, flatten && [flatten.element, flatten.index]);
  const [fixedSource, sourceColumn] =
    typeof given.recordSource === "object" ? [undefined, given.recordSource.column] : [given.recordSource];

  const isRead = origin.kind === "table" && !settings.readOnly;
  const mayStream = isRead && (given.capture ?? "append") === "append";
  const version = origin.kind === "query" ? `:v${given.version ?? 1}` : "";
  const badRows = given.badRows ?? defaults.badRows ?? "fail";
  const source: Source = {
    name,
    label,
    description: given.description,
    ...formerName(given.renamedFrom),
    origin,
    columns,
    derived,
    file: resolveFile(draft, columns, problems),
    where: seeing(derived, given.where),
    deletedWhen: seeing(derived, given.deletedWhen),
    keepDeleted: given.keepDeleted,
    flatten,
    stage,
    appliedAt: registry.find(given.appliedAt, [...path, "appliedAt"]),
    extractedAt: registry.find(given.extractedAt, [...path, "extractedAt"]),
    maxFuture: readMaxFuture(given.maxFuture, path, problems) ?? settings.maxFuture,
    orderBy: registry.find(given.orderBy, [...path, "orderBy"]),
    extract: given.extract ?? "delta",
    badRows,
    checks: resolveChecks(draft, { derived, badRows }, problems),
    freshness: resolveFreshness(draft, problems),
    group: given.group?.toUpperCase(),
    recordSource: `${fixedSource ?? name.toUpperCase()}${version}`,
    recordSourceColumn: registry.find(sourceColumn, [...path, "recordSource", "column"]),
    streamed: settings.mode === "kappa" && mayStream,
    // Without a time of their own, the rows are news on each run.
    tracked: settings.mode === "standard" && mayStream && origin.owned && given.appliedAt !== undefined,
    updatedInPlace: (isRead && given.capture === "changes") || undefined,
  };
  checkSource(source, draft, surroundings);
  checkArrival(source, draft, settings, problems);
  return { ...draft, source, columns: registry };
}

function formerName(written: string | undefined): { renamedFrom?: string } {
  return written === undefined ? {} : { renamedFrom: storedName(written) };
}

function resolveOrigin(
  { label, path, given }: Draft<"sources">,
  { problems, settings }: Surroundings,
): Source["origin"] {
  const isDerived = given.query !== undefined || problems.isUnreadable([...path, "query"]);
  for (const key of isDerived ? (["table", "capture"] as const) : (["version", "waitFor"] as const)) {
    if (given[key] === undefined) continue;
    const cause = `\`${key}\` is only for a source ${isDerived ? "without" : "with"} a \`query\`.`;
    problems.add("misplaced-key", [...path, key], cause, "Remove it.");
  }
  if (isDerived) {
    // What the query reads is filled in once all tables are known.
    const query = given.query ?? "";
    return {
      kind: "query",
      query,
      reads: [],
      unqualifiedAt: [],
      isClosed: false,
      waitFor: given.waitFor ?? "all",
    } satisfies QueryOrigin;
  }

  const landing = { database: settings.database, schema: settings.schemas.landing, name: storedName(label) };
  if (given.table === undefined) return { kind: "table", table: landing, owned: true } satisfies TableOrigin;
  const [name = "", schema, database = settings.database, ...more] = storedParts(given.table).reverse();
  if (FILE_PLACE.test(given.table)) {
    const fix = "Name it as `stage`, or leave `table` out and use `dv land`.";
    problems.add("invalid-name", [...path, "table"], `"${given.table}" is a place for files, not a table.`, fix);
  } else if (schema === undefined || more.length > 0) {
    const fix = "Write DATABASE.SCHEMA.TABLE, or SCHEMA.TABLE for one in the vault's database.";
    problems.add("invalid-name", [...path, "table"], `"${given.table}" does not name a table with its schema.`, fix);
  }
  return { kind: "table", table: { database, schema: schema ?? "", name }, owned: false };
}

function declaredColumns(
  { label, path, given }: Draft<"sources">,
  origin: Source["origin"],
  { problems, harvest }: Surroundings,
): Exclude<Draft<"sources">["given"]["columns"], "harvest" | undefined> {
  const at = [...path, "columns"];
  if (given.columns !== "harvest") {
    if (given.harvest !== undefined) {
      problems.add("misplaced-key", [...path, "harvest"], "`harvest` is only for `columns: harvest`.", "Remove it.");
    }
    if (given.columns && Object.keys(given.columns).length === 0 && !problems.isUnreadable(at)) {
      problems.add("invalid-value", at, "The source has no columns.", "List each column with its type.");
    }
    return given.columns ?? {};
  }
  const isForeign = origin.kind === "table" && !origin.owned;
  const columns = isForeign ? harvest?.({ name: storedName(label), table: origin.table }, given.harvest) : undefined;
  if (columns) return columns;
  const which = given.harvest === undefined ? "No harvest" : `No harvest with the id "${given.harvest}"`;
  if (isForeign) problems.add("harvest", at, `${which} holds this source.`, "Run `dv harvest`, or list the columns.");
  else problems.add("harvest", at, "Only a source with a `table` can be harvested.", "List the columns.");
  problems.markUnreadable(at);
  return {};
}

function checkSource(
  source: Source,
  { label, path, given }: Draft<"sources">,
  { problems, settings }: Surroundings,
): void {
  const { orderBy } = source;
  const lacks = (key: keyof typeof given): boolean =>
    given[key] === undefined && !problems.isUnreadable([...path, key]);
  for (const key of ["appliedAt", "extractedAt"] as const) {
    const type = source[key]?.type;
    if (!type || type === UNREADABLE_TYPE || isInstant(type)) continue;
    const cause = `"${given[key]}" is ${formatDataType(type)}, not a timestamp or date.`;
    problems.add("invalid-type", [...path, key], cause, "Name another column, or convert this one with `derive`.");
  }
  if (orderBy && isSemiStructured(orderBy.type)) {
    const cause = `"${given.orderBy}" is ${orderBy.type.kind}, which has no order to rely on.`;
    problems.add("invalid-type", [...path, "orderBy"], cause, "Take a number, time or text from it with `derive`.");
  }
  if (["GHOST", "UNKNOWN", "INVALID"].includes(source.recordSource)) {
    const cause = `The record source ${source.recordSource} marks the vault's own rows.`;
    problems.add("name-collision", [...path, "recordSource"], cause, "Give the source another `recordSource`.");
  }
  if (given.maxDeletes !== undefined && source.extract !== "full" && given.capture !== "changes") {
    const cause = "`maxDeletes` limits what a full extract deletes, and this source is not one.";
    problems.add("misplaced-key", [...path, "maxDeletes"], cause, "Remove it, or set `extract: full`.");
  }
  if (source.streamed && given.table !== undefined && lacks("capture")) {
    const cause = `In Kappa mode, source "${label}" must say how its table changes, since a stream misses updates.`;
    const fix = "Set `capture: append` if rows are only ever added, or else `capture: changes` or `capture: scan`.";
    problems.add("stream", [...path, "capture"], cause, fix);
  }
  if (source.streamed && lacks("appliedAt")) {
    const cause = `Source "${label}" is read through streams, so it needs \`appliedAt\` to put its rows in order.`;
    problems.add("stream", [...path, "appliedAt"], cause, "Name the column that says when a row was true.");
  }
  if (given.capture === "scan" && !settings.schedule && !problems.isUnreadable(["vault", "schedule"])) {
    const cause = `Source "${label}" is scanned, so no stream tells the vault when to run.`;
    problems.add("schedule", [...path, "capture"], cause, 'Give the vault a `schedule`, such as "15 minutes".');
  }
}
