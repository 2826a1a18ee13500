// A plan and an account's live state in; findings and the exact deployment out.
//
// The texts that come out depend on the live state, yet a preview right after a deployment must show no change.
// So whatever a text depends on goes into the manifest, and is taken from there for as long as nothing is pending.
import { compile } from "../compile";
import { objectsOf, recordsOf, successorOf, type ManagedObject, type Objects } from "../objects";
import { brokenStreams } from "../objects/stream/compare";
import { assessTable, checkForeignTable, type TableState } from "../objects/table/compare";
import { needsNewGeneration } from "../objects/task/rewiring";
import type { Plan } from "../plan";
import type { History } from "../vault";
import type { Addition } from "./additions";
import { borrow, type Borrowing } from "./borrowing";
import { copyFindings, isCopiedByHand, pausedIfClone } from "./copies";
import { findDrift } from "./drift";
import { gateDrops, leftoversOf } from "./drops";
import { Notes, objectLabel, type Finding } from "./findings";
import { guardNames, guardOwner, guardReadOnly, guardSchemas, showsEarlierDeployment } from "./guards";
import { leaveForLater } from "./left-tables";
import type { Live } from "./live";
import { DEPLOYMENT, FOUNDATION, keyOf, MANIFEST, objectKey } from "./manifest";
import type { DeployedObject, DeploymentFacts, Entry, FoundationFacts, ObjectKey } from "./manifest";
import { findUnmasked, retainedColumns } from "./masking";
import { followRenames } from "./renames";
import { guardCounts, guardSizes } from "./sizes";
import { assessSource, editionsOf, type SourceState } from "./source-edits";
import { contentDigest } from "./step-sql";
import { warnOfRelease } from "../rebuild/undo/withheld";
import { guardRebuilds } from "../rebuild/journal";

/** All that a deployment consists of. */
export interface Content {
  /** Compiled with the history of its tables. */
  readonly plan: Plan;
  readonly foundation: Entry<FoundationFacts>;
  /** Without those that somebody else owns. */
  readonly tables: readonly TableState[];
  readonly sources: readonly SourceState[];
  /** Functions and procedures, by the `objectKey` of the table whose step makes them. */
  readonly routines: ReadonlyMap<string, readonly ManagedObject[]>;
  readonly objects: Objects;
  readonly records: readonly DeployedObject[];
}

export interface Deployment extends Content, Pick<Borrowing, "shared"> {
  readonly entry: Entry<DeploymentFacts>;
  /** The vault's objects that exist, functions and procedures aside. A stack whose state does not know them drops them and creates them again. */
  readonly leftovers: readonly ObjectKey[];
  readonly findings: readonly Finding[];
  /** The account as it was found. */
  readonly live: Live;
  /** Whether there is anything to do, so that the gate closes. */
  readonly pending: boolean;
  /** What others have put on the objects that it replaces. `prepare` finds them. */
  readonly additions: readonly Addition[];
}

export interface AssessOptions {
  /** The URN of the vault's component. */
  readonly owner?: string;
  /** Whether that component has aliases, so that Pulumi follows a change of its URN. */
  readonly aliased?: boolean;
  /** Take over loaded tables that the manifest does not know. Their hashes must have been checked. */
  readonly adopt?: boolean;
  /** Seconds since 1970. It numbers the revisions after a manifest was lost, so that they repeat no earlier one. */
  readonly clock?: number;
}

