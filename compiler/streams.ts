// Which loaders read a stream, and so each landed row only once.
import { allTables, sourcesOf } from "./graph/dependencies";
import { LONGEST_NAME } from "./model/identifiers";
import { inStaging } from "./names";
import type { LoadWork } from "./plan";
import type { Settings } from "./settings";
import type { LoadedTable, ObjectName, Source, Vault } from "./vault";

export interface LoaderStream {
  readonly name: ObjectName;
  /** In Kappa mode. Otherwise it gives net changes, and the loader can do without it. */
  readonly appendOnly: boolean;
}

/** The prefixes are of one length, so that the root can tell a stream's loader from its name. */
export const STREAM_PREFIXES = { appended: "STR_", changes: "CHG_", inPlace: "CDC_" } as const;

/** Such a stream holds no row that its table lacks, so nothing is lost with it. */
export const showsChanges = ({ name }: { readonly name: string }): boolean =>
  name.startsWith(STREAM_PREFIXES.changes) || name.startsWith(STREAM_PREFIXES.inPlace);

/** Whether its streams fire the root. */
export const startsRuns = ({ mode }: Settings, source: Source): boolean =>
  source.streamed || (mode === "kappa" && source.updatedInPlace === true);

export function streamOf(settings: Settings, { source, target }: LoadWork): LoaderStream | undefined {
  if (source?.updatedInPlace) {
    return {
      name: inStaging(settings, `${STREAM_PREFIXES.inPlace}${source.name}_TO_${target.table}`),
      appendOnly: false,
    };
  }
  if (!source || !(source.streamed || (source.tracked && !holdsRowsForLater(source, target)))) return undefined;
  const prefix = STREAM_PREFIXES[source.streamed ? "appended" : "changes"];
  const name = `${prefix}${source.name}_TO_${target.table}`;
  // Standard mode can do without a stream, so that is no reason to refuse a model.
  if (!source.streamed && name.length > LONGEST_NAME) return undefined;
  return { name: inStaging(settings, name), appendOnly: source.streamed };
}

/** In bytes. A task's return value holds 10 kB in all. */
export const LONGEST_STREAM_LIST = 6000;

/** The root's list of the streams that need more than a plain read, at its longest. */
export function streamListLength(vault: Vault): number {
  const names = allTables(vault).flatMap((table) =>
    sourcesOf(table).map(({ name }) => `STR_${name}_TO_${table.table}`),
  );
  return Buffer.byteLength(JSON.stringify(Object.fromEntries(names.map((name) => [name, "stale"]))));
}

/** In standard mode such a row loads by itself once its parent or its time has come, so it has to be read again. */
export function holdsRowsForLater(source: Source, table: LoadedTable): boolean {
  const orphans = table.kind.orphanPolicy(table, source);
  const waitsForParent = orphans === "quarantine" || (orphans === "sentinel" && "source" in table);
  return waitsForParent || (source.maxFuture !== undefined && source.badRows === "quarantine");
}
