import { adoptionStatements, ask, inspect } from "../../compiler/deployment";
import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import { OperationError } from "../errors";
import { listNames } from "../format";
import { lookUp } from "../lookup";
import { QUIET, type Reporter } from "../reporter";
import { loadedTables } from "../vault-parts";
import { compareTables, type TableReport } from "./compare";

export interface AdoptOptions {
  /** How many keys of each table to hash again. Default: 1,000. */
  readonly sample?: number;
  /** Takes only the tables of these names. */
  readonly tables?: readonly string[];
  readonly reporter?: Reporter;
  readonly dryRun?: boolean;
}

export interface Adoption {
  readonly tables: readonly TableReport[];
  readonly agreeing: number;
  readonly differing: number;
  readonly adopted: boolean;
}

/** Enters an existing vault's tables in the manifest, if all of them agree with the model. */
export async function adopt(
  connection: Connection,
  plan: Plan,
  { sample = 1000, tables: given, dryRun, reporter = QUIET }: AdoptOptions = {},
): Promise<Adoption> {
  const all = loadedTables(plan.vault);
  const chosen = new Set(given?.map((name) => lookUp("table", name, all, ({ table }) => [table])) ?? all);
  const live = await ask(connection, inspect(plan));
  const tables = await compareTables(connection, plan, live, { size: sample, chosen, reporter });
  const { database, schemas } = plan.vault.settings;
  const names = [...chosen].map(({ table }) => table);
  if (tables.every(({ table, status }) => status === "absent" || !names.includes(table))) {
    throw new OperationError(
      `${database}.${schemas.vault} has none of the model's tables (${listNames(names, 3)}). ` +
        "Point vault.database, vault.schemas.vault and vault.naming at the existing vault.",
    );
  }
  const having = (status: TableReport["status"]): number => tables.filter((table) => table.status === status).length;
  const [agreeing, differing] = [having("agrees"), having("differs")];
  const takesOver = differing === 0 && agreeing > 0 && !plan.vault.settings.readOnly;
  const statements = takesOver ? adoptionStatements(plan, live, chosen) : [];
  const adopted = takesOver && !dryRun;
  if (adopted) for (const statement of statements) await connection.execute(statement);
  return { tables, agreeing, differing, adopted };
}