export function assess(whole: Plan, found: Live, options: AssessOptions = {}): Deployment {
  const { plan: written, findings: leftForLater } = leaveForLater(pausedIfClone(whole, found), found);
  const asWritten = followRenames(written, found);
  const retained = retainedColumns(asWritten.tables, asWritten.live.manifest);
  const modelled = retained.size > 0 ? compile(written.vault, {}, undefined, retained) : written;
  const renamed = modelled === written ? asWritten : followRenames(modelled, found);
  const { live } = renamed;
  const { settings } = modelled.vault;
  const previous = live.manifest.deployment;
  const manifestLost = !live.manifest.foundation && showsEarlierDeployment(live);
  const firstRevision = manifestLost ? (options.clock ?? 1) : 1;
  // The stack's state may remember an earlier copy, and would not run the steps of the same revision again.
  const leastRevision = isCopiedByHand(live) ? (options.clock ?? 1) : firstRevision;
  const nextRevision = Math.max(live.gate?.revision ?? 0, previous?.revision ?? 0, leastRevision - 1) + 1;
  const settled = live.gate?.state === "open" && live.gate.revision === previous?.revision && !live.copiedFrom;

  const context = { settings, live, firstRevision, adopt: options.adopt ?? false };
  const tables = renamed.tables.filter(({ readOnly }) => !readOnly).map((table) => assessTable(table, context));
  const history = historyOf(tables);
  const sources = [...renamed.renamings].flatMap(([name, renaming]) =>
    modelled.vault.sources
      .filter((source) => source.name === name && (!settings.readOnly || source.origin.kind === "query"))
      .map((source) => assessSource(source, renaming, { vault: modelled.vault, live, firstRevision })),
  );
  const editions = editionsOf(sources.map(({ source, entry }) => [source.name, entry.facts]));
  const hasEvolved = Object.keys(history).length > 0 || editions.size > 0;
  const evolved = hasEvolved ? compile(modelled.vault, history, editions, retained) : modelled;
  const { plan, shared, findings: missingViews } = borrow(evolved, live);

  const { objects, generation, planned, drift } = repairedObjects(plan, tables, live, nextRevision);
  const foundation = foundationOf(plan, live, firstRevision);
  const content = {
    plan,
    foundation,
    tables,
    sources,
    routines: routinesByTable(objects),
    objects,
    records: recordsOf(objects),
  };

  const findings = [
    ...guardReadOnly(plan),
    ...guardRebuilds(settings.name, live.manifest),
    ...warnOfRelease(plan.vault, live),
    ...guardSizes(plan),
    ...guardCounts(content.records, live),
    ...missingViews,
    ...guardSchemas(plan, live),
    ...guardOwner(plan, live, options.aliased ? undefined : options.owner),
    ...guardNames(plan, content.records, live),
    ...(live.copiedFrom ? copyFindings(plan, live) : progressFindings(plan, live, settled, manifestLost)),
    ...plan.tables.filter(({ readOnly }) => readOnly).flatMap((table) => checkForeignTable(table, live)),
    ...leftForLater,
    ...renamed.findings,
    ...[...tables, ...sources].flatMap((state) => state.findings),
    // After an unfinished deployment or a destroy, a difference from the manifest is nobody's edit.
    ...(settled ? drift : []),
    ...keptTables(plan, live, planned),
  ];

  const facts: DeploymentFacts = {
    digest: contentDigest(content),
    mode: settings.mode,
    paused: settings.paused,
    sources: plan.vault.sources.map(({ name, label, group, streamed }) => ({ name, label, group, streamed })),
    owner: options.owner ?? previous?.facts.owner,
    generation,
    drops: gateDrops(objects, live, planned),
  };
  const unchanged = JSON.stringify({ ...facts, drops: [] }) === JSON.stringify({ ...previous?.facts, drops: [] });
  const pending = !settled || !unchanged || facts.drops.length > 0 || findings.some(({ mended }) => mended);
  const entry = pending || !previous ? { entry: DEPLOYMENT, revision: nextRevision, facts } : previous;
  return { ...content, shared, entry, leftovers: leftoversOf(live, planned), findings, live, pending, additions: [] };
}

interface RepairedObjects {
  readonly objects: Objects;
  readonly generation: number;
  /** The `objectKey` of all that the model calls for. */
  readonly planned: ReadonlySet<string>;
  readonly drift: readonly Finding[];
}

/** The plan's objects. Each that has to be written again carries `revision`, so that Pulumi sees a change. */
function repairedObjects(plan: Plan, tables: readonly TableState[], live: Live, revision: number): RepairedObjects {
  const repairs = new Map(
    live.manifest.objects.flatMap((object) => (object.repair ? [[objectKey(object), object.repair]] : [])),
  );
  const oldGeneration = live.manifest.deployment?.facts.generation ?? 0;
  const unrepaired = objectsOf(plan, repairs, oldGeneration);
  const planned = new Set(recordsOf(unrepaired).map(objectKey));
  const drift = [findDrift(live, planned), findUnmasked(live, planned)];
  const edited = isCopiedByHand(live) ? planned : new Set(drift.flatMap(({ damaged }) => [...damaged]));
  const damaged = [...edited, ...brokenStreams(unrepaired, tables, live, edited)];
  for (const key of damaged) repairs.set(key, revision);

  const generation = needsNewGeneration(plan, live, planned) ? revision : oldGeneration;
  const objects =
    damaged.length > 0 || generation !== oldGeneration ? objectsOf(plan, repairs, generation) : unrepaired;
  return { objects, generation, planned, drift: drift.flatMap(({ findings }) => findings) };
}

