import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import type { Client } from "../client";
import { identifier } from "../names";
import { assignments } from "../properties";
import { readBack, type ResourceType } from "../resource";
import { accountObject } from "./account-object";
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
  ...accountObject("DATABASE", CONTAINER_PROPERTIES, read),
  inputs,
  replacedBy: ["isTransient"],
  defaults: { isTransient: false },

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
};
