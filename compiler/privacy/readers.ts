// What each reader role may read.
import type { Dataset } from "../lineage/graph";
import { tableLabel } from "../model/identifiers";
import { maskedView } from "../names";
import type { Plan, TablePlan } from "../plan";
import type { Reader } from "../settings";
import { list, objectId, raw, sql, type Sql } from "../sql";
import type { ObjectName } from "../vault";

export interface Readable {
  readonly name: ObjectName;
  readonly privilege: Sql;
  /** The names under which a pattern finds it: its own, and that of the table that it shows. */
  readonly knownAs: readonly string[];
}

const selectOn = (kind: Sql, name: ObjectName, ...others: string[]): Readable => ({
  name,
  privilege: sql`SELECT ON ${kind} ${objectId(name)}`,
  knownAs: [name.name, ...others],
});

/** Somebody else's tables are theirs to grant. */
export function readables({ tables, dynamicTables, views, functions }: Plan): Readable[] {
  const shownTable = ({ name }: ObjectName): string => name.replace(/^(V[CHP]|AT)_/, "");
  return [
    ...tables.flatMap(({ name, role, readOnly }) =>
      (role === "vault" || role === "snapshot") && !readOnly ? selectOn(sql`TABLE`, name) : [],
    ),
    ...dynamicTables.map(({ name }) => selectOn(sql`DYNAMIC TABLE`, name)),
    ...views.flatMap(({ name, role }) =>
      role === "staging" || role === "masked" ? [] : selectOn(sql`VIEW`, name, shownTable(name)),
    ),
    ...functions.map(({ name, parameters }) => ({
      name,
      privilege: sql`USAGE ON FUNCTION ${objectId(name)}(${list(parameters.map(({ type }) => raw(type.kind)))})`,
      knownAs: [name.name, shownTable(name)],
    })),
  ];
}

export function matching(all: readonly Readable[], pattern: string): Readable[] {
  const parts = pattern.split("*").map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
  const expression = new RegExp(`^${parts.join(".*")}$`, "is");
  return all.filter(({ knownAs }) => knownAs.some((name) => expression.test(name)));
}

/** Whether the role is kept from personal values by its grants, and not by a policy. */
export function readsThroughViews({ lineage, vault }: Plan, role: string): boolean {
  const { masking, clear } = vault.settings.privacy;
  return lineage !== undefined && masking === "views" && !clear.includes(role);
}

/** Whether it holds personal values, if only in a column that has left the model. */
export function isBarred({ object, columns }: Dataset, tables: readonly TablePlan[]): boolean {
  return (
    columns.some(({ personal }) => personal) ||
    tables.some(({ name, personal }) => personal && tableLabel(name) === tableLabel(object))
  );
}

/** `barred` holds personal values. In place of each but a function, `granted` has the view without them. */
export function readableBy(plan: Plan, { name, tables }: Reader): { granted: Readable[]; barred: Readable[] } {
  const all = readables(plan);
  const chosen = tables ? [...new Set(tables.flatMap((pattern) => matching(all, pattern)))] : all;
  if (!readsThroughViews(plan, name)) return { granted: chosen, barred: [] };
  const personal = new Map(
    plan.lineage?.flatMap((dataset) =>
      !("origin" in dataset.owner) && isBarred(dataset, plan.tables)
        ? [[dataset.object.name, dataset.kind] as const]
        : [],
    ),
  );
  const granted = chosen.flatMap((each) => {
    const kind = personal.get(each.name.name);
    if (kind === undefined) return each;
    return kind === "function" ? [] : selectOn(sql`VIEW`, maskedView(plan.vault.settings, each.name.name));
  });
  return { granted, barred: all.filter((each) => personal.has(each.name.name)) };
}
