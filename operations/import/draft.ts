// What the parts of one imported model share: its sources, labels, notes and guesses.
import type { HubModel, Model, SatelliteModel, VaultSettings } from "../../compiler/model";
import { storedName, writtenName } from "../../compiler/model/identifiers";
import type { Relations } from "./relations";
import { comesFromRow, constantIn, meaningOf, type Reading, SourceDraft, typeIn } from "./sources";
import type { Stage } from "./stage";
import type { Feed, LoadedSpec, TableSpec } from "./tables";
import { Unsupported } from "./values";
import type { VaultModels } from "./vault-models";

export type Section = Exclude<keyof Model, "vault" | "include">;

export interface Guess {
  readonly path: readonly string[];
  readonly reason: string;
}

/** A part of the model, and the dbt model that it stands for. */
export interface Part {
  readonly model: string;
  readonly section: Section;
  readonly label: string;
  readonly table: string;
  readonly given: Record<string, unknown>;
}

export type Layout = Pick<SatelliteModel, "table" | "omit" | "timeTypes" | "columnNames">;
type TimeTypes = NonNullable<HubModel["timeTypes"]>;

export const NEVER_STORED: NonNullable<NonNullable<VaultSettings["naming"]>["omit"]> = [
  "tenant",
  "task",
  "ticket",
  "user",
  "collisionCode",
  "lastSeen",
];
const AFFIXES = /^(hub|h|t_link|nh_link|link|lnk|l|sat|s|ref|pit|bridge)_(?=[a-z])|_(h|l|s|hub|link|sat)$/g;

export class Draft {
  readonly parts: Part[] = [];
  readonly sources = new Map<string, SourceDraft>();
  readonly notes: { readonly model: string; readonly note: string }[] = [];
  readonly guesses: Guess[] = [];
  /** The hubs and links that list all their mappings of a stage under one source. */
  readonly listing = new Set<LoadedSpec>();
  private readonly labels = new Map<string, string>();

  /** `viewed` are the stages whose source is the view that dbt builds. */
  constructor(
    readonly models: VaultModels,
    readonly relations: Relations,
    private readonly viewed: ReadonlyMap<string, string>,
  ) {
    const short = (model: string): string => model.toLowerCase().replace(AFFIXES, "");
    for (const { model, type } of models.tables) {
      const isTaken = models.tables.some(
        (other) => other.model !== model && other.type === type && short(other.model) === short(model),
      );
      this.labels.set(model, isTaken ? model.toLowerCase() : short(model));
    }
  }

  labelOf(model: string): string {
    return this.labels.get(model) ?? model;
  }

  specsOf(...types: LoadedSpec["type"][]): LoadedSpec[] {
    return this.models.tables.filter((spec): spec is LoadedSpec => "feeds" in spec && types.includes(spec.type));
  }

  /** The part that another one builds on. */
  partOf(model: string, relation: string): Part {
    const part = this.parts.find((each) => each.model === model);
    if (!part) throw new Unsupported(`Its ${relation} ${model} is not imported. Settle that first.`);
    return part;
  }

  add(spec: TableSpec, section: Section, given: { readonly table?: string }, label = this.labelOf(spec.model)): void {
    this.parts.push({ model: spec.model, section, label, table: storedName(given.table ?? ""), given: { ...given } });
  }

  note({ model }: { readonly model: string }, note: string): void {
    if (!this.notes.some((known) => known.model === model && known.note === note)) this.notes.push({ model, note });
  }

  stage({ stage: name }: Pick<Feed, "stage">): Stage {
    const stage = this.models.skipped.has(name) ? undefined : this.models.stages.get(name);
    if (stage) return stage;
    throw new Unsupported(
      `Its stage ${name} is ${this.models.skipped.has(name) ? "not imported. Settle that first" : "not in the project"}.`,
    );
  }

