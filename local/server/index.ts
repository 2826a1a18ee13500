import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { gunzipSync } from "node:zlib";
import { prettifyError, ZodError } from "zod";
import type { LocalAccount } from "../local-account";
import { toSqlError } from "../values";
import { Protocol, type ProtocolOptions, type Request } from "./protocol";
import { refusal } from "./replies";

const HOST = "127.0.0.1";
const LARGEST_REQUEST = 64 * 1024 * 1024;
const SWEEP_MILLISECONDS = 10_000;

export interface ServerOptions extends ProtocolOptions {
  /** Zero takes any free one. */
  readonly port: number;
}

export interface Server {
  readonly host: string;
  readonly port: number;
  /** Ends every session. The account stays open. */
  close(): Promise<void>;
}

class BadRequest extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function tooLarge(): BadRequest {
  return new BadRequest(413, `A request may have at most ${LARGEST_REQUEST / 2 ** 20} MB, also once it is unpacked.`);
}

/** Offers the account to Snowflake's drivers, on this machine only. */
export async function serve(account: LocalAccount, options: ServerOptions): Promise<Server> {
  const protocol = new Protocol(account.core, options);
  const server = createServer((request, response) => void respond(protocol, request, response));
  // A driver that reuses a socket just as the server drops it cannot tell whether its statement ran.
  server.keepAliveTimeout = 0;
  await once(server.listen(options.port, HOST), "listening");
  const sweeper = setInterval(() => void protocol.endIdleSessions().catch(() => undefined), SWEEP_MILLISECONDS).unref();
  return {
    host: HOST,
    port: (server.address() as AddressInfo).port,
    async close() {
      clearInterval(sweeper);
      server.close();
      server.closeAllConnections();
      await protocol.close();
    },
  };
}

async function respond(protocol: Protocol, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const send = (status: number, body: object): void => {
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  };
  try {
    const answer = await protocol.answer(await read(request));
    if (answer === undefined)
      throw new BadRequest(404, "This server speaks Snowflake's protocol. Connect with a driver.");
    if (typeof answer === "string")
      response.writeHead(200, { "content-type": "text/plain; charset=utf-8" }).end(answer);
    else send(200, answer);
  } catch (error) {
    // A driver reads no reply until it has sent its whole request, and sends it again if the line is cut.
    request.resume();
    const { code, message } = toSqlError(error instanceof ZodError ? prettifyError(error) : error);
    send(error instanceof BadRequest ? error.status : 200, refusal(code, message));
  }
}

async function read(request: IncomingMessage): Promise<Request> {
  const { host = "", origin, authorization = "" } = request.headers;
  // A web page can reach a loopback port too. Its requests name their origin, or another host.
  if (origin !== undefined || !/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(host)) {
    throw new BadRequest(403, "This server answers only drivers on this machine.");
  }
  if (Number(request.headers["content-length"]) > LARGEST_REQUEST) throw tooLarge();
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += part.length) > LARGEST_REQUEST) throw tooLarge();
    parts.push(part);
  }
  const url = new URL(request.url ?? "/", `http://${host}`);
  return { url, token: /Token="([^"]*)"/.exec(authorization)?.[1], body: parseBody(Buffer.concat(parts)) };
}

function parseBody(bytes: Buffer): Request["body"] {
  try {
    // The driver's header does not always say whether it compressed the body.
    const isCompressed = bytes[0] === 0x1f && bytes[1] === 0x8b;
    const text = (isCompressed ? gunzipSync(bytes, { maxOutputLength: LARGEST_REQUEST }) : bytes).toString();
    return { ...JSON.parse(text || "{}") };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
    throw new BadRequest(400, "The request's body is not JSON.");
  }
}
