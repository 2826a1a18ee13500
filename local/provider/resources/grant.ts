import { z } from "zod";
import { type Client, quietly } from "../client";
import { canonical, nameParts } from "../names";
import type { ResourceType } from "../resource";

const words = z.string().regex(/^[A-Z]+( [A-Z]+)*$/, "expected upper-case words");
const name = z.string().min(1);
const bulk = z.union([
  z.strictObject({ objectTypePlural: words, inSchema: name }),
  z.strictObject({ objectTypePlural: words, inDatabase: name }),
]);

const inputs = z
  .strictObject({
    accountRoleName: name,
    privileges: z.array(words).min(1).optional(),
    allPrivileges: z.boolean().optional(),
    onAccount: z.boolean().optional(),
    onAccountObject: z.strictObject({ objectType: words, objectName: name }).optional(),
    onSchema: z
      .union([
        z.strictObject({ schemaName: name }),
        z.strictObject({ allSchemasInDatabase: name }),
        z.strictObject({ futureSchemasInDatabase: name }),
      ])
      .optional(),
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
  )
  .refine((grant) => Boolean(grant.privileges) !== Boolean(grant.allPrivileges), "give privileges or allPrivileges");

type Inputs = z.infer<typeof inputs>;

interface Target {
  /** What follows `ON`. */
  readonly on: string;
  /** Lists its grants. There is none for `ALL`, so the provider is blind to what happens to those. */
  readonly show?: string;
  /** The kind of object that a future grant is for. */
  readonly futureKind?: string;
}

const one = (on: string): Target => ({ on, show: `SHOW GRANTS ON ${on}` });

function many(which: "ALL" | "FUTURE", objects: z.infer<typeof bulk>): Target {
  const kinds = objects.objectTypePlural;
  const scope =
    "inSchema" in objects ? `IN SCHEMA ${canonical(objects.inSchema)}` : `IN DATABASE ${canonical(objects.inDatabase)}`;
  const on = `${which} ${kinds} ${scope}`;
  if (which === "ALL") return { on };
  return { on, show: `SHOW FUTURE GRANTS ${scope}`, futureKind: kinds.replace(/S$/, "").replaceAll(" ", "_") };
}

function targetOf({ onAccountObject, onSchema, onSchemaObject }: Inputs): Target {
  const object = onAccountObject ?? onSchema ?? onSchemaObject;
  if (!object) return one("ACCOUNT");
  if ("objectName" in object) return one(`${object.objectType} ${canonical(object.objectName)}`);
  if ("schemaName" in object) return one(`SCHEMA ${canonical(object.schemaName)}`);
  if ("all" in object) return many("ALL", object.all);
  if ("future" in object) return many("FUTURE", object.future);
  return "allSchemasInDatabase" in object
    ? many("ALL", { objectTypePlural: "SCHEMAS", inDatabase: object.allSchemasInDatabase })
    : many("FUTURE", { objectTypePlural: "SCHEMAS", inDatabase: object.futureSchemasInDatabase });
}

const privilegesOf = ({ privileges = [], allPrivileges }: Inputs): string[] =>
  allPrivileges ? ["ALL PRIVILEGES"] : privileges;

async function apply(client: Client, verb: "GRANT" | "REVOKE", grant: Inputs, privileges: string[]): Promise<void> {
  if (privileges.length === 0) return;
  const role = `${verb === "GRANT" ? "TO" : "FROM"} ROLE ${canonical(grant.accountRoleName)}`;
  await client.run(verb, privileges.join(", "), "ON", targetOf(grant).on, role);
}

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const [role = ""] = nameParts(state.accountRoleName);
  if (!(await client.show("ROLES", { name: role }))) return undefined;
  const { show, futureKind } = targetOf(state);
  if (!show || state.allPrivileges) return state;
  const rows = await quietly(client.rows(show));
  const held = rows?.filter((row) => row.grantee_name === role && (!futureKind || row.grant_on === futureKind));
  return (
    held && { ...state, privileges: privilegesOf(state).filter((name) => held.some((row) => row.privilege === name)) }
  );
}

export const grantPrivilegesToAccountRole: ResourceType<Inputs> = {
  inputs,
  autoNamed: false,
  replacedBy: ["accountRoleName", "onAccount", "onAccountObject", "onSchema", "onSchemaObject"],
  defaults: { allPrivileges: false },
  comparedAs: { accountRoleName: canonical, privileges: (names: string[]) => [...names].sort() },
  id: (grant) =>
    [canonical(grant.accountRoleName), false, false, privilegesOf(grant).join(), targetOf(grant).on].join("|"),
  read,

  async create(client, news) {
    await apply(client, "GRANT", news, privilegesOf(news));
    return news;
  },

  async update(client, { olds, news }) {
    const without = (some: string[], others: string[]): string[] => some.filter((name) => !others.includes(name));
    const [had, wanted] = [privilegesOf(olds), privilegesOf(news)];
    // Revoking comes first, since "all" overlaps whatever is granted in its place.
    await apply(client, "REVOKE", news, without(had, wanted));
    await apply(client, "GRANT", news, without(wanted, had));
    return news;
  },

  delete: (client, state) => apply(client, "REVOKE", state, privilegesOf(state)),
};
