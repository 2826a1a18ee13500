// A table is never the provider's, and is never dropped with its rows. `compare.ts` says what one needs.
import { WAKE_CALLS } from "../../bookkeeping";
import { keyOf } from "../../deployment/manifest";
import { inUtilities } from "../../names";
import type { TablePlan } from "../../plan";
import { objectId, sql } from "../../sql";
import { inSchema } from "../ddl";
import type { Defined, ObjectType } from "../object-type";
import { partOf, type NamedObject } from "../outputs";
import { changeDdl } from "./ddl";

const isModelled = ({ role }: TablePlan): boolean => role === "vault" || role === "snapshot";

export const tables: ObjectType<"table", Defined<TablePlan>> = {
  kind: "table",
  define: (all) => all.tables.flatMap((plan) => (plan.readOnly ? [] : { plan, record: keyOf("table", plan) })),
  create: ({ plan }) => changeDdl(plan, { kind: "create" }),
  fingerprint: undefined,
  grants: {
    reader(plan) {
      const { readOnly, schemas } = plan.vault.settings;
      if (!readOnly) return [sql`SELECT ON ALL TABLES ${inSchema(plan, "vault")}`];
      // Somebody else's tables are theirs to grant, so each of ours is named.
      const ours = plan.tables.filter((table) => table.name.schema === schemas.vault && !table.readOnly);
      return ours.map(({ name }) => sql`SELECT ON TABLE ${objectId(name)}`);
    },
    loader: (plan) => [
      // Rows in a streamed table are never replaced.
      ...plan.tables.flatMap(({ name, owner }) =>
        owner !== "vault" && "origin" in owner
          ? sql`SELECT, INSERT${!owner.streamed && sql`, DELETE`} ON TABLE ${objectId(name)}`
          : [],
      ),
      sql`SELECT ON ALL TABLES ${inSchema(plan, "utilities")}`,
      sql`INSERT ON TABLE ${objectId(inUtilities(plan.vault.settings, WAKE_CALLS))}`,
    ],
  },
  outputs: (plan) =>
    plan.tables.flatMap((table): NamedObject[] => {
      const named = { name: table.name, scopes: partOf(table.owner) };
      if (table.role === "landing") return [{ ...named, group: "landingTables", role: "landing table" }];
      return isModelled(table) ? [{ ...named, group: "tables", role: "table" }] : [];
    }),
  datasets: (plan) => plan.tables.filter(isModelled).map((table) => ({ ...table, shownAs: "table" })),

  read: undefined,
  compare: undefined,
  isReplaced: undefined,
  additions: { copiesGrants: true, policies: { domain: "TABLE" } },
  turnsInto: ["dynamic table"],
  drops: {},
  provider: undefined,
};
