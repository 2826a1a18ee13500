// The keys are entered first, and the graph does the rest. So an erasure that is killed is finished by the next run.
import { ERASURE_RUN } from "../../compiler/bookkeeping";
import { objectLabel } from "../../compiler/deployment/findings";
import { tableLabel } from "../../compiler/model/identifiers";
import { inVault } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import { ERASURES, erasuresTable, type Erased } from "../../compiler/privacy/erasures";
import { holdsPersonal } from "../../compiler/privacy/protect";
import { id, objectId, sql, text, type Sql } from "../../compiler/sql";
import type { Hub, ObjectName, Vault } from "../../compiler/vault";
import { SqlError, type Connection } from "../../syntax/connection";
import { listClones } from "../clone/known-clones";
import { isMissing, OperationError, UsageError } from "../errors";
import { count } from "../format";
import { lookUp, lookUpPart } from "../lookup";
import { QUIET, type Reporter } from "../reporter";
import { followRun, type RunControl } from "../runs/follow";
import { openForRuns, type OpenVault } from "../runs/open";
import type { TargetConnection } from "../session";
import { collisionCodes } from "../vault-parts";
import { withRetained } from "./deployed";
import { countHeld, countShared, expiryOf, listElsewhere, personalHashKeys, type Elsewhere } from "./holdings";
import { hashKeys } from "./keys";
import { requireClearSight } from "./sight";
import { findInKept } from "../rebuild/kept";

export interface EraseRequest {
  readonly hub: string;
  /** Each has a value for every part of the business key, as the hub stores it. */
  readonly keys: readonly (readonly string[])[];
  /** The request that this answers. */
  readonly ticket: string;
  /** Needed where the hub has several. */
  readonly collisionCode?: string;
  /** Default: the user who is signed in. */
  readonly user?: string;
  /** Only counts. */
  readonly dryRun?: boolean;
}

export interface EraseOptions extends EraseRequest {
  /** Ends the waiting. The next run finishes the erasure. */
  readonly signal?: AbortSignal;
  readonly reporter?: Reporter;
}

export interface Erasure {
  readonly erased: readonly { readonly table: string; readonly rows: number }[];
  /** The tables that may still hold their values. */
  readonly elsewhere: readonly Elsewhere[];
  /** When Time Travel and Fail-safe let go of the values, at the latest. */
  readonly expires: string;
  /** How many of the keys the hub does not have. They are erased as they arrive. */
  readonly unknownKeys: number;
  /** The hubs and links whose hash keys stay, although they are hashes of a personal key. */
  readonly hashKeysKept: readonly string[];
}

/** Erases these people's personal values from every table of the vault, and keeps them from loading again. */
export function erasePeople(connection: TargetConnection, plan: Plan, options: EraseOptions): Promise<Erasure> {
  const { signal, reporter = QUIET } = options;
  return erase(connection, plan, options, { reporter, interruptible: (wait) => wait(signal) });
}

/** `confirm` is asked before anything changes, and rejects to call it off. */
export async function erase(
  connection: TargetConnection,
  modelled: Plan,
  request: EraseRequest,
  control: RunControl,
  confirm?: (outlook: Erasure) => Promise<void>,
): Promise<Erasure> {
  const hub = lookUpPart("hub", request.hub, modelled.vault.hubs);
  const collisionCode = checkRequest(modelled.vault, hub, request);
  const open = await openForRuns(connection, await withRetained(connection, modelled));
  const { plan } = open;
  await requireErasable(open, hub);

  const keys = await hashKeys(connection, plan.vault, request.keys, collisionCode);
  const erased: Erased = (other) => sql`SELECT HASH_KEY FROM ${keys}${other !== hub && sql` WHERE FALSE`}`;
  const held = await countHeld(connection, plan, erased);
  for (const { name, rows } of await countShared(connection, plan, erased)) {
    control.reporter.warn(
      `In ${objectLabel(name)}, the erasure takes the values of ${count(rows, "row")} whose key is also linked to somebody else. They may be that person's.`,
    );
  }
  const known = sql`SELECT ${id(hub.hashKey)} FROM ${objectId(inVault(plan.vault.settings, hub.table))}`;
  const { rows } = await connection.execute(
    String(sql`SELECT COUNT(DISTINCT HASH_KEY) FROM ${keys} WHERE HASH_KEY NOT IN (${known})`),
  );
  const kept = await findInKept(connection, plan.vault, {
    hub,
    collisionCode,
    hashKeys: (vault, code) => hashKeys(connection, vault, request.keys, code),
  });
  const outcome = async (left: readonly Elsewhere[] = []): Promise<Erasure> => ({
    erased: [...held, ...kept.held].flatMap(({ name, rows }) =>
      left.some(({ table }) => table === objectLabel(name)) ? [] : { table: objectLabel(name), rows },
    ),
    elsewhere: [
      ...left,
      ...(await listElsewhere(connection, plan, hub, erased)),
      ...kept.elsewhere,
      ...(await listClones(connection, plan)),
    ],
    // Not only those that hold a value now: a repeated erasure finds none, and their past still has it.
    expires: await expiryOf(connection, plan, [...tablesOf(plan, hub), ...kept.held.map(({ name }) => name)]),
    unknownKeys: Number(rows[0]?.[0]),
    hashKeysKept: personalHashKeys(plan, hub),
  });
  if (request.dryRun) return outcome();
  await confirm?.(await outcome());

  await enter(connection, plan.vault, hub, keys, request);
  await kept.erase();
  const errors: string[] = [];
  for (const source of [ERASURE_RUN, ...held.flatMap(({ readFirst }) => readFirst?.name ?? [])]) {
    const { tasks } = await followRun(open, control, (runner) =>
      runner.run({ source, ticket: request.ticket, user: request.user }),
    );
    errors.push(...tasks.flatMap(({ error }) => error ?? []));
  }
  const left = await countHeld(connection, plan, erased);
  const due = sql`SELECT 1 FROM ${erasuresTable(plan.vault.settings)} WHERE HUB = ${text(hub.table)} AND EXTENT IS NULL AND HASH_KEY IN (${erased(hub)})`;
  const stuck = left.filter(
    ({ name }) => !plan.tables.some((table) => table.role === "landing" && tableLabel(table.name) === tableLabel(name)),
  );
  if (stuck.length > 0 || (await connection.execute(String(due))).rows.length > 0) {
    throw new OperationError(
      [`The erasure is entered in ${ERASURES}, but is not done. Every run tries it first.`, ...errors].join("\n"),
    );
  }
  for (const error of errors) control.reporter.warn(error);
  const inLanding = left.map(({ name, rows }) => ({
    table: objectLabel(name),
    reason: `The values in ${count(rows, "row")} go with the first run that has read them.`,
  }));
  return outcome([...inLanding, ...(await refreshMarts(open))]);
}

