import { ask } from "../../compiler/deployment";
import { findLostStreams, type LostStream } from "../../compiler/objects/stream/lost";
import type { Settings } from "../../compiler/settings";
import { startsRuns, STREAM_PREFIXES } from "../../compiler/streams";
import type { Vault } from "../../compiler/vault";
import { type Connection, records, SqlError } from "../../syntax/connection";
import { quoteName, quoteText } from "../../syntax/quoting";
import { listNames } from "../format";

export interface StreamStatus {
  readonly name: string;
  /** `stale` has lost its place, and `broken` cannot be read for another reason. dv up recreates both. */
  readonly state: "read" | "unread" | "stale" | "broken";
  /** A new stream counts only its initial rows until its first load. */
  readonly unreadRows: number | null;
  readonly staleAfter: string | null;
  readonly goesStaleSoon: boolean;
  readonly replacedTable: string | null;
}

/** Long enough to span a weekend. */
const WARNING_MS = 4 * 24 * 60 * 60 * 1000;

export async function readStreams(connection: Connection, settings: Settings, now: number): Promise<StreamStatus[]> {
  const schema = quoteName(settings.database, settings.schemas.staging);
  const lost = await ask(connection, findLostStreams(settings));
  const streams: StreamStatus[] = [];
  for (const shown of records(await connection.execute(`SHOW STREAMS IN SCHEMA ${schema}`))) {
    const name = shown.name ?? "";
    // Its loader does without it if need be.
    if (name.startsWith(STREAM_PREFIXES.changes)) continue;
    const staleAfter = shown.stale_after ?? null;
    const replacedTable = lost.find((stream) => stream.name === name)?.replacedTable ?? null;
    const stale = shown.stale === "true" || replacedTable !== null;
    streams.push({
      name,
      ...(stale ? { state: "stale", unreadRows: null } : await unread(connection, `${schema}.${quoteName(name)}`)),
      staleAfter,
      goesStaleSoon: !stale && staleAfter !== null && Date.parse(staleAfter) - now < WARNING_MS,
      replacedTable,
    });
  }
  return streams;
}

/** Those that load nothing, although no run need fail on them. */
export async function readLostStreams(connection: Connection, { sources, settings }: Vault): Promise<LostStream[]> {
  return sources.some((source) => startsRuns(settings, source)) ? ask(connection, findLostStreams(settings)) : [];
}

export function describeLostStreams(streams: readonly LostStream[]): string {
  const tables = [...new Set(streams.flatMap(({ replacedTable }) => replacedTable ?? []))];
  const cause = tables.length > 0 ? `, since ${listNames(tables)} was replaced` : "";
  const names = listNames(streams.map(({ name }) => name));
  return `Rows do not load from ${names}: stale${cause}. dv up recreates a stale stream, which then reads all that its table holds.`;
}

async function unread(connection: Connection, stream: string): Promise<Pick<StreamStatus, "state" | "unreadRows">> {
  try {
    const query = `SELECT COUNT(*), SYSTEM$STREAM_HAS_DATA(${quoteText(stream)}) FROM ${stream}`;
    const [amount, hasData] = (await connection.execute(query)).rows[0] ?? [];
    return { state: Number(amount) > 0 || hasData === "true" ? "unread" : "read", unreadRows: Number(amount) };
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return { state: "broken", unreadRows: null };
  }
}
