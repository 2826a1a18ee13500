import { z } from "zod";
import { type Client, quietly } from "../client";
import { canonical, nameParts } from "../names";
import type { ResourceType } from "../resource";

const words = z.string().regex(/^[A-Z]+( [A-Z]+)*$/, "expected upper-case words");
const name = z.string().min(1);
const bulk = z.strictObject({ objectTypePlural: words, inSchema: name });

const inputs = z
  .strictObject({
    accountRoleName: name,
    privileges: z.array(words).min(1),
    onAccount: z.boolean().optional(),
    onAccountObject: z.strictObject({ objectType: words, objectName: name }).optional(),
    onSchema: z.strictObject({ schemaName: name }).optional(),
    onSchemaObject: z
      .union([
        z.strictObject({ objectType: words, objectName: name }),
        z.strictObject({ all: bulk }),
        z.strictObject({ future: bulk }),
      ])
      .optional(),
  })
  .refine(
    (grant) =>
      [grant.onAccount, grant.onAccountObject, grant.onSchema, grant.onSchemaObject].filter(Boolean).length === 1,
    "exactly one of onAccount, onAccountObject, onSchema and onSchemaObject must be given",
  );

type Inputs = z.infer<typeof inputs>;

interface Target {
  /** What follows `ON`. */
  readonly on: string;
  /** Lists its grants. There is none for `ALL`, so the provider is blind to what happens to those. */
  readonly show?: string;
  /** The kind of object that a future grant is for. */
  readonly futureKind?: string;
}

function targetOf({ onAccountObject, onSchema, onSchemaObject }: Inputs): Target {
  const one = (on: string): Target => ({ on, show: `SHOW GRANTS ON ${on}` });
  const object = onAccountObject ?? onSchemaObject;
  if (!object) return one(onSchema ? `SCHEMA ${canonical(onSchema.schemaName)}` : "ACCOUNT");
  if ("objectName" in object) return one(`${object.objectType} ${canonical(object.objectName)}`);
  const { objectTypePlural, inSchema } = "all" in object ? object.all : object.future;
  const scope = `IN SCHEMA ${canonical(inSchema)}`;
  if ("all" in object) return { on: `ALL ${objectTypePlural} ${scope}` };
  return {
    on: `FUTURE ${objectTypePlural} ${scope}`,
    show: `SHOW FUTURE GRANTS ${scope}`,
    futureKind: objectTypePlural.replace(/S$/, "").replaceAll(" ", "_"),
  };
}

async function apply(client: Client, verb: "GRANT" | "REVOKE", grant: Inputs, privileges: string[]): Promise<void> {
  if (privileges.length === 0) return;
  const role = `${verb === "GRANT" ? "TO" : "FROM"} ROLE ${canonical(grant.accountRoleName)}`;
  await client.run(verb, privileges.join(", "), "ON", targetOf(grant).on, role);
}

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const [role = ""] = nameParts(state.accountRoleName);
  if (!(await client.show("ROLES", { name: role }))) return undefined;
  const { show, futureKind } = targetOf(state);
  if (!show) return state;
  const rows = await quietly(client.rows(show));
  const held = rows?.filter((row) => row.grantee_name === role && (!futureKind || row.grant_on === futureKind));
  return (
    held && { ...state, privileges: state.privileges.filter((name) => held.some((row) => row.privilege === name)) }
  );
}

export const grantPrivilegesToAccountRole: ResourceType<Inputs> = {
  inputs,
  autoNamed: false,
  replacedBy: ["accountRoleName", "onAccount", "onAccountObject", "onSchema", "onSchemaObject"],
  comparedAs: { accountRoleName: canonical, privileges: (names: string[]) => [...names].sort() },
  id: (grant) =>
    [canonical(grant.accountRoleName), false, false, grant.privileges.join(), targetOf(grant).on].join("|"),
  read,

  async create(client, news) {
    await apply(client, "GRANT", news, news.privileges);
    return news;
  },

  async update(client, { olds, news }) {
    const without = (some: string[], others: string[]): string[] => some.filter((name) => !others.includes(name));
    await apply(client, "GRANT", news, without(news.privileges, olds.privileges));
    await apply(client, "REVOKE", news, without(olds.privileges, news.privileges));
    return news;
  },

  delete: (client, state) => apply(client, "REVOKE", state, state.privileges),
};
