import { compile } from "../../compiler/compile";
import { manifestQuestion } from "../../compiler/deployment/inspect";
import { parseManifest } from "../../compiler/deployment/manifest";
import { retainedColumns } from "../../compiler/deployment/masking";
import { ask, together } from "../../compiler/deployment/probes";
import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import { ifReadable } from "../audit/check";

/** The plan, with the personal columns that have left the model and stay in their tables. */
export async function withRetained(connection: Connection, plan: Plan): Promise<Plan> {
  const { settings } = plan.vault;
  const stored = await ifReadable(ask(connection, together({ rows: manifestQuestion(settings) })));
  const retained = retainedColumns(plan.tables, parseManifest(settings, stored?.rows ?? []));
  return retained.size > 0 ? compile(plan.vault, {}, undefined, retained) : plan;
}
