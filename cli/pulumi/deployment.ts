import { type ResourceTransformation, runtime } from "@pulumi/pulumi";
import type { PulumiFn } from "@pulumi/pulumi/automation";
import { type Finding, formatFinding, refusalOf } from "../../compiler/deployment/findings";
import { DataVault, type DataVaultArgs } from "../../components/data-vault";
import { VAULT_RESOURCE } from "../../components/from-config";
import { quoteName } from "../../syntax/quoting";
import type { Context } from "../context";
import { OperationError } from "../../operations/errors";
import { count } from "../../operations/format";
import type { Stack } from "../../operations/stack";
import { type Change, describeChanges, describeStep, formatChanges, summarize } from "./changes";
import { Engine, type Pass } from "./engine";
import { type Diagnostic, kindOf, type Listener } from "./events";
import type { StoredResource } from "./state";
import type { Definition } from "../../compiler/model/definition";
import type { Vault } from "../../compiler/vault";

/** What a preview found, or what a deployment did. */
export interface Report {
  readonly changes: readonly Change[];
  /** Tables that have left the model and stay in the database. */
  readonly kept: readonly Pick<Change, "object" | "reason">[];
  /** Data that is lost, and drift that no deployment mends. */
  readonly warnings: readonly string[];
}

const LEFT_THE_MODEL = ", since the model does not call for it";
const DESTROYED = " with the rest of the deployment";
const SOURCE_IS_GONE = /source object is dropped|Failed to parse table ID/;
const PROGRESS_EVERY_MS = 10_000;

/** A stack's vault on the Pulumi engine, reported in the vault's own terms. */
export class Deployment {
  private findings: readonly Finding[] = [];

  private constructor(
    private readonly context: Context,
    private readonly stack: Stack,
    private readonly engine: Engine,
    private readonly restored?: Vault,
  ) {}

  /** `restored` is a model from a manifest, which then takes the place of the file. */
  static async open(context: Context, restored?: Vault): Promise<Deployment> {
    const stack = await context.stack();
    const engine = await Engine.open(stack, listen(context));
    if (stack.project) refuseForeignResources(stack, await engine.resources());
    return new Deployment(context, stack, engine, restored);
  }

  async preview(): Promise<Report> {
    const pass = await this.engine.preview(this.program);
    // The provider cannot refresh a stream whose source is gone. The program reads the account itself, and says so.
    const unreadable = brokenStreams(pass).length > 0;
    return this.report(unreadable ? await this.engine.preview(this.program, { refresh: false }) : pass, LEFT_THE_MODEL);
  }

  async up(): Promise<Report> {
    return this.report(await this.pastBrokenStreams(() => this.engine.up(this.program)), LEFT_THE_MODEL);
  }

  /** What `destroy` would remove. */
  async deployed(): Promise<Change[]> {
    const steps = (await this.engine.resources()).flatMap(({ urn, type, inputs = {}, external }) => {
      const kind = kindOf(type);
      return kind && !external ? [{ action: "delete" as const, urn, kind, inputs, changedInputs: [] }] : [];
    });
    return describeChanges(steps, [], DESTROYED);
  }

  /** Those that the state has objects in. */
  async databases(): Promise<string[]> {
    const names = (await this.engine.resources()).map(({ inputs }) => inputs?.database);
    return [...new Set(names.filter((name) => typeof name === "string"))];
  }

  async destroy(): Promise<Report> {
    return this.report(await this.pastBrokenStreams(() => this.engine.destroy()), DESTROYED);
  }

  private readonly program: PulumiFn = async () => {
    const { modelFile, variables, settings } = this.stack;
    // dv has checked the sources itself, perhaps against a harvest.
    runtime.setConfig("datavault:checkSources", "false");
    runtime.registerStackTransformation(withoutUnsetProperties);
    const stored = this.restored?.definition && (JSON.parse(this.restored.definition) as Definition).model;
    const args = stored ? (stored as DataVaultArgs) : { model: modelFile, variables, settings };
    const vault = new DataVault(VAULT_RESOURCE, args);
    vault.report.apply((findings) => (this.findings = findings));
  };

