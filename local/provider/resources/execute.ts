import { randomUUID } from "node:crypto";
import { z } from "zod";
import { records } from "../../../syntax/connection";
import { type Client, quietly, type Row } from "../client";
import type { ResourceType } from "../resource";

const inputs = z.strictObject({ execute: z.string().min(1), revert: z.string().min(1), query: z.string().optional() });

type Inputs = z.infer<typeof inputs>;
type State = Inputs & { readonly queryResults?: readonly Row[] };

/** The driver hands these over as something other than text, which the real provider cannot store. */
const NOT_TEXT = /^(BOOLEAN|BINARY|NUMBER|FLOAT)/;

async function withResults(client: Client, { execute, revert, query }: Inputs): Promise<State> {
  const result = query ? await quietly(client.run(query)) : undefined;
  const isTyped = result !== undefined && result.rows.length > 0 && !/^\s*(SHOW|DESC)/i.test(query ?? "");
  const unreadable = isTyped && result.columns.find(({ type }) => NOT_TEXT.test(type.kind));
  if (unreadable) {
    throw new Error(`currently only objects convertible to String are supported by query; got ${unreadable.name}`);
  }
  // The provider stores a map of strings, which has no null.
  const rows = result?.rows.map((row) => row.map((cell) => cell ?? "")) ?? [];
  return { execute, revert, query, queryResults: result && records({ ...result, rows }) };
}

export const execute: ResourceType<Inputs, State> = {
  inputs,
  autoNamed: false,
  replacedBy: ["execute"],
  recomputed: (changed) => (changed.has("query") ? ["queryResults"] : []),
  id: () => randomUUID(),

  async create(client, news) {
    await client.run(news.execute);
    return withResults(client, news);
  },

  read: withResults,

  update: async (client, { olds, news, changed }) =>
    changed.has("query") ? withResults(client, news) : { ...olds, revert: news.revert },

  async delete(client, { revert }) {
    await client.run(revert);
  },
};
