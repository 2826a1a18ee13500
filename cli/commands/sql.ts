import { existsSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { decode } from "../../components/decode";
import { OperationError, UsageError } from "../../operations/errors";
import { count, excerpt, formatResult, jsonRows } from "../../operations/format";
import { useVaultSchema } from "../../operations/session";
import { type Connection, type Result, SqlError } from "../../syntax/connection";
import { splitStatements } from "../../syntax/statements";
import type { Context } from "../context";
import type { Output } from "../output";

export async function run(context: Context, [given = ""]: string[]): Promise<void> {
  const { out } = context;
  const statements = splitStatements(given === "-" ? decode(await buffer(process.stdin), "Standard input") : given);
  if (statements.length === 0) throw new UsageError('There is no statement. Try: dv sql "SELECT 1"');
  const { connection, hint } = await openSession(context);

  for (const [index, statement] of statements.entries()) {
    const which = `Statement ${index + 1} of ${statements.length}`;
    out.activity(which);
    const result = await connection.execute(statement).catch((error: unknown) => {
      if (!(error instanceof SqlError)) throw error;
      const where = statements.length > 1 && `${which} failed, and no later one was run: ${excerpt(statement, 100)}`;
      const isAboutName = /does not exist|current (database|schema)/.test(error.message);
      throw new OperationError([error.message, where, isAboutName && hint].filter(Boolean).join("\n"), {
        code: error.code,
      });
    });
    if (index === statements.length - 1) printLast(out, result);
    else if (!out.json && !isAcknowledgement(result)) out.print(`${formatResult(result)}\n`);
  }
  if (statements.some((statement) => /\b(BEGIN|START|AUTOCOMMIT)\b/i.test(statement))) {
    const { rows } = await connection.execute("SELECT CURRENT_TRANSACTION()");
    if (rows[0]?.[0]) out.warn("A transaction was left open, so it is rolled back. End it with COMMIT.");
  }
}

/** A model with errors does not bar the way to the data, which may be needed to mend it. */
async function openSession(context: Context): Promise<{ connection: Connection; hint?: string }> {
  const hasModel = existsSync((await context.stack()).modelFile);
  const vault = (await context.deployedVault()) ?? (hasModel ? (await context.checked()).vault : await context.vault());
  const connection = await context.connection();
  if (!vault)
    context.out.warn("The model has errors (see dv check), so there is no current schema. Write names in full.");
  if (!vault || (await useVaultSchema(connection, vault.settings))) return { connection };
  return { connection, hint: `No vault was deployed in ${vault.settings.database} when this began. dv up deploys it.` };
}

function printLast(out: Output, result: Result): void {
  out.result(jsonRows(result), () => formatResult(result));
  if (!out.json && result.rows.length !== 1) out.progress(count(result.rows.length, "row"));
}

function isAcknowledgement({ columns }: Result): boolean {
  return /^(status$|number of rows|anonymous block$)/.test(columns[0]?.name ?? "status");
}
