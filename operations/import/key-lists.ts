// Hubs and links.
import type { HubModel, LinkModel } from "../../compiler/model";
import { writtenName } from "../../compiler/model/identifiers";
import type { Draft } from "./draft";
import { findParent, hashedIn, sameMeanings } from "./parents";
import { meaningOf, type SourceDraft } from "./sources";
import type { Stage } from "./stage";
import type { Feed, LoadedSpec } from "./tables";
import { Unsupported } from "./values";

export function addHub(draft: Draft, spec: LoadedSpec): void {
  // Keys that are stored but not hashed are a payload, of which a source has one.
  if (spec.feeds.every((feed) => hashedIn(draft.stage(feed), feed.hashKey).length === spec.keys.length))
    draft.listing.add(spec);
  const feeds = spec.feeds.map((feed) => {
    const source = draft.source(spec, feed);
    const hashed = hashedIn(source.stage, feed.hashKey);
    const places = hashed.map((name) => feed.keys.findIndex((key) => sameMeanings(source.stage, [key], [name])));
    return { feed, source, hashed, places };
  });
  const [first] = feeds;
  if (!first) throw new Unsupported("It has no source model. Give it one.");
  if (feeds.some(({ hashed }) => hashed.length !== first.hashed.length)) {
    throw new Unsupported("Its stages hash different numbers of columns for its key. Model it by hand.");
  }
  const [whole, ...alike] = feeds.filter(({ places }) => !places.includes(-1));
  if (alike.some(({ places }) => places.join() !== whole?.places.join())) {
    throw new Unsupported("Its stages hash its keys in different orders, so one key has two hashes. Model it by hand.");
  }
  const stored = whole?.places.map((place) => spec.keys[place] ?? "");
  const keys = stored ?? (first.hashed.length === spec.keys.length ? spec.keys : first.hashed);
  const layout = draft.layout(
    spec,
    feeds.map(({ source }) => source),
  );
  const payload = [...spec.keys, ...spec.payload].filter((name) => !keys.includes(name));
  for (const { feed, source } of feeds) {
    const staged = (name: string): string | undefined => feed.keys[spec.keys.indexOf(name)];
    for (const name of payload) source.alias(staged(name) ?? name, name);
  }
  if (keys === first.hashed) {
    layout.table = `${layout.table}_dv`;
    draft.note(
      spec,
      `Its hash key covers ${keys.join(", ")}, which it does not all store. So it cannot be loaded on, and ${layout.table.toUpperCase()} is filled from the sources.`,
    );
  } else {
    for (const { feed, hashed } of feeds.filter(({ places }) => places.includes(-1))) {
      draft.note(
        spec,
        `${feed.stage} hashes ${hashed.join(", ")} and stores ${feed.keys.join(", ")}. New rows store what is hashed.`,
      );
    }
  }
  const sources = feeds.map(({ feed, source, hashed, places }) => {
    const columns = hashed.map((name, index) => source.column(feed.keys[places[index] ?? -1] ?? name));
    return [source.label, columns] as const;
  });
  const hub: HubModel = {
    keys: keys.map(writtenName),
    sources: bySource(sources),
    payload: payload.length > 0 ? payload.map(writtenName) : undefined,
    ...layout,
    columnNames: { hashKey: writtenName(spec.hashKey), ...layout.columnNames },
  };
  draft.add(spec, "hubs", hub);
}

/** A source with several mappings gets them as a list. */
function bySource<Mapping>(mappings: readonly (readonly [string, Mapping])[]): Record<string, Mapping | Mapping[]> {
  return Object.fromEntries(
    mappings.map(([source, own]) => {
      const all = new Map(
        mappings.flatMap(([other, each]) => (other === source ? [[JSON.stringify(each), each]] : [])),
      );
      return [source, all.size > 1 ? [...all.values()] : own];
    }),
  );
}

