// No deployment strands unread rows in silence. A new stream starts with all that its source table holds, so unread
// rows survive it. But they are lost if the table no longer has them, or if nothing reads that table any more.
// And it shows old and new rows as one delivery, so an unread correction of a set or an extract would merge with it.
import { Context } from "../context";
import { deliveryOrder, extractTime, names } from "../layout";
import type { Settings } from "../settings";
import { id, list, objectId, raw, sql, text, type Sql } from "../sql";
import { showsChanges } from "../streams";
import type { Column } from "../vault";
import type { Deployment } from "./assess";
import { chunks } from "./blocks";
import { objectLabel, refusal, type Finding } from "./findings";
import { listAll, NAMED, type Named } from "../objects/listings";
import { asDeployed, type Live } from "./live";
import { loadTimeText } from "./loads";
import { objectKey, type DeployedObject } from "./manifest";
import { question, type Fields, type Inquiry } from "./probes";
import { doomedStreams } from "../objects/stream/compare";

/** A deployed loader that loses its stream, its table or its source. */
interface Loader {
  readonly table: string;
  readonly source: string;
  readonly stream?: DeployedObject;
  /** `source`: nothing will read the source's table. `table`: only this loader goes. */
  readonly leaves?: "source" | "table";
  /** The staged columns in which rows agree that the table takes as a whole, where it does. */
  readonly whole?: readonly Column[];
  /** The source's columns that both the deployed view and the model have. */
  readonly declared: readonly string[];
}

interface Count {
  what: string;
  rows: number;
}

type Counts = ReadonlyMap<string, number>;

const COUNTS_PER_QUERY = 20;

export function* guardUnreadRows(deployment: Deployment, live: Live): Inquiry<Finding[]> {
  const settings = asDeployed(deployment.plan.vault.settings, live.manifest);
  const loaders = loadersAtRisk(deployment, live);
  const sources = [...new Set(loaders.map(({ source }) => source))];
  const ofSource = (name: string): Loader[] => loaders.filter(({ source }) => source === name);
  const counts = yield* count(sources.map((name) => selectsFor(settings, name, ofSource(name), live)));
  const created = loaders.some(({ stream, leaves }) => stream && leaves) ? yield* creationTimes(settings) : new Map();

  const wasStreamed = (name: string): boolean =>
    live.manifest.deployment?.facts.sources.some((source) => source.name === name && source.streamed) ?? false;
  const unread = ({ table, source, stream }: Loader): number => {
    const load = live.loads.find((last) => last.table === table && last.source === source);
    const shown = counts.get(`view ${source}`) ?? 0;
    // Old rows under another filter make the two counts differ for good.
    const isEdited = (live.manifest.sources.get(source)?.facts.editions.length ?? 0) > 0;
    if (!stream) return isEdited || wasStreamed(source) ? 0 : Math.max(0, shown - (load?.staged ?? 0));
    // A new stream hides what has landed since it was made.
    const isNew = (load?.succeededAt ?? "") <= (created.get(stream.name) ?? "");
    return isNew ? shown : (counts.get(`stream ${stream.name}`) ?? 0);
  };
  return [
    ...loaders.flatMap(({ stream }) => (stream ? lostRows(stream, counts.get(`lost ${stream.name}`)) : [])),
    ...loaders.flatMap(({ stream }) => (stream ? merged(stream, counts.get(`corrected ${stream.name}`)) : [])),
    ...loaders.flatMap((loader) => (loader.leaves === "table" ? leftOut(loader, unread(loader)) : [])),
    ...sources.flatMap((name) => {
      const leaving = ofSource(name).filter(({ leaves }) => leaves === "source");
      if (leaving.length === 0) return [];
      return stranded(name, Math.max(...leaving.map(unread)), leaving, counts.get(`view ${name}`));
    }),
  ];
}

