import { z } from "zod";
import { quietly } from "../client";
import { canonical, nameParts } from "../names";
import type { ResourceType } from "../resource";

/** The local target has no users, so a role is granted only to another. */
const inputs = z.strictObject({ roleName: z.string().min(1), parentRoleName: z.string().min(1) });

type Inputs = z.infer<typeof inputs>;

export const grantAccountRole: ResourceType<Inputs> = {
  inputs,
  autoNamed: false,
  replacedBy: ["roleName", "parentRoleName"],
  comparedAs: { roleName: canonical, parentRoleName: canonical },
  id: ({ roleName, parentRoleName }) => [canonical(roleName), "ROLE", canonical(parentRoleName)].join("|"),

  async create(client, news) {
    await client.run("GRANT ROLE", canonical(news.roleName), "TO ROLE", canonical(news.parentRoleName));
    return news;
  },

  async read(client, state) {
    const [parent] = nameParts(state.parentRoleName);
    const grants = await quietly(client.rows(`SHOW GRANTS OF ROLE ${canonical(state.roleName)}`));
    return grants?.some((row) => row.grantee_name === parent) ? state : undefined;
  },

  update: async (_client, { news }) => news,

  async delete(client, state) {
    await client.run("REVOKE ROLE", canonical(state.roleName), "FROM ROLE", canonical(state.parentRoleName));
  },
};
