import type { CheckedModel } from "../compiler/model";
import type { Plan } from "../compiler/plan";
import type { Vault } from "../compiler/vault";
import type { LocalAccount } from "../local";
import type { Connection } from "../syntax/connection";
import type { Output } from "./output";
import { isServed } from "../operations/snowflake/served";
import type { Stack } from "../operations/stack";

export interface CommonFlags {
  readonly model?: string;
  readonly stack: string;
  readonly vars: Readonly<Record<string, string>>;
  /** Whether the command can work from the model that is deployed. */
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

/** What a command works with. Each part is loaded when it is first asked for. */
export class Context {
  private readonly opened: Closable[] = [];
  private unusedSession?: Connection;

  constructor(
    readonly flags: CommonFlags,
    readonly out: Output,
  ) {}

  readonly stack = once(async (): Promise<Stack> => (await import("../operations/stack")).resolveStack(this.flags));

  /** The model file with all its problems. */
  readonly checked = once(async (): Promise<CheckedModel> =>
    (await import("./model")).checkStackModel(await this.stack()),
  );

  /** The deployed vault, where that takes the place of a model file. */
  readonly deployedVault = once(async (): Promise<Vault | undefined> =>
    this.flags.readsDeployed
      ? (await import("../operations/stack/deployed-model")).vaultInPlaceOfFile(this)
      : undefined,
  );

  /** The model. If it has errors, this rejects with all of them. */
  readonly vault = once(
    async (): Promise<Vault> =>
      (await this.deployedVault()) ?? (await import("../compiler/model")).requireVault(await this.checked()),
  );

  readonly plan = once(async (): Promise<Plan> => (await import("../compiler/compile")).compile(await this.vault()));

  async isLocal(): Promise<boolean> {
    return (await this.stack()).target.kind === "local";
  }

  /** The account of a local stack. */
  readonly localAccount = once(async (): Promise<LocalAccount> => {
    const [{ home }, { LocalAccount }, { accountDirectory, prepareHome }] = await Promise.all([
      this.stack(),
      import("../local"),
      import("../operations/stack/home"),
    ]);
    prepareHome(home);
    return this.closeLater(
      await LocalAccount.open(accountDirectory(home), { onWait: (text) => this.out.progress(text) }),
    );
  });

  /** A new session on the stack's account. It is closed when the command ends. */
  async connect(): Promise<Connection> {
    const session = this.unusedSession ?? (await this.signIn());
    this.unusedSession = undefined;
    return session;
  }

  /** For reads that leave a session as it was. The next `connect` gets it, so that nobody signs in twice. */
  async borrowSession<T>(read: (connection: Connection) => Promise<T>): Promise<T> {
    return read((this.unusedSession ??= await this.signIn()));
  }

  private async signIn(): Promise<Connection> {
    const { target } = await this.stack();
    if (target.kind === "snowflake" || isServed()) {
      return this.closeLater(await (await import("../operations/snowflake")).connect(target));
    }
    const { role, warehouse = (await import("../local")).DEFAULT_WAREHOUSE } = target;
    return this.closeLater((await this.localAccount()).connect({ role, warehouse }));
  }

  async close(): Promise<void> {
    this.unusedSession = undefined;
    for (const resource of this.opened.splice(0).reverse()) await resource.close();
  }

  private closeLater<T extends Closable>(resource: T): T {
    this.opened.push(resource);
    return resource;
  }
}
