import { setTimeout as sleep } from "node:timers/promises";
import {
  ConcurrentUpdateError,
  type EngineEvent,
  type PulumiFn,
  Stack as PulumiStack,
  type Workspace,
} from "@pulumi/pulumi/automation";
import { OperationError, Interruption } from "../../operations/errors";
import { providerSignIn, resolveCredentials } from "../../operations/snowflake/sign-in";
import type { Stack } from "../../operations/stack";
import { readEventsWhole } from "./event-log";
import { type Diagnostic, type Listener, PassRecord, type Step } from "./events";
import { explainCommandError } from "../../operations/pulumi/failure";
import { awaitLock, forgetState, hasState, removeLocks, savesOnlyAtEnd } from "./local-backend";
import { settlePendingOperations, type StoredResource, storedResources } from "./state";
import { openWorkspace } from "./workspace";

/** How one run of the engine went. */
export interface Pass {
  readonly steps: readonly Step[];
  /** Empty if it succeeded. */
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
  readonly attempted: PassRecord["attempted"];
}

interface RunOptions {
  readonly onEvent: (event: EngineEvent) => void;
  readonly signal: AbortSignal;
  readonly color: "never";
}

type Command = "up" | "destroy";

/** Nobody reads an update's summary, and to decrypt it Pulumi would derive the passphrase's key once more. */
const UPDATE = { refresh: true, showSecrets: false };
const LOCK_ATTEMPTS = 5;
const INTERRUPTED = "The last deployment was interrupted. This one finishes its work.";

/** The real Pulumi engine on one stack, through the Automation API. */
export class Engine {
  private constructor(
    private readonly stack: Stack,
    private readonly pulumi: PulumiStack,
    private readonly listener: Listener,
  ) {}

  static async open(stack: Stack, listener: Listener): Promise<Engine> {
    const { target } = stack;
    const signIn = target.kind === "snowflake" ? providerSignIn(resolveCredentials(await target.signIn())) : undefined;
    const workspace = await openWorkspace(stack, listener.tell, signIn);
    const pulumi = await createOrSelect(stack, workspace, listener);
    readEventsWhole(pulumi);
    return new Engine(stack, pulumi, listener);
  }

  preview(program: PulumiFn, { refresh = true } = {}): Promise<Pass> {
    return this.pass((options) => this.pulumi.preview({ ...options, program, refresh }));
  }

  up(program: PulumiFn): Promise<Pass> {
    return this.change("up", (options) => this.pulumi.up({ ...options, ...UPDATE, program }));
  }

  destroy(): Promise<Pass> {
    return this.change("destroy", (options) => this.pulumi.destroy({ ...options, ...UPDATE }));
  }

  resources(): Promise<StoredResource[]> {
    return storedResources(this.pulumi);
  }

  /** A pass that writes the state, and so must first deal with whoever wrote it last. */
  private async change(command: Command, run: (options: RunOptions) => Promise<unknown>): Promise<Pass> {
    const isLocal = this.stack.target.kind === "local";
    const guarded = async (options: RunOptions, attempt = 1): Promise<unknown> => {
      if (isLocal) await this.takeLocalState(command);
      try {
        return await run(options);
      } catch (error) {
        const lostRace = isLocal && error instanceof ConcurrentUpdateError && attempt < LOCK_ATTEMPTS;
        if (!lostRace) throw error;
        await sleep(Math.random() * 500);
        return guarded(options, attempt + 1);
      }
    };
    const first = await this.pass(guarded);
    if (!first.warnings.some(({ message }) => /pending operations/.test(message))) return first;
    this.listener.tell(INTERRUPTED);
    await settlePendingOperations(this.pulumi);
    const second = await this.pass(guarded);
    return { ...second, steps: [...first.steps, ...second.steps] };
  }

  private async takeLocalState(command: Command): Promise<void> {
    const { stack, pulumi, listener } = this;
    const staleLocks = await awaitLock(stack, listener.tell);
    const unsaved = savesOnlyAtEnd(stack);
    if (staleLocks.length > 0) {
      if (unsaved && command === "destroy") {
        throw new OperationError(
          "The last deployment was killed before it saved its state. Run dv up, and then dv destroy.",
        );
      }
      listener.tell(INTERRUPTED);
      // With no state, the vault finds its objects by their manifest and takes them over, as after any loss of state.
      if (unsaved) forgetState(stack);
      removeLocks(staleLocks);
      await (unsaved ? createOrSelect(stack, pulumi.workspace, listener) : settlePendingOperations(pulumi));
    }
    Object.assign(pulumi.workspace.envVars, {
      PULUMI_EXPERIMENTAL: `${unsaved}`,
      PULUMI_SKIP_CHECKPOINTS: `${unsaved}`,
    });
  }

  private async pass(run: (options: RunOptions) => Promise<unknown>): Promise<Pass> {
    const record = new PassRecord(this.listener);
    const interruption = new AbortController();
    let interrupted = false;
    // The program runs in this process, which must outlive the engine. A terminal signals the engine by itself.
    const interrupt = (signal: NodeJS.Signals): void => {
      interrupted = true;
      this.listener.tell("Stopping once the running steps have finished.");
      if (signal !== "SIGINT" || !process.stdin.isTTY) interruption.abort();
    };
    process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
    try {
      await run({ onEvent: record.add, signal: interruption.signal, color: "never" });
    } catch (error) {
      if (error instanceof OperationError) throw error;
      if (interrupted) throw new Interruption("Stopped. The next dv up goes on from here.");
      if (record.errors.length === 0) record.errors.push({ message: explainCommandError(error) });
    } finally {
      process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
    }
    return record;
  }
}

async function createOrSelect(stack: Stack, workspace: Workspace, listener: Listener): Promise<PulumiStack> {
  const isLocal = stack.target.kind === "local";
  for (let attemptsLeft = isLocal ? LOCK_ATTEMPTS : 2; ;) {
    // Creating a stack takes its lock too, and may have been killed.
    if (isLocal && !hasState(stack)) removeLocks(await awaitLock(stack, listener.tell));
    try {
      return await PulumiStack.createOrSelect(stack.name, workspace);
    } catch (error) {
      if (--attemptsLeft === 0) {
        throw new OperationError(`Cannot open the Pulumi stack ${stack.name}: ${explainCommandError(error)}`);
      }
      // Another command may be creating it at this moment.
      await sleep(500 + Math.random() * 500);
    }
  }
}
