import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import type { Client } from "../client";
import { identifier, stringBoolean } from "../names";
import { alterProperties, assignments, readFlag, setChanged } from "../properties";
import { readBack, type ResourceType } from "../resource";
import { CONTAINER_PROPERTIES, containerInputs, readContainer } from "./container";

const inputs = z.strictObject({
  ...containerInputs,
  database: identifier,
  name: identifier,
  isTransient: stringBoolean.optional(),
  withManagedAccess: stringBoolean.optional(),
});

type Inputs = z.infer<typeof inputs>;

const nameOf = ({ database, name }: Inputs): string => quoteName(database, name);

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("SCHEMAS", state);
  if (!row) return undefined;
  const options = row.options ?? "";
  return {
    ...state,
    ...(await readContainer(client, "SCHEMA", nameOf(state), row)),
    isTransient: readFlag(state.isTransient, options.includes("TRANSIENT")),
    withManagedAccess: readFlag(state.withManagedAccess, options.includes("MANAGED ACCESS")),
  };
}

async function setManagedAccess(client: Client, news: Inputs): Promise<void> {
  const verb = news.withManagedAccess === "true" ? "ENABLE" : "DISABLE";
  await client.run("ALTER SCHEMA", nameOf(news), verb, "MANAGED ACCESS");
}

export const schema: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  replacedBy: ["database", "isTransient"],
  id: nameOf,
  read,

  async create(client, news) {
    const managed = news.withManagedAccess === "true";
    // A database comes with PUBLIC, so the provider takes that one over.
    if (news.name === "PUBLIC" && (await client.show("SCHEMAS", news))) {
      const change = { olds: {}, news, changed: new Set(Object.keys(news)) };
      await setChanged(client, `SCHEMA ${nameOf(news)}`, CONTAINER_PROPERTIES, change);
      if (managed) await setManagedAccess(client, news);
    } else {
      await client.run(
        news.isTransient === "true" ? "CREATE TRANSIENT" : "CREATE",
        `SCHEMA ${nameOf(news)}`,
        managed && "WITH MANAGED ACCESS",
        ...assignments(CONTAINER_PROPERTIES, news),
      );
    }
    return readBack(read(client, news));
  },

  async update(client, change) {
    const { olds, news, changed } = change;
    if (changed.has("name")) await client.run("ALTER SCHEMA", nameOf(olds), "RENAME TO", nameOf(news));
    if (changed.has("withManagedAccess")) await setManagedAccess(client, news);
    await alterProperties(client, `SCHEMA ${nameOf(news)}`, CONTAINER_PROPERTIES, change);
    return readBack(read(client, news));
  },

  delete: (client, state) => client.drop("SCHEMA", nameOf(state)),
};
