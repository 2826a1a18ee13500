// Erasure in the rows as they came: the landing tables, the quarantine, and the hashes of earlier editions.
import { LOAD_LOG, QUARANTINE, RUNS } from "../bookkeeping";
import type { Context } from "../context";
import { tableEntry } from "../deployment/manifest";
import { earlierRowsTable, isOfEdition, rowHash as editionHash } from "../editions/editions";
import { rowHash } from "../hashing/row-hash";
import type { LineageColumn } from "../lineage/graph";
import { namesIn, withInputs } from "../lineage/user-sql";
import { inUtilities } from "../names";
import type { PersonalColumn, Plan, TablePlan } from "../plan";
import { quarantinedRows } from "../quarantined-rows";
import { and, id, list, objectId, or, sql, text, typeName, unionAll, type Sql } from "../sql";
import type { Column, ObjectName, Source } from "../vault";
import { isHers, ROWS_TO_ERASE, type Erased } from "./erasures";
import { distinctPeople, hashedInto, isSamePerson, keysOf, occurrencesOf, type Person } from "./people";

/** The columns of a source that are one person's. */
export interface SourceHolding {
  readonly person: Person;
  /** With the derived ones. */
  readonly staged: readonly Column[];
  /** With those that have left the model. */
  readonly landed: readonly Column[];
  /** Whether one of them is part of a key or a filter. Without it a row would mean something else, so it has to go. */
  readonly isStructural: boolean;
}

/** The personal columns that the source no longer has. Without a landing table, only its satellites remember them. */
export function retiredColumns({ tables, retained }: Plan, source: Source): PersonalColumn[] {
  const holdsRows = ({ owner }: TablePlan): boolean =>
    landingOf(source) ? owner === source : owner !== "vault" && "source" in owner && owner.source === source;
  const all = tables.filter(holdsRows).flatMap((table) => retained?.get(tableEntry(table)) ?? []);
  return all.filter(({ column }) => !source.columns.some(({ name }) => name === column));
}

/** A source's columns that a personal one is derived from, where none of them is personal itself. They keep the value. */
export function undeclaredInputs({ expression, personal, inputs }: LineageColumn): string[] {
  const keepsValue = personal && expression !== undefined && !inputs.some(({ column }) => column.personal);
  return keepsValue ? inputs.map(({ column }) => column.name) : [];
}

export function sourceHoldings(plan: Plan, source: Source): SourceHolding[] {
  const { vault, lineage = [] } = plan;
  const columns = lineage.find(({ owner }) => owner === source)?.columns ?? [];
  const retired = retiredColumns(plan, source);
  const formerly = occurrencesOf(vault, source).filter(({ hub }) =>
    retired.some(({ hubs }) => hubs.includes(hub.table)),
  );
  const structure = [
    ...keysOf(vault, source).flatMap(({ table, key }) => hashedInto(table, key).map(({ name }) => name)),
    ...[source.where, source.deletedWhen].flatMap((each) => namesIn(each, source.columns)),
  ];
  const structural = withInputs(source, structure);
  return distinctPeople([...columns.flatMap(({ personal }) => personal?.people ?? []), ...formerly]).map((person) => {
    const names = columns.flatMap(({ name, personal }) =>
      personal?.people.some((each) => isSamePerson(each, person)) ? name : [],
    );
    const among = (some: readonly Column[]): Column[] => some.filter(({ name }) => names.includes(name));
    const former = retired.flatMap(({ column: name, type, hubs }) =>
      hubs.includes(person.hub.table) ? { name, type } : [],
    );
    return {
      person,
      staged: among([...source.columns, ...source.derived]),
      landed: [...among(source.columns), ...former],
      isStructural: names.some((name) => structural.has(name)),
    };
  });
}

export const landingOf = ({ origin }: Source): ObjectName | undefined =>
  origin.kind === "table" && origin.owned ? origin.table : undefined;

