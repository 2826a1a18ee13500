import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { type AddressInfo, Socket } from "node:net";
import type { Credentials } from "../../operations/snowflake/sign-in";

export function credentialsFor(port: number, others: Partial<Credentials> = {}): Credentials {
  const place = { protocol: "http", host: "127.0.0.1", port: String(port) };
  return { account: "local", user: "tester", password: "secret", origin: "the test", ...place, ...others };
}

/** For the tests of the file: a socket to anywhere but loopback is never opened, and fails the test. */
export function allowOnlyLoopback(): void {
  const { connect } = Socket.prototype;
  const refused: unknown[] = [];
  beforeAll(() => {
    Socket.prototype.connect = function (this: Socket, ...args: unknown[]) {
      const { host } = args.flat()[0] as { host?: string };
      if (host === "127.0.0.1") return Reflect.apply(connect, this, args);
      refused.push(host);
      throw new Error(`A test tried to reach ${host}.`);
    };
  });
  afterEach(() => expect(refused).toEqual([]));
  afterAll(() => void (Socket.prototype.connect = connect));
}

export interface SeenRequest {
  readonly path: string;
  readonly body: string;
}

/** Stands between the driver and the server, sees each request, and can cut the line. */
export class Relay {
  readonly requests: SeenRequest[] = [];
  cut: (request: SeenRequest) => "request" | "reply" | undefined = () => undefined;

  private readonly server = createServer(async (incoming, response) => {
    const parts: Buffer[] = [];
    for await (const part of incoming) parts.push(part);
    const seen = { path: incoming.url!.replace(/\?.*/, ""), body: Buffer.concat(parts).toString() };
    this.requests.push(seen);
    const lost = this.cut(seen);
    if (lost === "request") return void response.destroy();
    const { method, headers, url: path } = incoming;
    forward({ host: "127.0.0.1", port: this.target, method, headers, path }, (reply) => {
      if (lost === "reply") response.destroy();
      else reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
    })
      .on("error", () => response.destroy())
      .end(Buffer.concat(parts));
  });

  constructor(private readonly target: number) {}

  async listen(): Promise<number> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return (this.server.address() as AddressInfo).port;
  }

  count(text: string): number {
    return this.requests.filter(({ path, body }) => path.includes(text) || body.includes(text)).length;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}
