import { requireVault } from "../../compiler/model";
import { formatPlace } from "../../compiler/model/problems";
import type { ModelFileOptions } from "../../components/model-file";
import { splitStatements } from "../../syntax/statements";
import { OperationError, describeFailure } from "../errors";
import { indent } from "../format";
import { difference } from "./compare";
import type { Case, Mode, Step } from "./file";
import { type TestAccount, Sandbox } from "./sandbox";

export interface CaseResult {
  readonly name: string;
  readonly file: string;
  readonly mode: Mode;
  readonly status: "passed" | "failed";
  readonly message: string | null;
}

/** Runs one case in one mode, in a vault of its own. It never throws for a fault of the case. */
export async function runCase(
  { name, file, steps, readModel }: Case,
  mode: Mode,
  openAccount: () => Promise<TestAccount>,
  options: ModelFileOptions = {},
): Promise<CaseResult> {
  const target = await openAccount();
  let where = "";
  try {
    // A case starts from nothing, so it must make and load even the tables that are somebody else's elsewhere.
    const own = { mode, readOnly: "false", ...(target.database !== undefined && { database: target.database }) };
    const settings = { ...(options.settings as object | undefined), ...own };
    const sandbox = await Sandbox.deploy(target, requireVault(readModel({ ...options, settings })));
    for (const [index, step] of steps.entries()) {
      where = `Step ${index + 1} (${formatPlace(step.place)}): `;
      await runStep(sandbox, step);
    }
    return { name, file, mode, status: "passed", message: null };
  } catch (error) {
    return { name, file, mode, status: "failed", message: where + describeFailure(error).message };
  } finally {
    await target.close();
  }
}

async function runStep(sandbox: Sandbox, step: Step): Promise<void> {
  if ("sql" in step) {
    for (const statement of splitStatements(step.sql)) await sandbox.connection.execute(statement);
  } else if ("query" in step) {
    const differs = difference(await sandbox.connection.execute(step.query), step.rows);
    if (differs !== undefined) throw new OperationError(`${step.query.trim()}\n${differs}`);
  } else {
    const { tasks } = await sandbox.load(step.load);
    const errors = tasks.flatMap(({ name, error }) => (error === null ? [] : { name, error }));
    checkErrors(errors, step.fails === undefined ? undefined : [step.fails].flat());
    if (step.warns !== undefined)
      checkWarnings(
        tasks.flatMap(({ warnings }) => warnings),
        [step.warns].flat(),
      );
  }
}

/** An empty list expects no warning at all. */
function checkWarnings(warnings: readonly string[], expected: readonly string[]): void {
  const listing = indent([...new Set(warnings)].join("\n"));
  if (expected.length === 0 && warnings.length > 0)
    throw new OperationError(`The run should not have warned:\n${listing}`);
  const absent = lacking(warnings, expected);
  if (!absent) return;
  if (warnings.length === 0)
    throw new OperationError(`The run should have warned of ${absent}, but it gave no warning.`);
  throw new OperationError(`The run's warnings lack ${absent}:\n${listing}`);
}

/** The expected texts that no message holds, for people. Empty if there are none. */
function lacking(messages: readonly string[], expected: readonly string[]): string {
  const absent = expected.filter((text) => !messages.some((message) => message.includes(text)));
  return absent.map((text) => `"${text}"`).join(", ");
}

function checkErrors(errors: readonly { name: string; error: string }[], expected?: readonly string[]): void {
  const listing = errors.map(({ name, error }) => indent(`${name}: ${error}`)).join("\n");
  if (!expected && errors.length > 0) throw new OperationError(`The run failed:\n${listing}`);
  if (!expected) return;
  if (errors.length === 0) throw new OperationError("The run should have failed, but it did not.");
  const absent = lacking(
    errors.map(({ error }) => error),
    expected,
  );
  if (absent) throw new OperationError(`The run failed, but its errors lack ${absent}:\n${listing}`);
}
