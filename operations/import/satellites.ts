// Satellites and reference tables.
import type { ReferenceModel, SatelliteModel } from "../../compiler/model";
import { storedName, writtenName } from "../../compiler/model/identifiers";
import { quoteText } from "../../syntax/quoting";
import type { Draft, Layout } from "./draft";
import { LinkShape } from "./key-lists";
import { findParent, hashedIn } from "./parents";
import type { SourceDraft } from "./sources";
import type { Feed, LoadedSpec } from "./tables";
import { Unsupported } from "./values";

/** A table with several stages becomes a satellite for each, since a satellite has one source. */
export function addSatellite(draft: Draft, spec: LoadedSpec): void {
  if (spec.feeds.length === 0) throw new Unsupported("It has no source model. Give it one.");
  for (const feed of spec.feeds) {
    const source = draft.source(spec, feed);
    const label = draft.labelOf(spec.model) + (spec.feeds.length > 1 ? `_${source.label}` : "");
    const { drivingKey, ...parent } = parentOf(draft, spec, feed, source, label);
    const layout = draft.layout(spec, [source]);
    const isAsItIs = spec.feeds.length === 1 && !spec.period && (spec.kind !== "recordTracking" || spec.stageColumn);
    const stored = isAsItIs ? versionLayout(spec, layout) : newTable(draft, spec, feed, layout, source);
    const satellite: SatelliteModel = {
      kind: spec.kind,
      ...parent,
      source: source.label,
      drivingKey,
      ...payloadOf(draft, spec, source),
      ...stored,
      constants:
        isAsItIs && spec.stageColumn ? { [writtenName(spec.stageColumn)]: feed.stage.toUpperCase() } : undefined,
      columnNames: {
        hashKey: writtenName(spec.hashKey),
        isActive: spec.isActive && writtenName(spec.isActive),
        ...stored.columnNames,
      },
    };
    if (spec.isActive)
      draft.note(
        spec,
        "Each delivery counts as the whole source. A key that goes gets the source's record source, not SYSTEM.",
      );
    draft.add(spec, "satellites", satellite, label);
  }
}

export function addReference(draft: Draft, spec: LoadedSpec): void {
  const [feed, second] = spec.feeds;
  if (!feed) throw new Unsupported("It has no source model. Give it one.");
  const source = draft.source(spec, feed);
  if (second)
    draft.note(spec, `A reference table has one source, so only ${feed.stage} loads it. Unite its stages in a view.`);
  if (!spec.hashdiff && spec.payload.length > 0)
    draft.note(spec, "A code whose values change gets another row. Its view VC_ has one row for each code.");
  const reference: ReferenceModel = {
    source: source.label,
    keys: listOrMap(
      spec.keys,
      feed.keys.map((name) => source.column(name)),
    ),
    ...payloadOf(draft, spec, source),
    history: true,
    ...versionLayout(spec, draft.layout(spec, [source])),
  };
  draft.add(spec, "references", reference);
}

function versionLayout({ hashdiff }: LoadedSpec, layout: Layout): Layout {
  if (!hashdiff) return { ...layout, omit: [...(layout.omit ?? []), "hashdiff"] };
  return { ...layout, columnNames: { hashdiff: writtenName(hashdiff.stored), ...layout.columnNames } };
}

/** For a table that cannot be loaded on. The new one has the old one's names, by which its rows are brought over. */
function newTable(draft: Draft, spec: LoadedSpec, feed: Feed, layout: Layout, source: SourceDraft): Layout {
  const old = storedName(layout.table ?? "");
  const table = spec.feeds.length > 1 ? `${old}_${source.label.toUpperCase()}` : `${old}_DV`;
  const filter = spec.stageColumn ? `${spec.stageColumn} = ${quoteText(feed.stage.toUpperCase())}` : undefined;
  const flags = [
    spec.period && `--column DV_START_DATE=${spec.period.start} --column DV_END_DATE=${spec.period.end}`,
    filter && `--where "${filter}"`,
  ];
  const why = spec.feeds.length > 1 ? "It has several sources" : "Its columns are not those of our kind";
  const command = [`dv adopt --table ${table} --from ${old}`, ...flags].filter(Boolean).join(" ");
  draft.note(spec, `${why}, so it cannot be loaded on. After dv up, bring its history into a new table: ${command}`);
  const isAdded = layout.timeTypes?.loadedAt === "added";
  return { ...layout, table: writtenName(table), timeTypes: isAdded ? { loadedAt: "added" } : {} };
}