function loadersAtRisk({ plan, objects, sources }: Deployment, live: Live): Loader[] {
  const readable = new Set(doomedStreams(objects, live).flatMap((found) => (found.stale ? [] : objectKey(found))));
  const streams = new Map(
    live.manifest.objects
      .filter((object) => readable.has(objectKey(object)))
      .map((stream) => [JSON.stringify([stream.table, stream.source]), stream]),
  );
  const planned = new Set(objects.tasks.map(({ record }) => JSON.stringify([record.table, record.source])));
  const successors = new Map(sources.map((state) => [state.formerName ?? state.source.name, state]));
  const isRead = (name: string): boolean => objects.tasks.some(({ record }) => record.source === name);
  const context = streams.size > 0 ? new Context(plan.vault) : undefined;

  return live.manifest.objects.flatMap(({ kind, table, source }): Loader[] => {
    if (kind !== "task" || table === undefined || source === undefined) return [];
    if (live.manifest.sources.get(source)?.facts.rule) return [];
    const stream = streams.get(JSON.stringify([table, source]));
    const successor = successors.get(source);
    const goesOn = successor && !successor.leavesTable && isRead(successor.source.name);
    const leaves = !goesOn
      ? "source"
      : planned.has(JSON.stringify([table, successor.source.name]))
        ? undefined
        : "table";
    const whole = context && stream && !leaves ? wholeOf(context, table) : undefined;
    const deployed = live.manifest.sources.get(source)?.facts.columns ?? [];
    const declared = names(successor?.source.columns ?? []).filter((name) => names(deployed).includes(name));
    return stream || leaves ? [{ table, source, stream, leaves, whole, declared }] : [];
  });
}

/** With `extractedAt`, the deliveries of a set or an extract are told apart however they are read. */
function wholeOf(context: Context, table: string): Column[] | undefined {
  const satellite = context.vault.satellites.find((each) => each.table === table);
  if (!satellite) return undefined;
  const { kind, source, parent } = satellite;
  const staging = context.staging(source);
  if (kind.storesSets && !deliveryOrder(satellite))
    return [parent.table.kind.stagedKey(staging, parent.table, parent.key), staging.applied];
  return kind.recordsPresence && source.extract === "full" && !extractTime(satellite) ? [staging.applied] : undefined;
}

type Select = [Fields<Count>, Sql];

function selectsFor({ database, schemas }: Settings, source: string, loaders: readonly Loader[], live: Live): Select[] {
  const staged = (name: string): Sql => objectId({ database, schema: schemas.staging, name });
  const select = (what: string, from: Sql): Select => [{ what: text(what), rows: sql`COUNT(*)` }, from];
  const viewName = `STG_${source}`;
  if (!live.objects.has(objectKey({ kind: "view", schema: schemas.staging, name: viewName }))) return [];
  const hasLanding = live.tables.has(objectKey({ kind: "table", schema: schemas.landing, name: source }));
  const ofStreams = loaders.flatMap(({ stream, leaves, whole, declared }) => {
    if (!stream) return [];
    if (showsChanges(stream)) {
      return leaves
        ? [select(`stream ${stream.name}`, sql`${staged(stream.name)} WHERE METADATA$ACTION = 'INSERT'`)]
        : [];
    }
    const unread = sql`SELECT * EXCLUDE (METADATA$ACTION, METADATA$ISUPDATE, METADATA$ROW_ID) FROM ${staged(stream.name)}`;
    const all = sql`SELECT * FROM ${staged(viewName)}`;
    // Under a view that flattens, the stream is on the table.
    const isOnTable = stream.traits?.source !== stream.view;
    const foreign = live.manifest.sources.get(source)?.facts.table;
    const table = foreign === undefined ? objectId({ database, schema: schemas.landing, name: source }) : raw(foreign);
    const hash = sql`HASH(${list(declared.map(id))})`;
    const shown = sql`(SELECT ${hash} FROM ${staged(stream.name)})`;
    const [read, toRead] = isOnTable
      ? [sql`(${all} WHERE ${hash} NOT IN ${shown})`, sql`(${all} WHERE ${hash} IN ${shown})`]
      : [sql`(${all} EXCEPT ${unread})`, staged(stream.name)];
    const corrected = (columns: Sql): Sql => sql`
      (
        SELECT ${columns} FROM ${read}
        INTERSECT
        SELECT ${columns} FROM ${toRead}
      )`;
    return [
      select(`lost ${stream.name}`, sql`(${unread} EXCEPT ${isOnTable ? sql`SELECT * FROM ${table}` : all})`),
      ...(whole ? [select(`corrected ${stream.name}`, corrected(list(whole.map(({ name }) => id(name)))))] : []),
      ...(leaves ? [select(`stream ${stream.name}`, staged(stream.name))] : []),
    ];
  });
  const countsView = loaders.some(({ stream, leaves }) => leaves && (stream || hasLanding));
  return [...ofStreams, ...(countsView ? [select(`view ${source}`, staged(viewName))] : [])];
}

