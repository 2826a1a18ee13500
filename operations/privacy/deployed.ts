import { compile } from "../../compiler/compile";
import { manifestQuestion } from "../../compiler/deployment/inspect";
import { parseManifest, tableEntry } from "../../compiler/deployment/manifest";
import { retainedColumns } from "../../compiler/deployment/masking";
import { ask, together } from "../../compiler/deployment/probes";
import type { PersonalColumn, Plan } from "../../compiler/plan";
import type { ObjectName } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { ifReadable } from "../audit/check";

/** The plan, with the personal columns that have left the model and stay in their tables. */
export async function withRetained(connection: Connection, plan: Plan): Promise<Plan> {
  const { settings } = plan.vault;
  const stored = await ifReadable(ask(connection, together({ rows: manifestQuestion(settings) })));
  const retained = retainedColumns(plan.tables, parseManifest(settings, stored?.rows ?? []));
  return retained.size > 0 ? compile(plan.vault, {}, undefined, retained) : plan;
}

export interface RetainedTable {
  readonly name: ObjectName;
  readonly purpose: "landing" | "vault" | "utilities";
  /** Whether the whole table has left the model. */
  readonly hasLeft: boolean;
  readonly columns: readonly PersonalColumn[];
}

/** The tables that hold those columns. */
export function retainedTables({ vault: { settings }, tables, retained }: Plan): RetainedTable[] {
  const planned = new Set(tables.map(tableEntry));
  return [...(retained ?? [])].map(([entry, columns]) => {
    const [, purpose, ...name] = entry.split("/") as [string, RetainedTable["purpose"], ...string[]];
    const place = { database: settings.database, schema: settings.schemas[purpose] };
    return { name: { ...place, name: name.join("/") }, purpose, hasLeft: !planned.has(entry), columns };
  });
}
