/** Whether a stream can be read, and whether it has anything to show. None of this touches a row. */
import { SqlError } from "../../syntax/connection";
import { keyOf, type Catalog, type Path } from "./catalog";
import { compilationError, displayName } from "./errors";
import { STREAM, TABLE, VIEW, type Dependency, type Offset, type Stream, type Table, type View } from "./objects";
import type { OpenAccount } from "./open-account";
import { retentionDays } from "./settings";
import { DAY, HOUR } from "./time";

export interface StreamState {
  /** Undefined once it is dropped or replaced. */
  readonly source: Table | View | undefined;
  readonly tables: readonly Table[];
  readonly staleAfter: number;
  /** Why it cannot be read. */
  readonly fault: SqlError | undefined;
  /** Whether all that it has lost is a table under its view, whose name another table has now. */
  readonly tableReplaced: boolean;
  readonly showsAsStale: boolean;
}

function findDependency(catalog: Catalog, { kind, id }: Dependency): Table | View | undefined {
  return kind === "TABLE" ? catalog.withId(TABLE, id) : catalog.withId(VIEW, id);
}

export function streamState(account: OpenAccount, stream: Stream): StreamState {
  const offset = account.offsetOf(stream);
  const found = stream.dependencies.map((dependency) => findDependency(account.catalog, dependency));
  const source = findDependency(account.catalog, stream.source);
  const tables = found.filter(isTable);
  const secure = found.some((object) => object !== undefined && "secure" in object && object.secure);
  const days = tables.map((table) => {
    const extension = secure ? 0 : retentionDays(account.catalog, table, "MAX_DATA_EXTENSION_TIME_IN_DAYS");
    return Math.max(retentionDays(account.catalog, table, "DATA_RETENTION_TIME_IN_DAYS"), extension);
  });
  const staleAfter = offset.movedOn + Math.min(90, ...days) * DAY;
  // A view finds its tables by name, so it loses one that is renamed. A stream follows its own source.
  const lost = stream.dependencies.find(({ id, path }, index) => {
    return found[index] === undefined || (id !== stream.source.id && keyOf(found[index].path) !== keyOf(path));
  });
  const successors = stream.dependencies.map(({ kind, id, path }, index) => {
    const named = kind === "TABLE" && id !== stream.source.id ? account.catalog.get(TABLE, path) : undefined;
    return named ?? found[index];
  });
  const tableReplaced =
    lost !== undefined && successors.every(Boolean) && account.catalog.get(TABLE, lost.path) !== undefined;
  const untracked = tables.some(({ trackedSince }) => trackedSince === null || trackedSince > offset.position.last);
  const name = displayName(stream.path);
  let fault: SqlError | undefined;
  if (tableReplaced) {
    fault = trackingMissing(lost.path);
  } else if (lost) {
    const object = `${lost.kind.toLowerCase()} '${displayName(lost.path)}'`;
    fault = compilationError(`Base ${object} dropped or replaced, cannot read from stream '${name}'.`, "091901");
  } else if (untracked || offset.expired || account.now() >= staleAfter) {
    fault = new SqlError(
      `Stream '${name}' is stale, and its unread changes are lost. Recreate the stream.`,
      "091111",
      "55000",
    );
  }
  const rebound = tableReplaced && offset.rebound === true;
  return {
    source,
    tables: rebound ? successors.filter(isTable) : tables,
    staleAfter,
    fault,
    tableReplaced,
    showsAsStale: fault !== undefined && !rebound,
  };
}

function isTable(object: Table | View | undefined): object is Table {
  return object !== undefined && "durability" in object;
}

export function trackingMissing(table: Path): SqlError {
  return compilationError(
    `Change tracking is not enabled or has been missing for the time range requested on table '${displayName(table)}'.`,
    "091930",
  );
}

/** Like Snowflake, this goes by whether a table was written at all, and initial rows do not count. */
export async function streamHasData(account: OpenAccount, stream: Stream): Promise<boolean> {
  const { tables, fault, tableReplaced } = streamState(account, stream);
  const offset = account.offsetOf(stream);
  if (tableReplaced) {
    // Snowflake raises no error here, and from now on hides that the stream is stale.
    const rebound: Offset = { ...offset, rebound: true };
    if (!offset.rebound) await account.store.save({ put: [rebound] });
    return false;
  }
  if (fault) throw fault;
  if (tables.some(({ id }) => account.store.ledger.changedSince(offset.position, id))) return true;
  if (!offset.initial && account.now() - offset.movedOn > HOUR) await keepFresh(account, offset);
  return false;
}

function keepFresh(account: OpenAccount, offset: Offset): Promise<void> {
  const fresh: Offset = { ...offset, movedOn: account.now() };
  return account.store.save({ put: [fresh] });
}

/** To be saved before a retention changes, since a stream that has gone stale stays so. */
export function expiredOffsets(account: OpenAccount): Offset[] {
  return account.catalog
    .list(STREAM)
    .filter((stream) => account.now() >= streamState(account, stream).staleAfter)
    .map((stream) => ({ ...account.offsetOf(stream), expired: true }));
}
