/** Snowflake's HTTP protocol, as far as its drivers speak it. */
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { parseName } from "../../syntax/parse";
import type { Account } from "../account/extension";
import { DEFAULT_WAREHOUSE, ROLE } from "../account/objects";
import { Client, type Query, QueryRequest } from "./client";
import { Parameters, parametersOf, sessionSettings } from "./parameters";
import { chunkText, inProgress, refusal, type Reply, success } from "./replies";

const TOKEN_SECONDS = 3600;
const SESSION_SECONDS = 4 * 3600;
/** An open transaction keeps every other command out of the local account, so a silent one is not kept for long. */
const TRANSACTION_SECONDS = 300;

const SignIn = z.object({ PASSWORD: z.string().nullish(), SESSION_PARAMETERS: Parameters.nullish() });

export interface ProtocolOptions {
  /** Without one, any sign-in is accepted. */
  readonly password?: string;
  /** How long a request waits for its statement before it is told to ask again, in milliseconds. @default 45000 */
  readonly patience?: number;
}

export interface Request {
  readonly url: URL;
  readonly token: string | undefined;
  readonly body: Readonly<Record<string, unknown>>;
}

export class Protocol {
  private readonly clients = new Set<Client>();
  private lastSessionId = 0;

  constructor(
    private readonly account: Account,
    private readonly options: ProtocolOptions,
  ) {}

  /** A JSON reply, the text of a chunk, or nothing for an unknown address. */
  async answer(request: Request): Promise<Reply | string | undefined> {
    const { url, token } = request;
    if (url.pathname === "/session/v1/login-request") return this.signIn(request);
    // Like a cloud's signed address, that of a chunk needs no token.
    if (url.pathname.startsWith("/chunks/")) return this.chunk(url.pathname);

    const renews = url.pathname === "/session/token-request";
    const client = [...this.clients].find((each) => (renews ? each.masterToken : each.token) === token);
    if (!client) return refusal("390111", "Session no longer exists. New login required to access the service.");
    client.lastSeen = this.account.now();
    if (renews) {
      client.renewToken();
      const { token: sessionToken, masterToken } = client;
      return success({
        sessionToken,
        masterToken,
        validityInSecondsST: TOKEN_SECONDS,
        validityInSecondsMT: SESSION_SECONDS,
      });
    }
    if (url.pathname === "/session" && url.searchParams.has("delete")) return this.end(client);
    if (client.lastSeen >= client.tokenIssued + TOKEN_SECONDS * 1000)
      return refusal("390112", "Your session has expired.");
    return this.answerClient(client, request);
  }

  async endIdleSessions(): Promise<void> {
    const isIdle = ({ isBusy, lastSeen, session }: Client): boolean =>
      !isBusy && this.account.now() - lastSeen > (session.inTransaction ? TRANSACTION_SECONDS : SESSION_SECONDS) * 1000;
    await Promise.all([...this.clients].filter(isIdle).map((client) => this.end(client)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.clients].map((client) => this.end(client)));
  }

  private async answerClient(client: Client, { url, body }: Request): Promise<Reply | undefined> {
    const path = url.pathname;
    if (path === "/session/heartbeat" || path === "/telemetry/send") return success();
    if (path === "/queries/v1/query-request") {
      const request = QueryRequest.parse(body);
      const query = client.submit(url.searchParams.get("requestId") ?? randomUUID(), request);
      return request.asyncExec ? inProgress(query.id, true) : this.waitFor(query);
    }

    const [, monitors, id, action] =
      /^(\/monitoring)?\/queries\/([^/]+)(?:\/(result|abort-request))?$/.exec(path) ?? [];
    if (!id) return undefined;
    const own = client.queries.find((each) => each.id === id || each.requestId === body.requestId);
    const query = action === "abort-request" ? own : this.query(id);
    if (monitors) {
      const { code: errorCode, message: errorMessage } = query?.failure ?? {};
      return success({ queries: query ? [{ id, status: query.state, errorCode, errorMessage }] : [] });
    }
    if (!query) return refusal("000709", `Statement ${id} not found`, { sqlState: "02000" });
    if (action !== "abort-request") return this.waitFor(query);
    client.cancel(query);
    return success();
  }

  private async signIn({ url, body }: Request): Promise<Reply> {
    const { password } = this.options;
    const given = SignIn.parse(body.data ?? {});
    if (password !== undefined && given.PASSWORD !== password) {
      return refusal("390100", "Incorrect username or password was specified.");
    }
    const named = (parameter: string): string | undefined => nameIn(url.searchParams.get(parameter));
    const role = named("roleName");
    if (role !== undefined && !(await this.account.hold(async () => this.account.catalog.get(ROLE, [role])))) {
      return refusal("390189", `Role '${role}' specified in the connect string does not exist or not authorized.`);
    }
    const session = this.account.openSession({
      role,
      warehouse: named("warehouse") ?? DEFAULT_WAREHOUSE,
      database: named("databaseName"),
      schema: named("schemaName"),
      parameters: sessionSettings(given.SESSION_PARAMETERS ?? {}),
    });
    const client = new Client(session, url.origin);
    this.clients.add(client);
    return success({
      token: client.token,
      masterToken: client.masterToken,
      validityInSeconds: TOKEN_SECONDS,
      masterValidityInSeconds: SESSION_SECONDS,
      sessionInfo: {
        databaseName: session.database,
        schemaName: session.schema,
        warehouseName: session.warehouse,
        roleName: session.role,
      },
      sessionId: ++this.lastSessionId,
      parameters: await this.account.hold(async () => parametersOf(session)),
    });
  }

  private async end(client: Client): Promise<Reply> {
    this.clients.delete(client);
    await client.close();
    return success();
  }

  /** The account has one user, so any session may ask about any statement. */
  private query(id: string | undefined): Query | undefined {
    return [...this.clients].flatMap(({ queries }) => queries).find((query) => query.id === id);
  }

  private chunk(path: string): string | undefined {
    const [, , id, index] = path.split("/");
    const result = this.query(id)?.result;
    return result && chunkText(result, Number(index));
  }

  private waitFor({ id, reply }: Query): Promise<Reply> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(inProgress(id, false)), this.options.patience ?? 45_000);
      void reply.then(resolve).finally(() => clearTimeout(timer));
    });
  }
}

/** Snowflake takes a name that would need quotes as it stands. */
function nameIn(text: string | null): string | undefined {
  if (!text) return undefined;
  try {
    return parseName(text).join(".");
  } catch {
    return text;
  }
}
