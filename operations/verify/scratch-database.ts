import { randomBytes } from "node:crypto";
import type { ModelFileOptions } from "../../components/model-file";
import type { Connection } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { OperationError, describeFailure } from "../errors";
import type { Case, Mode } from "../scenarios/file";
import { runCase } from "../scenarios/run-case";
import type { TestAccount } from "../scenarios/sandbox";
import { type Probe, runStep } from "./probes/probe";
import type { Finding } from "./report";

/** A database with a name of its own, which is made anew for each piece of work and never outlives it. */
export class ScratchDatabase {
  readonly name = `DV_VERIFY_${randomBytes(4).toString("hex").toUpperCase()}`;
  private isAbandoned = false;
  private created: Promise<unknown> | undefined;

  constructor(
    private readonly connect: () => Promise<Connection>,
    readonly warehouse: string,
  ) {}

  async use(work: () => Promise<void>): Promise<void> {
    const target = await this.create();
    await work().finally(() => target.close());
  }

  /** The empty database, until it is closed. */
  async create(): Promise<TestAccount> {
    const connection = await this.connect();
    if (this.isAbandoned) throw new OperationError("The verification was interrupted.");
    this.created = connection.execute(`CREATE DATABASE ${this.name} COMMENT = 'Made by dv verify. Safe to drop.'`);
    await this.created;
    return {
      connection,
      warehouse: this.warehouse,
      database: this.name,
      close: () => connection.close().finally(() => this.drop()),
    };
  }

  /** Drops it from under the work, and keeps later work from making it again. */
  async abandon(): Promise<void> {
    this.isAbandoned = true;
    await Promise.allSettled([this.created]);
    await this.drop();
  }

  /** In a session of its own, since the work's may be lost or busy. */
  private async drop(): Promise<void> {
    try {
      const connection = await this.connect();
      await connection.execute(`DROP DATABASE IF EXISTS ${this.name}`).finally(() => connection.close());
    } catch (error) {
      throw new OperationError(
        `${describeFailure(error).message}\nThe scratch database is left. Run: DROP DATABASE ${this.name}`,
      );
    }
  }

  /** Each probe has a schema and sessions of its own, so that one that fails cannot fail the next. */
  async probe({ rule, source, needsEnterprise, steps }: Probe, schema: string): Promise<Finding> {
    const finding = {
      kind: "probe",
      name: rule,
      mode: null,
      source: source ? `https://docs.snowflake.com/en/${source}` : null,
    } as const;
    const [connection, other] = [await this.connect(), await this.connect()];
    try {
      await connection.execute(`CREATE SCHEMA ${this.name}.${schema}`);
      for (const session of [connection, other]) await session.execute(`USE SCHEMA ${this.name}.${schema}`);
      for (const step of steps) await runStep({ connection, other, warehouse: quoteName(this.warehouse) }, step);
      return { ...finding, status: "passed", message: null };
    } catch (error) {
      const { message } = describeFailure(error);
      if (!needsEnterprise || !message.includes("Unsupported feature"))
        return { ...finding, status: "failed", message };
      return { ...finding, status: "passed", message: "Not tried: the account's edition has no policies." };
    } finally {
      await Promise.all([connection.close(), other.close()]);
    }
  }

  async scenario(testCase: Case, mode: Mode, options: ModelFileOptions): Promise<Finding> {
    // Roles belong to the account, and would outlive the database.
    const own = { ...options, settings: { roles: { reader: null, readers: null, loader: null } } };
    const { name, status, message } = await runCase(testCase, mode, () => this.create(), own);
    return { kind: "scenario", name, mode, source: null, status, message };
  }
}