  /** The source through which a table reads a stage. */
  source(spec: LoadedSpec, feed: Feed): SourceDraft {
    const stage = this.stage(feed);
    const isPlainKeyList = (spec.type === "hub" || spec.type === "link") && spec.effectiveFrom === undefined;
    // Hubs and links go along with the stage's first satellite, so that most stages make one source.
    const leader = this.specsOf("satellite", "reference", "link").find(
      (other) =>
        (other.type !== "link" || other.effectiveFrom) && other.feeds.some((each) => each.stage === stage.name),
    );
    const reading: Reading = {
      ...timesOf((isPlainKeyList && leader) || spec, stage),
      isFull: spec.isActive !== undefined || undefined,
      endedAt: spec.period && comesFromRow(stage, spec.period.end) ? spec.period.end : undefined,
      required: spec.required,
      recordSource: spec.recordSource,
      fixedSource: feed.recordSource === constantIn(stage, spec.recordSource) ? undefined : feed.recordSource,
      repeat: (!this.listing.has(spec) && repeatOf(spec, feed)) || undefined,
    };
    const key = JSON.stringify([stage.name, reading]);
    let source = this.sources.get(key);
    if (!source) {
      const earlier = [...this.sources.values()].filter((other) => other.stage === stage).length;
      const label = `${stage.name.toLowerCase()}${earlier > 0 ? `__${earlier + 1}` : ""}`;
      source = new SourceDraft(label, stage, reading, !stage.input || this.viewed.has(stage.name));
      this.sources.set(key, source);
    }
    return source;
  }

  /** The table's name and its audit columns, as dbt has made them. */
  layout(spec: LoadedSpec, sources: readonly SourceDraft[]): Layout {
    const { loadedAt, effectiveFrom } = spec;
    const relation = this.relations.model(spec.model);
    // A load time that the rows bring is when they were true. The vault's own then goes into a column beside it.
    const isDated = ({ reading }: SourceDraft): boolean => reading.appliedAt === loadedAt;
    const isDatedByRows =
      effectiveFrom === undefined && (spec.trackColumn ? sources.some(isDated) : sources.every(isDated));
    const isOneColumn = effectiveFrom === loadedAt;
    const adds = isDatedByRows || isOneColumn;
    const applied = adds ? loadedAt : effectiveFrom;
    const typeOf = (name: string): TimeTypes["appliedAt"] => {
      const [first] = sources;
      const found = relation.columns?.get(name) ?? (first && typeIn(first.stage, name));
      const type = /^(date|timestamp_l?tz)\b/.exec(found?.type ?? "")?.[1];
      return type as TimeTypes["appliedAt"];
    };
    const appliedType = applied === undefined ? undefined : typeOf(applied);
    const servesAsItIs = !adds && appliedType === "date" && sources.every(({ reading }) => reading.appliedAt);
    if (!adds && sources.some(({ stage }) => comesFromRow(stage, loadedAt))) {
      this.note(spec, `Its ${loadedAt} came from the source's rows. In new rows it is the time of the run.`);
    }
    if (effectiveFrom !== undefined && sources.some(({ stage }) => !comesFromRow(stage, effectiveFrom))) {
      this.note(
        spec,
        `Its ${effectiveFrom} does not come from the source's rows. In new rows it is the time of the run.`,
      );
    }
    const period = spec.period && { startDate: typeOf(spec.period.start), endDate: typeOf(spec.period.end) };
    return {
      table: writtenName(relation.name.name),
      omit: applied === undefined ? [...NEVER_STORED, "appliedAt"] : NEVER_STORED,
      timeTypes: {
        loadedAt: adds ? "added" : typeOf(loadedAt),
        appliedAt: servesAsItIs ? undefined : appliedType,
        ...period,
      },
      columnNames: {
        loadedAt: adds ? "dv_load_timestamp" : writtenName(loadedAt),
        appliedAt: applied && writtenName(applied),
        recordSource: writtenName(spec.recordSource),
      },
    };
  }
}

/** Which of the table's keys in its stage a feed has. */
function repeatOf({ feeds }: LoadedSpec, feed: Feed): number {
  const keyOf = ({ hashKey, keys, payload }: Feed): string => JSON.stringify([hashKey, keys, payload]);
  return [...new Set(feeds.filter(({ stage }) => stage === feed.stage).map(keyOf))].indexOf(keyOf(feed));
}

function timesOf({ effectiveFrom, loadedAt }: LoadedSpec, stage: Stage): Pick<Reading, "appliedAt" | "extractedAt"> {
  const [appliedAt, later] = [effectiveFrom, loadedAt].filter(
    (name) => name !== undefined && comesFromRow(stage, name),
  );
  const isOther =
    appliedAt !== undefined && later !== undefined && meaningOf(stage, later) !== meaningOf(stage, appliedAt);
  return { appliedAt, extractedAt: isOther ? later : undefined };
}
