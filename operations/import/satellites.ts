// Satellites and reference tables.
import type { ReferenceModel, SatelliteModel } from "../../compiler/model";
import { writtenName } from "../../compiler/model/identifiers";
import type { Draft, Layout } from "./draft";
import { isKeyedByRole, LinkShape } from "./key-lists";
import { findParent, hashedIn } from "./parents";
import { constantIn, type SourceDraft } from "./sources";
import type { Stage } from "./stage";
import type { Feed, LoadedSpec } from "./tables";
import { Unsupported } from "./values";

export function addSatellite(draft: Draft, spec: LoadedSpec): void {
  const [first, ...others] = spec.feeds.map((feed) => {
    const source = draft.source(spec, feed);
    const own = feed.tracked ? hashdiffIn(draft, spec, source, feed.tracked.hashdiff) : payloadOf(draft, spec, source);
    const constants = spec.trackColumn ? { [writtenName(spec.trackColumn)]: trackOf(source, feed) } : undefined;
    return { source, parent: parentOf(draft, spec, feed, source), own: { ...own, constants } };
  });
  if (!first) throw new Unsupported("It has no source model. Give it one.");
  if (others.length > 0 && !spec.trackColumn) throw new Unsupported("It has several source models. Unite them in one.");
  if (others.some(({ parent }) => parent.hub !== first.parent.hub || parent.link !== first.parent.link)) {
    throw new Unsupported("Its stages give it the keys of different tables. Model it by hand.");
  }
  if (spec.kind !== undefined && spec.kind !== "multiActive" && spec.payload.length > 0) {
    draft.note(spec, `New rows leave ${spec.payload.join(", ")} null. Keep such values in a satellite.`);
  }
  if (spec.isActive) {
    draft.note(
      spec,
      "Each delivery counts as the whole source. A key that goes gets the source's record source, not SYSTEM.",
    );
  }
  const { source, own } = first;
  if (spec.keys.length > 0 && spec.keys.length < (spec.period?.roles.length ?? 0) && source.reading.endedAt) {
    draft.note(
      spec,
      `A row with an end in ${source.reading.endedAt} only closes a link that is open, so a link that has ended when it is first seen is not stored. To store it, remove drivingKey: links then close only by their own end.`,
    );
  }
  const { roles, drivingKey, ...parent } = first.parent;
  const { period } = spec;
  const sources = [first, ...others].map((each) => each.source);
  const stored = versionLayout(spec, draft.layout(spec, sources));
  const satellite: SatelliteModel = {
    kind: spec.kind,
    ...parent,
    source: source.label,
    drivingKey,
    nullKeys: spec.skipsNullKeys ? "skip" : undefined,
    period: period && {
      // When it closes links by itself, AutomateDV starts each at its applied time.
      start: spec.keys.length > 0 ? undefined : source.column(period.start, "timestamp_ntz"),
      end: source.column(period.end, "timestamp_ntz"),
    },
    ...own,
    alsoTracks:
      others.length > 0
        ? others.map((track) => ({ source: track.source.label, keys: track.parent.keys, ...track.own }))
        : undefined,
    ...stored,
    columnNames: {
      hashKey: writtenName(spec.hashKey),
      isActive: spec.isActive && writtenName(spec.isActive),
      ...(period && { startDate: writtenName(period.start), endDate: writtenName(period.end), roles }),
      ...stored.columnNames,
    },
  };
  draft.add(spec, "satellites", satellite);
}

/** The text that tells one feed's rows in a tracking satellite from the others'. */
function trackOf({ stage }: SourceDraft, { tracked }: Feed): string {
  const text = tracked ? constantIn(stage, tracked.name) : stage.name.toUpperCase();
  if (text !== undefined) return text;
  throw new Unsupported(`The satellite's name in ${tracked?.name} of ${stage.name} is no constant. Make it one.`);
}

