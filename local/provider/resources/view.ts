import { z } from "zod";
import type { Client } from "../client";
import { queryOf } from "../definition";
import { fullName, looseSql, schemaObject, stringBoolean } from "../names";
import { alterProperties, assignments, COMMENT, readFlag } from "../properties";
import { readBack, type ResourceType } from "../resource";

const inputs = z.strictObject({
  ...schemaObject,
  statement: z.string().min(1),
  copyGrants: z.boolean().optional(),
  isSecure: stringBoolean.optional(),
  changeTracking: stringBoolean.optional(),
  comment: z.string().optional(),
});

type Inputs = z.infer<typeof inputs>;

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("VIEWS", state);
  if (!row) return undefined;
  return {
    ...state,
    statement: queryOf(row.text ?? ""),
    isSecure: readFlag(state.isSecure, row.is_secure === "true"),
    changeTracking: readFlag(state.changeTracking, row.change_tracking === "ON"),
    comment: row.comment || undefined,
  };
}

const setTracking = (client: Client, view: Inputs): Promise<unknown> =>
  client.run("ALTER VIEW", fullName(view), "SET CHANGE_TRACKING =", view.changeTracking ?? "false");

async function define(client: Client, view: Inputs, replace: boolean): Promise<Inputs> {
  await client.run(
    replace ? "CREATE OR REPLACE" : "CREATE",
    view.isSecure === "true" && "SECURE",
    `VIEW ${fullName(view)}`,
    replace && view.copyGrants && "COPY GRANTS",
    ...assignments(COMMENT, view),
    `AS ${view.statement}`,
  );
  if (view.changeTracking) await setTracking(client, view);
  return readBack(read(client, view));
}

export const view: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  replacedBy: ["database", "schema"],
  comparedAs: { statement: looseSql },
  id: fullName,
  read,
  create: (client, news) => define(client, news, false),

  async update(client, change) {
    const { olds, news, changed } = change;
    const name = fullName(news);
    if (changed.has("name")) await client.run("ALTER VIEW", fullName(olds), "RENAME TO", name);
    // Pulumi shows an update, but the view is replaced, and that breaks its streams.
    if (changed.has("statement")) return define(client, news, true);
    await alterProperties(client, `VIEW ${name}`, COMMENT, change);
    if (changed.has("isSecure"))
      await client.run("ALTER VIEW", name, news.isSecure === "true" ? "SET" : "UNSET", "SECURE");
    if (changed.has("changeTracking")) await setTracking(client, news);
    return readBack(read(client, news));
  },

  async delete(client, state) {
    await client.run("DROP VIEW IF EXISTS", fullName(state));
  },
};