const anyValue = (columns: readonly Column[]): Sql =>
  sql`(${or(columns.map(({ name }) => sql`${id(name)} IS NOT NULL`))})`;

/** Over rows with the source's columns. */
export function holdsLanded(context: Context, source: Source, holding: SourceHolding, erased: Erased): Sql {
  const isHer = isHers(context, source, holding.person, erased);
  return holding.isStructural ? isHer : and([isHer, holding.landed.length > 0 ? anyValue(holding.landed) : sql`FALSE`]);
}

/** Over the quarantine. */
export function holdsQuarantined(
  context: Context,
  source: Source,
  { person, landed }: SourceHolding,
  erased: Erased,
): Sql {
  if (landed.length === 0) return sql`FALSE`;
  const hasValue = or(landed.map(({ name }) => sql`GET(ROW_DATA, ${text(name)})::VARCHAR IS NOT NULL`));
  return sql`
    SOURCE = ${text(source.name)} AND (${hasValue}) AND ROW_HASH IN (
      SELECT DV_HELD_HASH FROM ${quarantinedRows(context.settings, source, source.columns, "TRUE", sql`q.ROW_HASH AS DV_HELD_HASH`)}
      WHERE ${isHers(context, source, person, erased)}
    )`;
}

/** A row is known to its edition by its hash, so the hash that it will have without her values joins that edition. */
function keepEditions(
  context: Context,
  source: Source,
  { person, landed }: SourceHolding,
  rows: Sql,
  erased: Erased,
): Sql[] {
  const { settings } = context;
  return context.staging(source).editions.editions.flatMap((edition) => {
    const isErased = (name: string): boolean => landed.some((column) => column.name === name);
    if (!edition.columns.some(({ name }) => isErased(name))) return [];
    const values = edition.columns.map(({ name, type }) =>
      isErased(name) ? sql`NULL::${typeName(type)} AS ${id(name)}` : id(name),
    );
    const isOfIt = isOfEdition(settings, source, edition, editionHash(source, edition));
    return sql`
      INSERT INTO ${earlierRowsTable(settings)} (SOURCE, EDITION, ROW_HASH)
      SELECT ${text(source.name)}, ${edition.number}, ${editionHash(source, edition)} FROM (
        SELECT ${list(values)} FROM (SELECT * FROM ${rows} WHERE ${and([isOfIt, isHers(context, source, person, erased)])})
      )
      EXCEPT SELECT SOURCE, EDITION, ROW_HASH FROM ${earlierRowsTable(settings)}`;
  });
}

function heldRows(context: Context, source: Source): Sql {
  const known = [...source.columns, ...context.staging(source).editions.editions.flatMap(({ columns }) => columns)];
  const columns = known.filter(({ name }, index) => known.findIndex((other) => other.name === name) === index);
  return quarantinedRows(context.settings, source, columns, "TRUE");
}

/** Her key goes last, since her other values are found by it. */
export const keysLast = (holdings: readonly SourceHolding[]): SourceHolding[] =>
  holdings.toSorted((a, b) => Number(a.isStructural) - Number(b.isStructural));

export function eraseQuarantined(
  context: Context,
  source: Source,
  holdings: readonly SourceHolding[],
  erased: Erased,
): Sql[] {
  return keysLast(holdings).flatMap((holding) => {
    if (holding.landed.length === 0) return [];
    const data = holding.landed.reduce(
      (object, { name }) => sql`OBJECT_INSERT(${object}, ${text(name)}, PARSE_JSON('null'), TRUE)`,
      sql`ROW_DATA::OBJECT`,
    );
    const table = objectId(inUtilities(context.settings, QUARANTINE));
    return [
      ...keepEditions(context, source, holding, heldRows(context, source), erased),
      sql`
        UPDATE ${table} SET ROW_DATA = ${data}, ROW_HASH = NULL
        WHERE ${holdsQuarantined(context, source, holding, erased)}`,
      sql`
        UPDATE ${table} SET ROW_HASH = ${rowHash(
          sql`ROW_DATA`,
          source.columns.map(({ name }) => name),
        )}
        WHERE SOURCE = ${text(source.name)} AND ROW_HASH IS NULL`,
    ];
  });
}