export function addReference(draft: Draft, spec: LoadedSpec): void {
  const [feed, ...others] = spec.feeds;
  if (!feed) throw new Unsupported("It has no source model. Give it one.");
  const source = draft.source(spec, feed);
  if (others.length > 0) {
    const unread = others.map(({ stage }) => stage).join(", ");
    const lack = `only ${feed.stage} loads it, so codes that come only from ${unread} are not stored`;
    draft.note(spec, `A reference table has one source: ${lack}. Unite its stages in a view.`);
    draft.guesses.push({ path: ["references", draft.labelOf(spec.model), "source"], reason: lack });
  }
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

type Parentage = Pick<SatelliteModel, "hub" | "link" | "keys" | "drivingKey"> & {
  /** For each role, the column in which an effectivity satellite has its key. */
  readonly roles?: Record<string, string>;
};

function parentOf(draft: Draft, spec: LoadedSpec, feed: Feed, source: SourceDraft): Parentage {
  const { stage } = source;
  const candidates = spec.period
    ? draft.specsOf("link")
    : draft.specsOf("hub", "link").filter((each) => !isKeyedByRole(each));
  const match = findParent(candidates, stage, { stored: spec.hashKey, staged: feed.hashKey });
  if (!match) throw new Unsupported(`No hub or link has its key ${spec.hashKey}. Add its parent.`);
  const { parent } = match;
  const part = draft.partOf(parent.model, "parent");
  if (match.isGuess) {
    draft.guesses.push({
      path: ["satellites", draft.labelOf(spec.model), parent.type],
      reason: `only its name says what ${spec.hashKey} points to`,
    });
  }
  const own = parent.feeds.find((each) => each.stage === stage.name && each.hashKey === feed.hashKey);
  const mapped = parent.feeds.filter((each) => each.stage === stage.name && draft.source(parent, each) === source);
  const isMapped = mapped.length === 1 && mapped[0] === own;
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
  const roleOf = (key: string): string => {
    const role = shape.roles.find(({ place }) => parent.keys[place] === key);
    if (role) return role.name;
    throw new Unsupported(`Its ${key} is no hub's key in ${parent.model}. Model it by hand.`);
  };
  return {
    link: part.label,
    keys: isMapped ? undefined : mapping,
    drivingKey: spec.keys.length > 0 ? spec.keys.map(roleOf) : undefined,
    roles: spec.period && Object.fromEntries(spec.period.roles.map((key) => [roleOf(key), writtenName(key)])),
  };
}

type Hashdiff = Pick<SatelliteModel, "hashedColumns" | "hashedAs">;

function payloadOf(draft: Draft, spec: LoadedSpec, source: SourceDraft): Hashdiff & Pick<SatelliteModel, "attributes"> {
  if (spec.kind !== undefined && spec.kind !== "multiActive") return {};
  const all = [...spec.payload, ...(spec.except ? remaining(spec, source) : [])];
  const staged = spec.kind === undefined ? spec.hashdiff?.staged : undefined;
  const covered = staged === undefined ? undefined : coveredBy(source.stage, staged);
  const isPayload =
    covered?.length === all.length &&
    all.every((name) => covered.includes(name)) &&
    !source.stage.hashes.get(staged ?? "")?.isKeyLike;
  const names = isPayload ? covered : all;
  const columns = names.map((name) => source.column(name));
  return {
    attributes: names.length > 0 ? listOrMap(names, columns) : undefined,
    ...(staged !== undefined && !isPayload && hashdiffIn(draft, spec, source, staged)),
  };
}

function hashdiffIn(draft: Draft, spec: LoadedSpec, source: SourceDraft, staged: string): Hashdiff {
  const covered = coveredBy(source.stage, staged);
  if (!covered) {
    const doubt = `Nothing says which columns ${staged} covers.`;
    if (spec.trackColumn) throw new Unsupported(`${doubt} List them in its stage, or import with --live.`);
    draft.note(spec, `${doubt} If not its payload, list them as hashedColumns, or import with --live.`);
    return {};
  }
  const hashedAs = source.stage.hashes.get(staged)?.isKeyLike ? "key" : undefined;
  return { hashedColumns: covered.map((name) => source.column(name)), hashedAs };
}

function coveredBy({ hashes, input }: Stage, hashdiff: string): readonly string[] | undefined {
  const hashed = hashes.get(hashdiff);
  if (!hashed?.isExclusion) return hashed?.columns;
  return input?.columns && [...input.columns.keys()].filter((name) => !hashed.columns.includes(name));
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
