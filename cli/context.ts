import type { Plan } from "../compiler/plan";
import type { Vault } from "../compiler/vault";
import type { Connection } from "../syntax/connection";
import type { Output } from "./output";
import type { Stack } from "./stack";

export interface CommonFlags {
  readonly model?: string;
  readonly stack: string;
  readonly vars: Readonly<Record<string, string>>;
  readonly json: boolean;
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

/** What a command works with. Each part is loaded when it is first asked for. */
export class Context {
  private readonly connections: Connection[] = [];

  constructor(
    readonly flags: CommonFlags,
    readonly out: Output,
  ) {}

  readonly stack = once(async (): Promise<Stack> => (await import("./stack")).resolveStack(this.flags));

  /** The model. If it has errors, this rejects with all of them. */
  readonly vault = once(async (): Promise<Vault> => (await import("./model")).readVault(await this.stack()));

  readonly plan = once(async (): Promise<Plan> => (await import("../compiler/compile")).compile(await this.vault()));

  /** A new session on the stack's account. It is closed when the command ends. */
  async connect(): Promise<Connection> {
    const connection = await (await import("./connect")).connect(await this.stack());
    this.connections.push(connection);
    return connection;
  }

  async close(): Promise<void> {
    for (const connection of this.connections.splice(0)) await connection.close();
  }
}
