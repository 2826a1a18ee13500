import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { z } from "zod";
import { SqlError } from "../../syntax/connection";
import { notSupported } from "../account/errors";
import type { Outcome, Session } from "../account/extension";
import { requireShortStatement } from "../account/registry";
import { bind, Bindings } from "./binds";
import { Parameters, sessionSettings } from "./parameters";
import { failure, type Reply, rowsReply } from "./replies";
import { Uploads } from "./uploads";

/** A client can ask again for the results of this many of its statements. */
const KEPT_RESULTS = 32;

export const QueryRequest = z.object({
  sqlText: z.string().default(""),
  asyncExec: z.boolean().nullish(),
  describeOnly: z.boolean().nullish(),
  bindings: Bindings.nullish(),
  /** They hold for this statement alone. */
  parameters: Parameters.nullish(),
});
type QueryRequest = z.infer<typeof QueryRequest>;

export interface Query {
  readonly id: string;
  readonly requestId: string;
  readonly reply: Promise<Reply>;
  state: "QUEUED" | "RUNNING" | "SUCCESS" | "FAILED_WITH_ERROR";
  isCancelled?: true;
  result?: Outcome;
  failure?: Reply;
}

/** One signed-in driver: its session, its tokens and its recent statements. */
export class Client {
  readonly masterToken = randomUUID();
  token = randomUUID();
  tokenIssued: number;
  lastSeen: number;
  readonly queries: Query[] = [];
  private readonly uploads: Uploads;
  private readonly inOrder = pLimit(1);

  constructor(
    readonly session: Session,
    private readonly origin: string,
  ) {
    this.tokenIssued = this.lastSeen = session.account.now();
    this.uploads = new Uploads(session);
  }

  get isBusy(): boolean {
    return this.queries.some(({ state }) => state === "QUEUED" || state === "RUNNING");
  }

  renewToken(): void {
    this.token = randomUUID();
    this.tokenIssued = this.session.account.now();
  }

  /** A request id that was seen before gets the statement that it started, and runs nothing. */
  submit(requestId: string, request: QueryRequest): Query {
    const known = this.queries.find((query) => query.requestId === requestId);
    if (known) return known;
    const query: Query = {
      id: randomUUID(),
      requestId,
      state: "QUEUED",
      reply: this.inOrder(() => this.answer(query, request)),
    };
    if (this.queries.push(query) > KEPT_RESULTS && this.queries[0]?.state !== "RUNNING") this.queries.shift();
    return query;
  }

  cancel(query: Query): void {
    query.isCancelled = true;
    if (query.state === "RUNNING") this.session.cancel(cancellation());
  }

  async close(): Promise<void> {
    for (const query of this.queries) this.cancel(query);
    await this.inOrder(() => this.uploads.settle().catch(() => undefined));
    await this.session.close();
  }

  private async answer(query: Query, { sqlText, bindings, parameters, describeOnly }: QueryRequest): Promise<Reply> {
    try {
      query.state = "RUNNING";
      await this.uploads.settle();
      if (query.isCancelled) throw cancellation();
      if (describeOnly) throw notSupported("describing a statement without running it");
      requireShortStatement(sqlText);
      let reply = await this.uploads.offer(sqlText, query.id);
      if (!reply) {
        const { text, binds } = bind(sqlText, bindings ?? {});
        const options = { queryId: query.id, settings: sessionSettings(parameters ?? {}) };
        query.result = await this.session.run(text, binds, options);
        reply = rowsReply(sqlText, query.result, this.session, query.id, this.origin);
      }
      query.state = "SUCCESS";
      return reply;
    } catch (error) {
      query.state = "FAILED_WITH_ERROR";
      return (query.failure = failure(error, query.id));
    }
  }
}

function cancellation(): SqlError {
  return new SqlError("SQL execution canceled", "000604", "57014");
}
