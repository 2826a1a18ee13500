import { adoptionStatements, ask, inspect } from "../../compiler/deployment";
import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import { OperationError } from "../errors";
import { listNames } from "../format";
import type { Reporter } from "../reporter";
import { compareTables, type TableReport } from "./compare";

export interface AdoptOptions {
  /** How many keys of each table to hash again. */
  readonly sample: number;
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
  options: AdoptOptions,
  reporter: Reporter,
): Promise<Adoption> {
  const live = await ask(connection, inspect(plan));
  const tables = await compareTables(connection, plan, live, options.sample, reporter);
  const { database, schemas } = plan.vault.settings;
  if (tables.every(({ status }) => status === "absent")) {
    const names = tables.map(({ table }) => table);
    throw new OperationError(
      `${database}.${schemas.vault} has none of the model's tables (${listNames(names, 3)}). ` +
        "Point vault.database, vault.schemas.vault and vault.naming at the existing vault.",
    );
  }
  const having = (status: TableReport["status"]): number => tables.filter((table) => table.status === status).length;
  const [agreeing, differing] = [having("agrees"), having("differs")];
  const takesOver = differing === 0 && agreeing > 0 && !plan.vault.settings.readOnly;
  const statements = takesOver ? adoptionStatements(plan, live) : [];
  const adopted = takesOver && !options.dryRun;
  if (adopted) for (const statement of statements) await connection.execute(statement);
  return { tables, agreeing, differing, adopted };
}