type Parentage = Pick<SatelliteModel, "hub" | "link" | "keys" | "drivingKey">;

function parentOf(draft: Draft, spec: LoadedSpec, feed: Feed, source: SourceDraft, label: string): Parentage {
  const { stage } = source;
  const candidates = spec.period ? draft.specsOf("link") : draft.specsOf("hub", "link");
  const match = findParent(candidates, stage, { stored: spec.hashKey, staged: feed.hashKey });
  if (!match) throw new Unsupported(`No hub or link has its key ${spec.hashKey}. Add its parent.`);
  const { parent } = match;
  const part = draft.partOf(parent.model, "parent");
  if (match.isGuess) {
    draft.guesses.push({
      path: ["satellites", label, parent.type],
      reason: `only its name says what ${spec.hashKey} points to`,
    });
  }
  const own = parent.feeds.find((each) => each.stage === stage.name && each.hashKey === feed.hashKey);
  const isMapped = own !== undefined && draft.source(parent, own) === source;
  if (parent.type === "hub") {
    return {
      hub: part.label,
      keys: isMapped ? undefined : hashedIn(stage, feed.hashKey).map((name) => source.column(name)),
    };
  }

  const shape = new LinkShape(draft, parent);
  const { mapping, hashed, isUsual } = shape.mappingIn(source, own ?? { keys: parent.keys, hashKey: feed.hashKey });
  if (part.given.hashedColumns) part.given.hashedColumns = { [source.label]: hashed, ...part.given.hashedColumns };
  else if (!isUsual)
    throw new Unsupported(`Its stage hashes ${feed.hashKey} otherwise than ${parent.model} does. Model it by hand.`);
  const driving = shape.roles.filter(({ place }) => spec.keys.includes(parent.keys[place] ?? ""));
  if (driving.length < spec.keys.length)
    throw new Unsupported(`Its driving key is not among the keys of ${parent.model}. Model it by hand.`);
  return {
    link: part.label,
    keys: isMapped ? undefined : mapping,
    drivingKey: driving.length > 0 ? driving.map(({ name }) => name) : undefined,
  };
}

function payloadOf(
  draft: Draft,
  spec: LoadedSpec,
  source: SourceDraft,
): Pick<SatelliteModel, "attributes" | "hashedColumns"> {
  const { stage } = source;
  const all = [...spec.payload, ...(spec.except ? remaining(spec, source) : [])];
  if (spec.kind !== undefined && spec.kind !== "multiActive") {
    if (all.length > 0) draft.note(spec, `New rows leave ${all.join(", ")} null. Keep such values in a satellite.`);
    return {};
  }
  const hashed = spec.hashdiff && spec.kind === undefined ? stage.hashes.get(spec.hashdiff.staged) : undefined;
  const input = stage.input?.columns;
  const covered = hashed?.isExclusion
    ? input && [...input.keys()].filter((name) => !hashed.columns.includes(name))
    : hashed?.columns;
  if (spec.hashdiff && spec.kind === undefined && !covered) {
    draft.note(
      spec,
      `Nothing says which columns ${spec.hashdiff.staged} covers. If not its payload, list them as hashedColumns, or import with --live.`,
    );
  }
  const isPayload = covered?.length === all.length && all.every((name) => covered.includes(name));
  const names = isPayload ? covered : all;
  return {
    attributes:
      names.length > 0
        ? listOrMap(
            names,
            names.map((name) => source.column(name)),
          )
        : undefined,
    hashedColumns: isPayload ? undefined : covered?.map((name) => source.column(name)),
  };
}

function remaining(spec: LoadedSpec, { stage }: SourceDraft): string[] {
  if (!stage.view.columns) {
    throw new Unsupported(
      `Its payload is all columns of ${stage.name} but some. Run dbt docs generate, or import with --live.`,
    );
  }
  const taken = [
    spec.hashKey,
    spec.hashdiff?.staged,
    spec.loadedAt,
    spec.recordSource,
    spec.effectiveFrom,
    ...spec.payload,
    ...(spec.except ?? []),
  ];
  return [...stage.view.columns.keys()].filter((name) => !taken.includes(name));
}

/** A list where each stored column is named like the source's. */
function listOrMap(stored: readonly string[], columns: string[]): string[] | Record<string, string> {
  const labels = stored.map(writtenName);
  return labels.every((label, index) => label === columns[index])
    ? columns
    : Object.fromEntries(labels.map((label, index) => [label, columns[index] ?? label]));
}