const notesOf = ({ settings }: Context): Sql => objectId(inUtilities(settings, ROWS_TO_ERASE));
const landedHash = ({ columns }: Source): Sql => sql`HASH(${list(columns.map(({ name }) => id(name)))})`;

function isToGo(context: Context, source: Source, holdings: readonly SourceHolding[], erased: Erased): Sql | undefined {
  const structural = holdings.filter(({ isStructural }) => isStructural);
  return structural.length > 0
    ? or(structural.map(({ person }) => isHers(context, source, person, erased)))
    : undefined;
}

/** Before the loaders read, so that a row which lands after them is not taken for one that they have read. */
export function noteRowsToGo(
  context: Context,
  source: Source,
  holdings: readonly SourceHolding[],
  erased: Erased,
): Sql[] {
  const [landing, condition] = [landingOf(source), isToGo(context, source, holdings, erased)];
  if (!landing || !condition) return [];
  return [
    sql`DELETE FROM ${notesOf(context)} WHERE SOURCE = ${text(source.name)}`,
    sql`
      INSERT INTO ${notesOf(context)} (SOURCE, ROW_HASH)
      SELECT DISTINCT ${text(source.name)}, ${landedHash(source)} FROM ${objectId(landing)} WHERE ${condition}`,
  ];
}

/** After the loaders, of which the source has `loaders`. `:run_id` is the run's. */
export function eraseLanded(
  context: Context,
  source: Source,
  holdings: readonly SourceHolding[],
  loaders: number,
  erased: Erased,
): Sql[] {
  const { settings } = context;
  const name = landingOf(source);
  if (!name || holdings.length === 0) return [];
  const landing = objectId(name);
  const ofSource = sql`SOURCE = ${text(source.name)}`;
  const toGo = isToGo(context, source, holdings, erased);
  const allHaveRead = sql`
    (
      SELECT COUNT(DISTINCT l.TASK) FROM ${objectId(inUtilities(settings, LOAD_LOG))} l
      JOIN ${objectId(inUtilities(settings, RUNS))} r ON r.GRAPH_RUN_GROUP_ID = l.RUN_ID AND r.REPLAY_INPUT IS NULL
      WHERE l.RUN_ID = :run_id AND l.${ofSource} AND l.STATUS = 'succeeded'
    ) = ${loaders}`;
  const deletion = toGo && [
    sql`
      DELETE FROM ${landing}
      WHERE (${toGo})
        AND ${landedHash(source)} IN (SELECT ROW_HASH FROM ${notesOf(context)} WHERE ${ofSource} AND ${allHaveRead})`,
    sql`DELETE FROM ${notesOf(context)} WHERE ${ofSource}`,
  ];
  const nulling = holdings.flatMap((holding) =>
    holding.isStructural || holding.landed.length === 0
      ? []
      : [
          ...keepEditions(context, source, holding, landing, erased),
          sql`
            UPDATE ${landing} SET ${list(holding.landed.map((column) => sql`${id(column.name)} = NULL`))}
            WHERE ${holdsLanded(context, source, holding, erased)}`,
        ],
  );
  const pruning = context.staging(source).editions.editions.map((edition) => {
    const hashes = [landing, heldRows(context, source)].map(
      (rows) => sql`SELECT ${editionHash(source, edition)} FROM ${rows}`,
    );
    return sql`
      -- The hash of a row that is gone cannot be told from one of hers.
      DELETE FROM ${earlierRowsTable(settings)} WHERE ${ofSource} AND EDITION = ${edition.number} AND ROW_HASH NOT IN (
        ${unionAll(hashes)}
      )`;
  });
  return [...(deletion ?? []), ...nulling, ...pruning];
}
