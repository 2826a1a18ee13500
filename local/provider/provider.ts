import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Connection } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { Client } from "./client";
import type { Properties, ResourceType } from "./resource";
import { RESOURCE_TYPES } from "./resources";

/** How Pulumi writes a value that a preview does not know yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** An older engine starts every operation that it can, which for a large vault is thousands. */
const MOST_SESSIONS = 32;

export interface CheckFailure {
  readonly property: string;
  readonly reason: string;
}

export interface Diff {
  readonly changed: string[];
  readonly replaces: string[];
  readonly deleteBeforeReplace: boolean;
}

export interface Update {
  readonly urn: string;
  readonly olds: Properties;
  readonly news: Properties;
  readonly ignoreChanges: readonly string[];
}

/** The life cycle that all resources share, as Pulumi's bridge gives it to the real provider's. */
export class Provider {
  private readonly limit = pLimit(MOST_SESSIONS);

  constructor(
    private readonly connect: () => Promise<Connection>,
    private readonly previewFeatures: readonly string[] = [],
  ) {}

  check(urn: string, olds: Properties, news: Properties): { inputs: Properties; failures: CheckFailure[] } {
    const type = typeOf(urn);
    const given = withoutEmpty(news);
    const needsName = type.autoNamed && given.name === undefined;
    const inputs = needsName ? { ...given, name: olds.name ?? autoName(urn) } : given;
    const failures = (type.inputs.safeParse(inputs).error?.issues ?? [])
      .filter(({ path: [key] }) => key === undefined || !hasUnknown(inputs[String(key)]))
      .map((issue) => ({
        property: issue.path.join("."),
        reason:
          issue.code === "unrecognized_keys"
            ? `the local target does not support ${issue.keys.join(", ")}`
            : issue.message,
      }));
    return { inputs: { ...inputs, __defaults: needsName ? ["name"] : [] }, failures };
  }

  diff(update: Update): Diff {
    const type = typeOf(update.urn);
    const changed = changedKeys(type, update.olds, wanted(update));
    const replaces = changed.filter((key) => type.replacedBy.includes(key));
    const isNamed = type.autoNamed && !isDeepStrictEqual(update.news.__defaults, ["name"]);
    return { changed, replaces, deleteBeforeReplace: replaces.length > 0 && isNamed };
  }

  async create(urn: string, news: Properties, preview: boolean): Promise<{ id: string; state: Properties }> {
    const inputs = withoutEmpty(news);
    if (preview) return { id: "", state: inputs };
    const type = typeOf(urn);
    const state = await this.session(type, (client) => type.create(client, inputs));
    return { id: type.id(inputs), state: stored(type, state) };
  }

  /** The live state, and the old inputs brought up to date with it. */
  async read(
    urn: string,
    olds: Properties,
    oldInputs: Properties,
  ): Promise<{ state: Properties; inputs: Properties } | undefined> {
    const type = typeOf(urn);
    const live = await this.session(type, (client) => type.read(client, olds));
    if (!live) return undefined;
    const state = stored(type, live);
    const drifted = changedKeys(type, state, withoutEmpty(oldInputs)).filter((key) => key in oldInputs);
    const inputs = withoutEmpty({ ...oldInputs, ...Object.fromEntries(drifted.map((key) => [key, state[key]])) });
    return { state, inputs: { ...inputs, __defaults: oldInputs.__defaults ?? [] } };
  }

  async update(update: Update, preview: boolean): Promise<Properties> {
    const { olds } = update;
    const type = typeOf(update.urn);
    const news = wanted(update);
    const changed = new Set(changedKeys(type, olds, news));
    if (preview) {
      return {
        ...olds,
        ...news,
        ...Object.fromEntries((type.recomputed?.(changed) ?? []).map((key) => [key, UNKNOWN])),
      };
    }
    return stored(type, await this.session(type, (client) => type.update(client, { olds, news, changed })));
  }

  async delete(urn: string, state: Properties): Promise<void> {
    const type = typeOf(urn);
    await this.session(type, (client) => type.delete(client, state));
  }

  private async session<T>({ previewFeature }: ResourceType, work: (client: Client) => Promise<T>): Promise<T> {
    if (previewFeature && !this.previewFeatures.includes(previewFeature)) {
      throw new Error(
        `${previewFeature} is currently a preview feature, and must be enabled by adding it to snowflake:previewFeaturesEnabled`,
      );
    }
    return this.limit(async () => {
      const connection = await this.connect();
      try {
        return await work(new Client(connection));
      } finally {
        await connection.close();
      }
    });
  }
}

const OUTPUTS = ["fullyQualifiedName", "queryResults", "stale"];

function typeOf(urn: string): ResourceType {
  const token = urn.split("::")[2]?.split("$").at(-1) ?? "";
  const type = RESOURCE_TYPES.get(token);
  if (!type) throw new Error(`The local target does not support ${token}. Use a snowflake.Execute resource instead.`);
  return type;
}

const autoName = (urn: string): string => `${urn.split("::").at(-1)}-${randomBytes(4).toString("hex").slice(1)}`;

const hasUnknown = (value: unknown): boolean =>
  typeof value === "object" && value !== null ? Object.values(value).some(hasUnknown) : value === UNKNOWN;

/** Properties without the bridge's own, and without those that say nothing. */
function withoutEmpty(properties: Properties): Properties {
  const says = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && value !== null && key !== "__defaults";
  return Object.fromEntries(Object.entries(properties).filter(says));
}

/** The new inputs, where an ignored one keeps the value that was last read. */
function wanted({ olds, news, ignoreChanges }: Update): Properties {
  return withoutEmpty({ ...news, ...Object.fromEntries(ignoreChanges.map((key) => [key, olds[key]])) });
}

function stored(type: ResourceType, state: Properties): Properties {
  const parts = [state.database, state.schema, state.name].filter((part) => typeof part === "string");
  return withoutEmpty({ ...state, fullyQualifiedName: type.autoNamed ? quoteName(...parts) : undefined });
}

function changedKeys(type: ResourceType, state: Properties, inputs: Properties): string[] {
  const comparable = (key: string, value: unknown = type.defaults?.[key]): unknown => {
    if (value === undefined || value === "" || (Array.isArray(value) && value.length === 0)) return undefined;
    const reduce = type.comparedAs?.[key];
    return reduce && !hasUnknown(value) ? reduce(value as never) : value;
  };
  const differs = (key: string): boolean =>
    !isDeepStrictEqual(state[key], inputs[key]) &&
    !isDeepStrictEqual(comparable(key, state[key]), comparable(key, inputs[key]));
  const keys = Object.keys({ ...state, ...inputs }).filter((key) => !OUTPUTS.includes(key));
  return [...keys.filter(differs), ...(type.forcedChanges?.(state) ?? [])];
}
