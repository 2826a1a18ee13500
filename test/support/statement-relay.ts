import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** A statement that the stand-in provider waits to send. */
export interface Held {
  /** What the same operation has sent before. */
  readonly earlier: readonly string[];
  /** Resolves once the statement has run. */
  readonly release: () => Promise<unknown>;
}

/** Stands before the statements of every stand-in provider that the file's tests start. Make it outside any test. */
export class StatementRelay {
  private readonly awaited = new Map<RegExp, (held: Held) => void>();

  constructor() {
    const server = createServer((socket) => this.receive(socket));
    const { NODE_OPTIONS = "" } = process.env;
    beforeAll(async () => {
      await once(server.listen(0, "127.0.0.1").unref(), "listening");
      process.env.DV_TEST_RELAY_PORT = String((server.address() as AddressInfo).port);
      process.env.NODE_OPTIONS = `${NODE_OPTIONS} --require ${JSON.stringify(join(__dirname, "to-statement-relay.js"))}`;
    });
    afterAll(() => void server.close());
  }

  /** Starts the work, and resolves once a statement is held for each pattern. Rejects if the work ends before that. */
  async hold<T>(patterns: RegExp[], start: () => Promise<T>): Promise<{ held: Held[]; work: Promise<T> }> {
    const arrivals = patterns.map((pattern) => new Promise<Held>((resolve) => this.awaited.set(pattern, resolve)));
    const work = start();
    const missed = work.then(() => Promise.reject(new Error(`Never sent: ${[...this.awaited.keys()].join(", ")}`)));
    return { held: await Promise.race([Promise.all(arrivals), missed]), work };
  }

  private receive(socket: Socket): void {
    const release = () => new Promise((resolve) => socket.once("close", resolve).write("go"));
    // A provider that is killed resets its connections.
    const lines = createInterface(socket).on("error", () => socket.destroy());
    lines.once("line", (line) => {
      const earlier: string[] = JSON.parse(line);
      const statement = earlier.pop()!;
      const pattern = [...this.awaited.keys()].find((each) => each.test(statement));
      if (!pattern) return void release();
      this.awaited.get(pattern)!({ earlier, release });
      this.awaited.delete(pattern);
    });
  }
}
