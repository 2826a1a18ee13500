import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import type { Client } from "../client";
import { identifier } from "../names";
import { alterProperties, assignments, COMMENT } from "../properties";
import { readBack, type ResourceType } from "../resource";

const inputs = z.strictObject({ name: identifier, comment: z.string().optional() });

type Inputs = z.infer<typeof inputs>;

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("ROLES", state);
  return row && { name: state.name, comment: row.comment || undefined };
}

export const accountRole: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  replacedBy: [],
  id: ({ name }) => name,
  read,

  async create(client, news) {
    await client.run("CREATE ROLE", quoteName(news.name), ...assignments(COMMENT, news));
    return readBack(read(client, news));
  },

  async update(client, change) {
    const name = quoteName(change.news.name);
    if (change.changed.has("name")) await client.run("ALTER ROLE", quoteName(change.olds.name), "RENAME TO", name);
    await alterProperties(client, `ROLE ${name}`, COMMENT, change);
    return readBack(read(client, change.news));
  },

  async delete(client, { name }) {
    await client.run("DROP ROLE IF EXISTS", quoteName(name));
  },
};
