// One business key's versions, across the satellites of its hub.
import { Context } from "../../compiler/context";
import { Hashing } from "../../compiler/hashing";
import { appliedColumn, names, SEQUENCE, sequenceType } from "../../compiler/layout";
import { inVault } from "../../compiler/names";
import { and, id, list, objectId, sql, type Sql, text } from "../../compiler/sql";
import type { Hub, Satellite, Vault } from "../../compiler/vault";
import { type Cell, type Connection, records, type ResultColumn } from "../../syntax/connection";
import { VARCHAR } from "../../syntax/data-types";

export type Row = Readonly<Record<string, Cell>>;

export interface Moment {
  /** Leaves out what became true later. */
  readonly asOf?: string;
  /** Leaves out what was loaded later. */
  readonly knownAt?: string;
}

export interface Version {
  readonly satellite: Satellite;
  /** What the version says, without keys and audit columns. */
  readonly columns: readonly ResultColumn[];
  readonly appliedAt: string;
  readonly loadedAt: string;
  readonly recordSource: Cell;
  /** One, except for a multi-active set. */
  readonly rows: readonly [Row, ...Row[]];
  readonly previous?: Version;
  /** False once a later version or a correction has taken its place. */
  isLatest: boolean;
}

export interface Timeline {
  readonly collisionCode: string;
  readonly inHub: boolean;
  /** By applied time, then load time. */
  readonly versions: readonly Version[];
}

export async function readTimeline(
  connection: Connection,
  vault: Vault,
  key: { readonly hub: Hub; readonly parts: readonly string[]; readonly collisionCode: string },
  moment: Moment,
): Promise<Timeline> {
  const { hub, collisionCode } = key;
  const parts = key.parts.map((part) => ({ sql: text(part), type: VARCHAR }));
  const hashKey = new Hashing(vault.settings).hubKey({ parts, collisionCode });
  const inHub = sql`SELECT 1 FROM ${objectId(inVault(vault.settings, hub.table))} WHERE ${id(hub.hashKey)} = ${hashKey}`;
  const versions: Version[] = [];
  for (const satellite of vault.satellites.filter(({ parent }) => parent.table === hub)) {
    versions.push(...(await readVersions(connection, vault, satellite, hashKey, moment)));
  }
  const order = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
  versions.sort((a, b) => order(a.appliedAt, b.appliedAt) || order(a.loadedAt, b.loadedAt));
  return { collisionCode, inHub: (await connection.execute(String(inHub))).rows.length > 0, versions };
}

async function readVersions(
  connection: Connection,
  vault: Vault,
  satellite: Satellite,
  hashKey: Sql,
  { asOf, knownAt }: Moment,
): Promise<Version[]> {
  const { audit, hashdiff } = satellite;
  const applied = appliedColumn(satellite);
  const upTo = (column: string, time?: string): Sql | undefined =>
    time === undefined ? undefined : sql`${id(column)} <= ${text(time)}::TIMESTAMP_NTZ`;
  const order = [applied, audit.loaded, ...(sequenceType(satellite) ? [SEQUENCE] : []), hashdiff];
  const query = sql`
    SELECT * FROM ${new Context(vault).table(satellite)}
    WHERE ${and([sql`${id(satellite.hashKey)} = ${hashKey}`, upTo(applied, asOf), upTo(audit.loaded, knownAt)])}
    ORDER BY ${list(order.map((name) => sql`${id(name)} NULLS FIRST`))}`;
  const result = await connection.execute(String(query));
  const technical = new Set([satellite.hashKey, hashdiff, SEQUENCE, ...Object.values(audit)]);
  const columns = result.columns.filter(({ name }) => !technical.has(name));

  const versions: Version[] = [];
  const latest = new Map<string, Version & { rows: [Row, ...Row[]] }>();
  for (const row of records(result)) {
    const [appliedAt, loadedAt] = [row[applied] ?? "", row[audit.loaded] ?? ""];
    const child = JSON.stringify(names(satellite.childKeys).map((name) => row[name]));
    const previous = latest.get(child);
    if (satellite.kind.storesSets && previous?.appliedAt === appliedAt && previous.loadedAt === loadedAt) {
      previous.rows.push(row);
      continue;
    }
    const recordSource = row[audit.recordSource] ?? null;
    const rows: [Row, ...Row[]] = [row];
    const version = { satellite, columns, appliedAt, loadedAt, recordSource, rows, previous, isLatest: true };
    if (previous) previous.isLatest = false;
    latest.set(child, version);
    versions.push(version);
  }
  return versions;
}
