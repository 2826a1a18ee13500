import { existsSync } from "node:fs";
import type { CheckedModel } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import type { Vault } from "../../compiler/vault";
import { DEFAULT_WAREHOUSE, LocalAccount } from "../../local";
import type { Connection } from "../../syntax/connection";
import type { Reporter } from "../reporter";
import type { TargetConnection } from "../session";
import { isServed } from "../snowflake/served";
import { accountDirectory, prepareHome } from "./home";
import type { StackOptions } from "./resolve";
import { modelOptions, type Stack } from "./stack";

export interface StackRequest extends StackOptions {
  /** Whether the deployed model may take the place of a model file. */
  readonly readsDeployed?: boolean;
  /** The name or database of the deployed vault to work from. */
  readonly vault?: string;
}

interface Closable {
  close(): Promise<void>;
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

/** A stack's model and account. Each part is loaded when it is first asked for. */
export class StackContext {
  private readonly opened: Closable[] = [];
  private sharedSession?: Promise<Connection>;

  constructor(
    readonly request: StackRequest,
    readonly reporter: Reporter,
  ) {}

  readonly stack = once(async (): Promise<Stack> => (await import("./resolve")).resolveStack(this.request));

  /** The model file with all its problems. */
  readonly checked = once(async (): Promise<CheckedModel> => {
    const stack = await this.stack();
    return (await import("../../components/model-file")).readModelFile(stack.modelFile, modelOptions(stack));
  });

  /** The deployed vault, where that takes the place of a model file. */
  readonly deployedVault = once(async (): Promise<Vault | undefined> =>
    this.request.readsDeployed ? (await import("./deployed-model")).vaultInPlaceOfFile(this) : undefined,
  );

  /** The model. If it has errors, this rejects with all of them. */
  readonly vault = once(
    async (): Promise<Vault> =>
      (await this.deployedVault()) ?? (await import("../../compiler/model")).requireVault(await this.checked()),
  );

  readonly plan = once(async (): Promise<Plan> => (await import("../../compiler/compile")).compile(await this.vault()));

  async isLocal(): Promise<boolean> {
    return (await this.stack()).target.kind === "local";
  }

  /** False for a local stack that has never been used. Looking for a vault must not create its account. */
  async hasAccount(): Promise<boolean> {
    const { target } = await this.stack();
    return target.kind !== "local" || existsSync(target.directory);
  }

  /** The account of a local stack. */
  readonly localAccount = once(async (): Promise<LocalAccount> => {
    const { home } = await this.stack();
    prepareHome(home);
    return this.closeLater(
      await LocalAccount.open(accountDirectory(home), { onWait: (text) => this.reporter.progress(text) }),
    );
  });

  /** The session that all work shares. It signs in for its first statement, so a bad request is refused before that. */
  readonly connection = once(async (): Promise<TargetConnection> => ({
    isLocal: await this.isLocal(),
    execute: async (statement) => (await (this.sharedSession ??= this.connect())).execute(statement),
    close: async () => (await this.sharedSession)?.close(),
  }));

  /** A session of its own on the stack's account. It is closed with the context. */
  async connect(): Promise<Connection> {
    const { target } = await this.stack();
    if (target.kind === "snowflake" || isServed()) {
      return this.closeLater(await (await import("../snowflake")).connect(target));
    }
    const { role, warehouse = DEFAULT_WAREHOUSE } = target;
    return this.closeLater((await this.localAccount()).connect({ role, warehouse }));
  }

  async close(): Promise<void> {
    for (const resource of this.opened.splice(0).reverse()) await resource.close();
  }

  private closeLater<T extends Closable>(resource: T): T {
    this.opened.push(resource);
    return resource;
  }
}
