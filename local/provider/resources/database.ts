import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import type { Client } from "../client";
import { identifier } from "../names";
import { alterProperties, assignments } from "../properties";
import { readBack, type ResourceType } from "../resource";
import { CONTAINER_PROPERTIES, containerInputs, readContainer } from "./container";

const inputs = z.strictObject({
  ...containerInputs,
  name: identifier,
  isTransient: z.boolean().optional(),
  dropPublicSchemaOnCreation: z.boolean().optional(),
});

type Inputs = z.infer<typeof inputs>;

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("DATABASES", state);
  if (!row) return undefined;
  const isTransient = row.options?.includes("TRANSIENT");
  return { ...state, ...(await readContainer(client, "DATABASE", quoteName(state.name), row)), isTransient };
}

export const database: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  replacedBy: ["isTransient"],
  defaults: { isTransient: false },
  id: ({ name }) => name,
  read,

  async create(client, news) {
    const name = quoteName(news.name);
    await client.run(
      "CREATE",
      news.isTransient && "TRANSIENT",
      "DATABASE",
      name,
      ...assignments(CONTAINER_PROPERTIES, news),
    );
    if (news.dropPublicSchemaOnCreation) await client.run("DROP SCHEMA IF EXISTS", quoteName(news.name, "PUBLIC"));
    return readBack(read(client, news));
  },

  async update(client, change) {
    const name = quoteName(change.news.name);
    if (change.changed.has("name")) await client.run("ALTER DATABASE", quoteName(change.olds.name), "RENAME TO", name);
    await alterProperties(client, `DATABASE ${name}`, CONTAINER_PROPERTIES, change);
    return readBack(read(client, change.news));
  },

  async delete(client, { name }) {
    await client.run("DROP DATABASE IF EXISTS", quoteName(name));
  },
};
