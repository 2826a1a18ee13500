import { quoteName } from "../../../syntax/quoting";
import { alterProperties, type PropertyFormats } from "../properties";
import { readBack, type ResourceType } from "../resource";

/** What roles, databases and warehouses share: one name in the account, which an update may change. */
export function accountObject<Inputs extends { name: string }>(
  kind: string,
  properties: PropertyFormats,
  read: ResourceType<Inputs>["read"],
): Pick<ResourceType<Inputs>, "autoNamed" | "id" | "read" | "update" | "delete"> {
  return {
    autoNamed: true,
    id: ({ name }) => name,
    read,

    async update(client, change) {
      const name = quoteName(change.news.name);
      if (change.changed.has("name")) await client.run("ALTER", kind, quoteName(change.olds.name), "RENAME TO", name);
      await alterProperties(client, `${kind} ${name}`, properties, change);
      return readBack(read(client, change.news));
    },

    delete: (client, { name }) => client.drop(kind, quoteName(name)),
  };
}
