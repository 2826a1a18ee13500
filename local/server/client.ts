import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { SqlError } from "../../syntax/connection";
import { BOOLEAN, type DataType, FLOAT, INTEGER, VARCHAR } from "../../syntax/data-types";
import { notSupported } from "../account/errors";
import type { Outcome, Session } from "../account/extension";
import { failure, type Reply, rowsReply } from "./replies";
import { Uploads } from "./uploads";

/** A client can ask again for the results of this many of its statements. */
const KEPT_RESULTS = 32;
const BOUND_TYPES: Readonly<Record<string, DataType>> = { FIXED: INTEGER, REAL: FLOAT, BOOLEAN };

export interface QueryRequest {
  readonly sqlText?: string;
  readonly asyncExec?: boolean;
  readonly describeOnly?: boolean;
  readonly bindings?: Readonly<Record<string, { readonly type: string; readonly value: string | null | unknown[] }>>;
}

export interface Query {
  readonly id: string;
  readonly requestId: string;
  readonly reply: Promise<Reply>;
  state: "QUEUED" | "RUNNING" | "SUCCESS" | "FAILED_WITH_ERROR";
  isCancelled?: true;
  result?: Outcome;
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

  private async answer(query: Query, { sqlText = "", bindings = {}, describeOnly }: QueryRequest): Promise<Reply> {
    try {
      query.state = "RUNNING";
      await this.uploads.settle();
      if (query.isCancelled) throw cancellation();
      if (describeOnly) throw notSupported("describing a statement without running it");
      let reply = await this.uploads.offer(sqlText, query.id);
      if (!reply) {
        query.result = await this.session.run(sqlText, (name) => {
          const { type = "", value } = bindings[name] ?? {};
          if (Array.isArray(value)) throw notSupported("array binds");
          return value === undefined ? undefined : { type: BOUND_TYPES[type] ?? VARCHAR, value };
        });
        reply = rowsReply(query.result, this.session, query.id, this.origin);
      }
      query.state = "SUCCESS";
      return reply;
    } catch (error) {
      query.state = "FAILED_WITH_ERROR";
      return failure(error, query.id);
    }
  }
}

function cancellation(): SqlError {
  return new SqlError("SQL execution canceled", "000604", "57014");
}
