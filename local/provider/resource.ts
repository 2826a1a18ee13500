import type { z } from "zod";
import type { Client } from "./client";

export type Properties = Record<string, unknown>;

/** How the provider treats one type of resource. `State` is what Pulumi stores: the inputs and what was read back. */
export interface ResourceType<Inputs extends Properties = Properties, State extends Inputs = Inputs> {
  /** The inputs that the stand-in honours. Any other is refused, also where the real provider has it. */
  readonly inputs: z.ZodType<Inputs>;
  /** Whether a missing `name` is made up from the logical one. */
  readonly autoNamed: boolean;
  /** The flag that `snowflake:previewFeaturesEnabled` must list. */
  readonly previewFeature?: string;
  readonly replacedBy: readonly (keyof Inputs & string)[];
  /** What an input that is left out stands for. */
  readonly defaults?: Partial<Inputs>;
  /** What a value is reduced to before it is compared, for the inputs that are not compared exactly. */
  readonly comparedAs?: { readonly [Key in keyof Inputs]?: (value: never) => unknown };
  /** Changes that the state calls for by itself, whatever the inputs say. */
  forcedChanges?(state: State): string[];
  /** Outputs that an update of these inputs leaves open until it has run. */
  recomputed?(changed: ReadonlySet<string>): string[];

  id(inputs: Inputs): string;
  create(client: Client, inputs: Inputs): Promise<State>;
  /** Undefined when the object is gone. */
  read(client: Client, state: State): Promise<State | undefined>;
  update(client: Client, change: Change<Inputs, State>): Promise<State>;
  delete(client: Client, state: State): Promise<void>;
}

export interface Change<Inputs, State = Inputs> {
  readonly olds: State;
  readonly news: Inputs;
  readonly changed: ReadonlySet<string>;
}

/** The state of an object that must be there, since it was just made or changed. */
export async function readBack<State>(reading: Promise<State | undefined>): Promise<State> {
  const state = await reading;
  if (!state) throw new Error("object does not exist");
  return state;
}
