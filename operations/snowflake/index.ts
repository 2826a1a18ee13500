import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import type * as Sdk from "snowflake-sdk";
import type { Connection, Result } from "../../syntax/connection";
import { OperationError } from "../errors";
import type { Target } from "../stack";
import { loadDriver } from "./driver";
import { type DriverError, isUnanswered, lostConnection, signInFailure, statementFailure } from "./failures";
import { readResult } from "./result";
import { servedCredentials } from "./served";
import { type Credentials, resolveCredentials } from "./sign-in";

/** Milliseconds before each attempt to learn what became of a statement. */
const RECOVERY_PAUSES = [0, 500, 2000];

function isLoopback(host: string | undefined): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(host ?? "");
}

export async function connect(target: Target): Promise<Connection> {
  return signIn(target.kind === "local" ? servedCredentials(target) : resolveCredentials(await target.signIn()));
}

/** A session through Snowflake's own driver. */
export async function signIn(credentials: Credentials): Promise<Connection> {
  const { host } = credentials;
  const protocol = credentials.protocol?.toLowerCase() ?? "https";
  if (protocol !== "https" && !isLoopback(host)) {
    throw new OperationError(
      `The protocol ${protocol} would send your sign-in unencrypted. It is only for \`dv serve\` on 127.0.0.1.`,
    );
  }
  const sdk = await loadDriver();
  sdk.configure({ useEnvProxy: !isLoopback(host) } as Sdk.ConfigureOptions);
  const options = {
    ...credentials,
    username: credentials.user,
    protocol,
    application: "pulumi_data_vault",
    sfRetryMaxLoginRetries: isLoopback(host) ? 0 : 2,
  };
  try {
    const session = sdk.createConnection(options);
    await new Promise<void>((resolve, reject) => session.connect((error) => (error ? reject(error) : resolve())));
    return new SnowflakeConnection(session);
  } catch (error) {
    throw signInFailure(error as DriverError, credentials);
  }
}

class SnowflakeConnection implements Connection {
  private readonly inOrder = pLimit(1);

  constructor(private readonly session: Sdk.Connection) {}

  execute(statement: string): Promise<Result> {
    return this.inOrder(async () => {
      const requestId = randomUUID();
      try {
        const finished = await this.send({ sqlText: statement, requestId }).catch((error: DriverError) => {
          if (!isUnanswered(error)) throw error;
          return this.recover(requestId, error);
        });
        return await readResult(finished);
      } catch (error) {
        throw error instanceof OperationError ? error : statementFailure(error as DriverError);
      }
    });
  }

  /** A session that cannot be reached ends by itself, so a failure here is not one for the user. */
  close(): Promise<void> {
    return new Promise((resolve) => this.session.destroy(() => resolve()));
  }

  private send(request: { sqlText?: string; requestId: string }): Promise<Sdk.RowStatement> {
    return new Promise((resolve, reject) => {
      const complete: Sdk.StatementCallback = (error, statement) => (error ? reject(error) : resolve(statement));
      this.session.execute({ ...(request as Sdk.StatementOption), streamResult: true, complete });
    });
  }

  /** Asks for the result of a request by its id alone. The statement itself is never sent again. */
  private async recover(requestId: string, cause: DriverError): Promise<Sdk.RowStatement> {
    for (const pause of RECOVERY_PAUSES) {
      await setTimeout(pause);
      const finished = await this.send({ requestId }).catch((error: DriverError) => {
        if (!isUnanswered(error)) throw error;
      });
      // For an id that Snowflake does not know, the driver's stand-in query runs instead.
      const isStandIn = finished?.getColumns()?.[0]?.getName() === "ERRORMESSAGE";
      if (isStandIn) throw lostConnection(cause, "Snowflake has no record of the statement. Run the command again.");
      if (finished) return finished;
    }
    throw lostConnection(
      cause,
      "The statement was not sent again, and may or may not have run: check before you repeat it.",
    );
  }
}
