import { z } from "zod";
import type { Client } from "../client";
import { fullName, schemaObject } from "../names";
import { alterProperties, assignments, asText, asWord } from "../properties";
import { readBack, type ResourceType } from "../resource";
import { alterColumns, type Column, column, complete, definition, readColumns } from "./table-columns";

const inputs = z.strictObject({
  ...schemaObject,
  columns: z.array(column).min(1),
  changeTracking: z.boolean().optional(),
  dataRetentionTimeInDays: z.number().int().nonnegative().optional(),
  comment: z.string().optional(),
});

type Inputs = z.infer<typeof inputs>;

const PROPERTIES = { dataRetentionTimeInDays: asWord, changeTracking: asWord, comment: asText };

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("TABLES", state);
  if (!row) return undefined;
  const retention = (await client.ownParameters("TABLE", fullName(state))).get("DATA_RETENTION_TIME_IN_DAYS");
  return {
    ...state,
    columns: await readColumns(client, fullName(state)),
    changeTracking: row.change_tracking === "ON",
    dataRetentionTimeInDays: retention === undefined ? undefined : Number(retention),
    comment: row.comment || undefined,
  };
}

export const table: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  previewFeature: "snowflake_table_resource",
  replacedBy: ["database", "schema"],
  // So the provider turns off the tracking that a stream has turned on.
  defaults: { changeTracking: false },
  comparedAs: { columns: (columns: Column[]) => columns.map(complete) },
  id: ({ database, schema, name }) => [database, schema, name].join("|"),
  read,

  async create(client, news) {
    const columns = `(${news.columns.map(definition).join(", ")})`;
    await client.run("CREATE TABLE", fullName(news), columns, ...assignments(PROPERTIES, news));
    return readBack(read(client, news));
  },

  async update(client, change) {
    const { olds, news, changed } = change;
    const name = fullName(news);
    if (changed.has("name")) await client.run("ALTER TABLE", fullName(olds), "RENAME TO", name);
    await alterProperties(client, `TABLE ${name}`, PROPERTIES, { ...change, news: { changeTracking: false, ...news } });
    await alterColumns(client, name, olds.columns, news.columns);
    return readBack(read(client, news));
  },

  delete: (client, state) => client.drop("TABLE", fullName(state)),
};