function routinesByTable({ functions, procedures }: Objects): Content["routines"] {
  const byTable = new Map<string, ManagedObject[]>();
  for (const routine of [...functions, ...procedures]) {
    for (const name of "reads" in routine.plan ? routine.plan.reads : [routine.plan.madeWith]) {
      const key = objectKey(keyOf("table", { name }));
      byTable.set(key, [...(byTable.get(key) ?? []), routine]);
    }
  }
  return byTable;
}

function historyOf(tables: readonly TableState[]): History {
  const entries = tables.flatMap(({ plan, entry: { facts } }) => {
    const { added, rehash } = facts;
    const retired = facts.retired.filter(({ attribute }) => attribute).map(({ name, type }) => ({ name, type }));
    const evolved = plan.role === "vault" && (added.length > 0 || retired.length > 0 || rehash);
    return evolved ? [[plan.name.name, { added, retired, rehash }] as const] : [];
  });
  return Object.fromEntries(entries);
}

function foundationOf(
  { vault, tables, dynamicTables, views }: Plan,
  live: Live,
  firstRevision: number,
): Entry<FoundationFacts> {
  const { name, schemas, readOnly } = vault.settings;
  const previous = live.manifest.foundation;
  const used = new Set([...tables, ...dynamicTables, ...views].map((object) => object.name.schema));
  // The vault's own schema comes last, since creating a schema also makes it the session's current one.
  const wanted = new Set(
    [schemas.landing, schemas.staging, schemas.utilities, schemas.marts ?? [], schemas.vault].flat(),
  );
  const missing = [...wanted].filter((schema) => !live.schemas.has(schema) && (!readOnly || used.has(schema)));
  const facts = { vault: name, schemas, creates: { database: !live.databaseExists, schemas: missing } };
  const same = JSON.stringify([name, schemas]) === JSON.stringify([previous?.facts.vault, previous?.facts.schemas]);
  if (previous && same && missing.length === 0 && live.gate) return previous;
  return { entry: FOUNDATION, revision: previous ? previous.revision + 1 : firstRevision, facts };
}

function progressFindings(
  { vault: { settings } }: Plan,
  live: Live,
  settled: boolean,
  manifestLost: boolean,
): Finding[] {
  const notes = new Notes(manifestLost ? settings.database : settings.name);
  const wasPaused = live.manifest.deployment?.facts.paused;
  // `dv adopt` lays the foundation and no more. A deployment gives the gate its revision.
  const hasBegun = live.gate?.revision !== 0 || live.manifest.deployment !== undefined;
  if (manifestLost && !live.databaseExists) {
    notes.loss(
      `The database is missing. It is created again, empty. UNDROP DATABASE ${settings.database} may restore it.`,
    );
  } else if (manifestLost) notes.drift(`The manifest, ${MANIFEST}, is missing. It is written again.`);
  else if (live.manifest.foundation && hasBegun && !settled && live.gate?.state !== "destroyed") {
    const { command, deployed } = live.manifest.rebuilds.at(-1)?.facts ?? {};
    if (command && deployed === live.gate?.revision)
      notes.change("update", `dv ${command} has stopped the graph. This starts it again.`);
    else notes.drift("The last deployment did not finish, so the graph is stopped. This one finishes it.");
  } else if (settled && wasPaused !== settings.paused) {
    notes.change("update", settings.paused ? "The graph is paused." : "The graph is resumed.");
  }
  return notes.findings;
}

function keptTables({ tables }: Plan, live: Live, planned: ReadonlySet<string>): Finding[] {
  const modelled = new Set(tables.map((table) => objectKey(keyOf("table", table))));
  return live.manifest.objects.flatMap((object) => {
    const key = objectKey(object);
    if (!live.tables.has(key) || modelled.has(key)) return [];
    const notes = new Notes(objectLabel(object));
    const kind = successorOf(object, planned)?.kind;
    if (kind) {
      notes.change("replace", `It becomes a ${kind}.`);
    } else {
      notes.change(
        "keep",
        "The table has left the model. It stays, with its rows, and is no longer loaded.",
        "warning",
      );
    }
    return notes.findings;
  });
}
