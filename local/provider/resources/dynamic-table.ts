import { z } from "zod";
import type { Client } from "../client";
import { queryOf } from "../definition";
import { canonical, fullName, identifier, looseSql, schemaObject } from "../names";
import { alterProperties, assignments, asText, asWord } from "../properties";
import { readBack, type ResourceType } from "../resource";

const targetLag = z
  .strictObject({ maximumDuration: z.string().optional(), downstream: z.boolean().optional() })
  .refine((lag) => Boolean(lag.maximumDuration) !== Boolean(lag.downstream), "give maximumDuration or downstream");

const inputs = z.strictObject({
  ...schemaObject,
  query: z.string().min(1),
  targetLag,
  warehouse: identifier,
  refreshMode: z.enum(["AUTO", "INCREMENTAL", "FULL"]).optional(),
  initialize: z.enum(["ON_CREATE", "ON_SCHEDULE"]).optional(),
  orReplace: z.boolean().optional(),
  comment: z.string().optional(),
});

type Inputs = z.infer<typeof inputs>;

const PROPERTIES = {
  targetLag: ({ maximumDuration }: Inputs["targetLag"]) => (maximumDuration ? asText(maximumDuration) : "DOWNSTREAM"),
  warehouse: canonical,
  comment: asText,
};

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("DYNAMIC TABLES", state);
  if (!row) return undefined;
  return {
    ...state,
    query: queryOf(row.text ?? "", fullName(state)),
    targetLag: row.target_lag === "DOWNSTREAM" ? { downstream: true } : { maximumDuration: row.target_lag ?? "" },
    warehouse: row.warehouse ?? "",
    comment: row.comment || undefined,
  };
}

export const dynamicTable: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  previewFeature: "snowflake_dynamic_table_resource",
  replacedBy: ["name", "query", "refreshMode", "initialize"],
  comparedAs: { query: looseSql },
  id: ({ database, schema, name }) => [database, schema, name].join("|"),
  read,

  async create(client, news) {
    await client.run(
      news.orReplace ? "CREATE OR REPLACE" : "CREATE",
      `DYNAMIC TABLE ${fullName(news)}`,
      ...assignments({ ...PROPERTIES, refreshMode: asWord, initialize: asWord }, news),
      `AS ${news.query}`,
    );
    return readBack(read(client, news));
  },

  // The real provider ignores a changed database or schema, and goes on altering the table that it made.
  async update(client, change) {
    const { database, schema } = change.olds;
    await alterProperties(client, `DYNAMIC TABLE ${fullName(change.olds)}`, PROPERTIES, change);
    return readBack(read(client, { ...change.news, database, schema }));
  },

  delete: (client, state) => client.drop("DYNAMIC TABLE", fullName(state)),
};