interface Role {
  readonly name: string;
  readonly hub: LoadedSpec;
  /** Its place among the link's foreign keys. */
  readonly place: number;
  readonly isGuess: boolean;
}

/** A link's foreign keys: those that are hashed are roles, and the others child keys. */
export class LinkShape {
  readonly roles: Role[] = [];
  readonly childPlaces: number[] = [];
  private readonly first: Feed;

  constructor(
    private readonly draft: Draft,
    readonly spec: LoadedSpec,
  ) {
    const [first] = spec.feeds;
    if (!first) throw new Unsupported("It has no source model. Give it one.");
    const ownPlace = spec.keys.indexOf(spec.hashKey);
    if (ownPlace >= 0 && spec.feeds.some(({ keys, hashKey }) => keys[ownPlace] !== hashKey)) {
      throw new Unsupported(
        `It stores both its own key and another, foreign one as ${spec.hashKey}. Give its key a name of its own.`,
      );
    }
    this.first = first;
    const stage = draft.stage(first);
    for (const [place, stored] of spec.keys.entries()) {
      const staged = first.keys[place] ?? stored;
      const match = findParent(draft.specsOf("hub"), stage, { stored, staged });
      if (match) {
        const { label } = draft.partOf(match.parent.model, "hub");
        const isOwn = stored === match.parent.hashKey;
        const rest = stored.toLowerCase().replace(/^(hk|pk)_|_(hk|pk|hash|h)(?=_|$)/g, "");
        const name = [isOwn ? label : rest, stored.toLowerCase()].find(
          (each) => !this.roles.some((role) => role.name === each),
        );
        this.roles.push({ name: name ?? stored, hub: match.parent, place, isGuess: match.isGuess });
      } else if (stage.hashes.has(staged)) {
        throw new Unsupported(`No hub has its foreign key ${stored}. Add that hub, or model the link by hand.`);
      } else this.childPlaces.push(place);
    }
    if (this.roles.length < 2)
      throw new Unsupported("It relates fewer than two hubs. Model it as a satellite of its hub.");
    // In the order in which they are hashed, most links need no hashedColumns.
    const hashed = hashedIn(stage, first.hashKey).map((name) => meaningOf(stage, name));
    const start = ({ place }: Role): number =>
      hashed.indexOf(meaningOf(stage, hashedIn(stage, first.keys[place] ?? "")[0] ?? ""));
    this.roles.sort((a, b) => start(a) - start(b));
  }

  /** For each role and child key, its columns in a stage. */
  partsIn(stage: Stage, { keys, hashKey }: Pick<Feed, "keys" | "hashKey">): (readonly [string, readonly string[]])[] {
    const own = this.draft.stage(this.first);
    // A satellite's stage may hash only the link's key, whose columns then stand in the same order as in the link's stage.
    const byPlace = (columns: readonly string[]): string[] =>
      columns.map((name) => {
        const place = hashedIn(own, this.first.hashKey).findIndex((other) => sameMeanings(own, [other], [name]));
        return hashedIn(stage, hashKey)[place] ?? name;
      });
    const roles = this.roles.map(({ name, place }) => {
      const key = keys[place] ?? "";
      const isHashedHere = stage.hashes.has(key) || this.spec.feeds.some((feed) => feed.stage === stage.name);
      return [
        name,
        isHashedHere ? hashedIn(stage, key) : byPlace(hashedIn(own, this.first.keys[place] ?? "")),
      ] as const;
    });
    return [
      ...roles,
      ...this.childPlaces.map((place) => [writtenName(this.spec.keys[place] ?? ""), [keys[place] ?? ""]] as const),
    ];
  }

  /** Whether the hash key covers just the roles and child keys, in their order. */
  isUsualIn(stage: Stage, feed: Pick<Feed, "keys" | "hashKey">): boolean {
    const all = this.partsIn(stage, feed).flatMap(([, columns]) => columns);
    return sameMeanings(stage, all, hashedIn(stage, feed.hashKey));
  }