/** Gives the collision code. No message quotes a key, which may itself be personal. */
function checkRequest(vault: Vault, hub: Hub, { keys, ticket, collisionCode }: EraseRequest): string {
  if (ticket.trim() === "") throw new UsageError("--ticket must name the request that the erasure answers.");
  if (keys.length === 0) throw new UsageError("Give a key, or a file of keys with --file.");
  keys.forEach((parts, index) => {
    if (parts.length !== hub.keys.length) {
      throw new UsageError(
        `Key ${index + 1} has ${count(parts.length, "part")}, and that of ${hub.table} has ${hub.keys.length}: ${hub.keys.join(", ")}.`,
      );
    }
    if (parts.every((part) => part.trim() === ""))
      throw new UsageError(`Key ${index + 1} is blank, which is nobody's.`);
  });
  const codes = collisionCodes(vault, hub);
  if (collisionCode !== undefined) return lookUp("collision code", collisionCode, codes, (code) => [code]);
  if (codes.length === 1 && codes[0] !== undefined) return codes[0];
  throw new UsageError(
    `In ${hub.table} one key can be several people. Say which with --collision-code: ${codes.join(", ")}.`,
  );
}

const tablesOf = ({ tables }: Plan, hub: Hub): ObjectName[] =>
  tables.flatMap(({ name, personal }) => (personal?.some(({ hubs }) => hubs.includes(hub.table)) ? name : []));

async function requireErasable({ connection, plan }: OpenVault, hub: Hub): Promise<void> {
  if (tablesOf(plan, hub).length === 0) {
    throw new OperationError(
      `No column is personal to ${hub.table}, so there is nothing to erase. Declare one with personal: ${hub.label}, and run dv up.`,
    );
  }
  await connection.execute(`SELECT 1 FROM ${erasuresTable(plan.vault.settings)} LIMIT 0`).catch((error: unknown) => {
    throw isMissing(error)
      ? new OperationError(`${ERASURES} is not deployed, or this role cannot see it. Run dv up first.`)
      : error;
  });
  await requireClearSight(connection, plan);
}

/** A repeated request keeps its row and its time, and is carried out again. */
async function enter(
  connection: Connection,
  { settings }: Vault,
  hub: Hub,
  keys: Sql,
  { ticket, user }: EraseRequest,
): Promise<void> {
  const statement = sql`
    MERGE INTO ${erasuresTable(settings)} e USING (SELECT DISTINCT HASH_KEY FROM ${keys}) k
      ON e.HUB = ${text(hub.table)} AND e.HASH_KEY = k.HASH_KEY AND e.TICKET = ${text(ticket)}
    WHEN MATCHED THEN UPDATE SET EXTENT = NULL
    WHEN NOT MATCHED THEN INSERT (HUB, HASH_KEY, TICKET, USER_ID, REQUESTED_AT)
      VALUES (${text(hub.table)}, k.HASH_KEY, ${text(ticket)}, COALESCE(${text(user)}, CURRENT_USER()), SYSDATE())`;
  await connection.execute(String(statement));
}

/** Gives those that could not be refreshed. */
async function refreshMarts({ connection, plan }: OpenVault): Promise<Elsewhere[]> {
  const stale: Elsewhere[] = [];
  const changed = new Set(plan.lineage?.filter(holdsPersonal).map(({ object }) => tableLabel(object)));
  for (const { name, targetLag, reads } of plan.dynamicTables) {
    // Her versions may have run together, and a fact must not keep the keys of those that are gone.
    const readsChanged = reads.some((each) => changed.has(tableLabel(each)));
    if (!changed.has(tableLabel(name)) && !(readsChanged && plan.vault.facts.some(({ table }) => table === name.name)))
      continue;
    await connection.execute(`ALTER DYNAMIC TABLE ${objectId(name)} REFRESH`).catch((error: unknown) => {
      if (!(error instanceof SqlError)) throw error;
      stale.push({
        table: objectLabel(name),
        reason: `It could not be refreshed now, and follows within ${targetLag}.`,
      });
    });
  }
  return stale;
}