  /** A stream without its source can never be read again, so dropping it loses nothing. */
  private async pastBrokenStreams(run: () => Promise<Pass>): Promise<Pass> {
    const pass = await run();
    const broken = brokenStreams(pass);
    if (broken.length === 0) return pass;
    const connection = await this.context.connect();
    for (const { database, schema, name } of broken) {
      this.context.out.progress(`Dropping the stream ${String(name)}, whose source is gone.`);
      await connection.execute(`DROP STREAM IF EXISTS ${quoteName(...[database, schema, name].map(String))}`);
    }
    await this.context.close();
    return run();
  }

  private report(pass: Pass, removing: string): Report {
    const { findings } = this;
    const refusal = refusalOf(findings);
    if (refusal) throw new OperationError(refusal.message, { refusals: refusal.findings });
    if (pass.errors.length > 0) throw new OperationError(explainErrors(pass));
    const isNotable = ({ severity, action, mended }: Finding): boolean =>
      severity === "loss" || (severity === "warning" && (action !== "drift" || !mended));
    return {
      changes: describeChanges(pass.steps, findings, removing),
      kept: findings.filter(({ action }) => action === "keep").map(({ object, reason }) => ({ object, reason })),
      warnings: findings.filter((found) => found.action !== "keep" && isNotable(found)).map(formatFinding),
    };
  }
}

export function formatReport({ changes, kept, warnings }: Report, heading: string, done: boolean): string {
  return [
    changes.length > 0 ? formatChanges(changes) : "",
    kept.map(({ object, reason }) => `${object}: ${reason}`).join("\n"),
    warnings.map((warning) => `Warning: ${warning}`).join("\n"),
    `${heading}: ${summarize(changes, done)}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/**
 * The SDK makes a dozen promises for each property that a resource could have, and a task could have 75. Thousands of
 * tasks would need gigabytes for outputs that nobody reads. The engine is sent the same either way.
 */
const withoutUnsetProperties: ResourceTransformation = ({ type, props, opts }) => {
  if (!kindOf(type) || kindOf(type) === "Execute") return undefined;
  return { opts, props: Object.fromEntries(Object.entries(props).filter(([, value]) => value !== undefined)) };
};

function listen({ out }: Context): Listener {
  let lastLine = Date.now();
  return {
    tell: (message) => out.progress(message),
    progress({ visited, steps }, finished) {
      const text = `Pulumi is at step ${visited}, with ${count(steps.length, "change")} so far`;
      const change = finished && describeStep(finished, "");
      out.activity(change ? `${text}: ${change.action} ${change.object}` : text);
      if (Date.now() - lastLine < PROGRESS_EVERY_MS) return;
      lastLine = Date.now();
      out.progress(`${text}.`);
    },
  };
}

const inputsOf = (pass: Pass, { urn }: Diagnostic): Record<string, unknown> => {
  const step = pass.attempted.get(urn ?? "");
  return (step?.new ?? step?.old)?.inputs ?? {};
};

function brokenStreams(pass: Pass): Record<string, unknown>[] {
  return pass.errors.filter(({ message }) => SOURCE_IS_GONE.test(message)).map((error) => inputsOf(pass, error));
}

function explainErrors(pass: Pass): string {
  const specific = pass.errors.filter(({ message }) => !/^(error: )?(update|preview) failed$/.test(message));
  const lines = (specific.length > 0 ? specific : pass.errors).map((error) => {
    const isResource = error.urn !== undefined && error.urn.includes("snowflake:");
    const name = inputsOf(pass, error).name ?? (isResource ? error.urn.split("::").at(-1) : undefined);
    const message = error.message.replace(/^error: /, "").replace(/\n\s+at .*/g, "");
    return name ? `${String(name)}: ${message}` : message;
  });
  return [...new Set(lines)].join("\n");
}

/** dv's own program has only the vault, so it would delete whatever else the project's program has deployed. */
function refuseForeignResources(stack: Stack, resources: readonly StoredResource[]): void {
  const isOurs = ({ urn, type }: StoredResource): boolean =>
    type.startsWith("pulumi:") ||
    urn.includes("::datavault:index:DataVault$") ||
    urn.endsWith(`::datavault:index:DataVault::${VAULT_RESOURCE}`);
  const foreign = resources.find((resource) => !isOurs(resource));
  if (!foreign) return;
  throw new OperationError(
    `The stack ${stack.name} holds more than the model's vault, such as ${foreign.type} "${foreign.urn.split("::").at(-1)}". ` +
      "dv would remove that, so deploy this stack with pulumi itself.",
  );
}
