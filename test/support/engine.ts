import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { PulumiFn } from "@pulumi/pulumi/automation";
import { Engine, type Pass } from "../../cli/pulumi/engine";
import { resolveStack, type Stack } from "../../operations/stack";
import { accountDirectory } from "../../operations/stack/home";
import { DEFAULT_WAREHOUSE, LocalAccount, type SessionOptions } from "../../local";
import { type Cell, records } from "../../syntax/connection";
import { withoutStackTraces } from "./stack-traces";

/** A local stack in a scratch folder, on the real Pulumi engine and the built stand-in provider. */
export class EngineStack {
  private constructor(
    readonly directory: string,
    readonly stack: Stack,
    /** Its passes resolve also when they fail, with `errors`. */
    readonly engine: Engine,
  ) {}

  static async create({ config = {} } = {}): Promise<EngineStack> {
    const directory = mkdtempSync(join(tmpdir(), "dv engine's 100% #"));
    const configFile = join(directory, "Pulumi.local.yaml");
    writeFileSync(configFile, JSON.stringify({ config }));
    const stack = { ...resolveStack({ model: join(directory, "vault.yaml") }), configFile };
    return new EngineStack(directory, stack, await Engine.open(stack, { tell: () => undefined }));
  }

  /** Refreshes and deploys, and rejects with the engine's errors if that fails. */
  up = (program: PulumiFn): Promise<Pass> => succeeded(() => this.engine.up(program));
  preview = (program: PulumiFn): Promise<Pass> => succeeded(() => this.engine.preview(program));
  destroy = (): Promise<Pass> => succeeded(() => this.engine.destroy());

  /** Runs the statements in one session, and gives the rows of the last. */
  async sql(statements: string | readonly string[], options: SessionOptions = {}): Promise<Record<string, Cell>[]> {
    const account = await LocalAccount.open(accountDirectory(this.stack.home));
    try {
      const connection = account.connect({ warehouse: DEFAULT_WAREHOUSE, ...options });
      let rows: Record<string, Cell>[] = [];
      for (const statement of [statements].flat()) rows = records(await connection.execute(statement));
      return rows;
    } finally {
      await account.close();
    }
  }

  remove(): void {
    rmSync(this.directory, { recursive: true, force: true });
  }
}

async function succeeded(run: () => Promise<Pass>): Promise<Pass> {
  const pass = await withoutStackTraces(run);
  if (pass.errors.length > 0) throw new Error(pass.errors.map(({ urn, message }) => `${urn}: ${message}`).join("\n"));
  return pass;
}

/** Each step as `action name`, by the resource's logical name, sorted. */
export function stepsOf({ steps }: Pass): string[] {
  return steps.map(({ action, urn }) => `${action} ${urn.split("::").at(-1)}`).sort();
}
