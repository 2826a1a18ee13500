import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import type { Client } from "../client";
import { identifier } from "../names";
import { assignments, COMMENT } from "../properties";
import { readBack, type ResourceType } from "../resource";
import { accountObject } from "./account-object";

const inputs = z.strictObject({ name: identifier, comment: z.string().optional() });

type Inputs = z.infer<typeof inputs>;

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("ROLES", state);
  return row && { name: state.name, comment: row.comment || undefined };
}

export const accountRole: ResourceType<Inputs> = {
  ...accountObject("ROLE", COMMENT, read),
  inputs,
  replacedBy: [],

  async create(client, news) {
    await client.run("CREATE ROLE", quoteName(news.name), ...assignments(COMMENT, news));
    return readBack(read(client, news));
  },
};