  /** The mapping for a source, and the columns that the hash key covers there. */
  mappingIn(source: SourceDraft, feed: Pick<Feed, "keys" | "hashKey">): LinkMapping {
    const { stage } = source;
    const parts = this.partsIn(stage, feed);
    const all = parts.flatMap(([, columns]) => columns);
    const hashed = hashedIn(stage, feed.hashKey);
    return {
      source: source.label,
      mapping: Object.fromEntries(parts.map(([part, columns]) => [part, columns.map((name) => source.column(name))])),
      hashed: hashed.map((name) => source.column(all.find((other) => sameMeanings(stage, [other], [name])) ?? name)),
      isUsual: this.isUsualIn(stage, feed),
    };
  }
}

export interface LinkMapping {
  readonly source: string;
  readonly mapping: Record<string, string[]>;
  readonly hashed: string[];
  readonly isUsual: boolean;
}

/** Whether a link lists its own key among its foreign keys. A satellite with that key is the hub's. */
export function isKeyedByRole({ type, keys, hashKey }: LoadedSpec): boolean {
  return type === "link" && keys.includes(hashKey);
}

export function addLink(draft: Draft, spec: LoadedSpec): void {
  const shape = new LinkShape(draft, spec);
  if (spec.payload.length === 0 && spec.feeds.every((feed) => shape.isUsualIn(draft.stage(feed), feed)))
    draft.listing.add(spec);
  const feeds = spec.feeds.map((feed) => ({ feed, source: draft.source(spec, feed) }));
  const mappings = feeds.map(({ feed, source }) => shape.mappingIn(source, feed));
  const payload = spec.payload.map(writtenName);
  for (const { feed, source } of feeds) {
    for (const [index, name] of feed.payload.entries()) source.alias(name, spec.payload[index] ?? name);
  }
  const layout = draft.layout(
    spec,
    feeds.map(({ source }) => source),
  );
  const named = shape.roles.filter(
    ({ name, hub, place }) => name !== draft.labelOf(hub.model) || spec.keys[place] !== hub.hashKey,
  );
  const hashKey = isKeyedByRole(spec) ? `${spec.model.toLowerCase()}_hk` : writtenName(spec.hashKey);
  if (isKeyedByRole(spec)) {
    draft.note(
      spec,
      `It lists its own key ${spec.hashKey} as a foreign key, so dbt selects that column twice and can build no table. dv up makes one, with the same hash as its key ${hashKey.toUpperCase()}. A load fails if one ${spec.hashKey} comes with other partners: remove hashedColumns before the first, if it may.`,
    );
  }
  const link: LinkModel = {
    hubs: Object.fromEntries(shape.roles.map(({ name, hub }) => [name, draft.labelOf(hub.model)])),
    childKeys:
      shape.childPlaces.length > 0 ? shape.childPlaces.map((place) => writtenName(spec.keys[place] ?? "")) : undefined,
    sources: bySource(mappings.map(({ source, mapping }) => [source, mapping])),
    hashedColumns: mappings.every(({ isUsual }) => isUsual)
      ? undefined
      : Object.fromEntries(mappings.map(({ source, hashed }) => [source, hashed])),
    payload: payload.length > 0 ? payload : undefined,
    nullKeys: spec.skipsNullKeys ? "skip" : undefined,
    ...layout,
    columnNames: {
      hashKey,
      roles: Object.fromEntries(named.map(({ name, place }) => [name, writtenName(spec.keys[place] ?? "")])),
      ...layout.columnNames,
    },
  };
  for (const { name, place } of shape.roles.filter(({ isGuess }) => isGuess)) {
    draft.guesses.push({
      path: ["links", draft.labelOf(spec.model), "hubs"],
      reason: `only its name says which hub ${spec.keys[place]} (${name}) points to`,
    });
  }
  draft.add(spec, "links", link);
}