/** A view that can no longer be read gives no answer, and this deployment may be what mends it. So each asks alone. */
function* count(bySource: readonly Select[][]): Inquiry<Counts> {
  const parts = bySource.flatMap((selects) => chunks(selects, COUNTS_PER_QUERY));
  const questions = parts.map((selects, index) => question(`unread-rows-${index + 1}`, selects));
  const answers = questions.length > 0 ? yield questions : [];
  const rows = questions.flatMap((entry, index) => (answers[index]?.length ? entry.read(answers[index]) : []));
  return new Map(rows.map(({ what, rows: found }) => [what, found]));
}

function* creationTimes({ database, schemas }: Settings): Inquiry<Map<string, string>> {
  const fields = { ...NAMED, at: loadTimeText(sql`CONVERT_TIMEZONE('UTC', "created_on")::TIMESTAMP_NTZ`) };
  const streams = yield* listAll<Named & { at: string }>("STREAMS", database, [schemas.staging], fields, "stream-ages");
  return new Map(streams.map(({ name, at }) => [name, at]));
}

function lostRows(stream: DeployedObject, rows = 0): Finding[] {
  const reason =
    `This change removes the stream, which holds ${rows} unread row(s) that its source table no longer has. ` +
    "Let them load with dv run, and deploy again. To give them up, drop the stream.";
  return rows === 0 ? [] : [refusal(objectLabel(stream), reason, "replace")];
}

function merged(stream: DeployedObject, wholes = 0): Finding[] {
  const reason =
    `This change removes the stream, whose unread rows correct ${wholes} earlier set(s) or full extract(s). Read anew, ` +
    "they would be added to what they correct. Let them load with dv run, and deploy again. To have them added, drop the stream.";
  return wholes === 0 ? [] : [refusal(objectLabel(stream), reason, "replace")];
}

function leftOut({ table, source }: Loader, rows: number): Finding[] {
  const reason =
    `It is no longer loaded from ${source}, and up to ${rows} row(s) there are unread. They load if it comes back ` +
    "while the source's table has them. To load them now, dv run before you deploy.";
  return rows === 0 ? [] : [{ action: "keep", object: table, reason, severity: "warning" }];
}

/** `held` is undefined where the table is somebody else's, and read whole. */
function stranded(source: string, unread: number, loaders: readonly Loader[], held: number | undefined): Finding[] {
  const isStreamed = loaders.some(({ stream }) => stream && !showsChanges(stream));
  const object = `source ${source}`;
  const ifRenamed = `If the source has a new name, give it renamedFrom: ${source.toLowerCase()}.`;
  if (unread > 0) {
    const reason =
      `Nothing would read its table any more, and up to ${unread} row(s) there are unread. Let them load with dv run, ` +
      `and deploy again. ${ifRenamed} To give them up, ${isStreamed ? "drop its streams" : "delete them"}.`;
    return [refusal(object, reason, "delete")];
  }
  // Without a stream, a delivery that has replaced another of its size leaves no sign.
  if (isStreamed || loaders.every(({ stream }) => stream) || held === 0) return [];
  const reason = `Nothing reads its table any more, so rows that have arrived since its last load stay unread. ${ifRenamed}`;
  return [{ action: "keep", object, reason, severity: "warning" }];
}
