import { once } from "node:events";
import { serve } from "../../local";
import type { Context } from "../context";
import { OperationError } from "../../operations/errors";
import { STOP_SIGNALS, stoppable } from "../signals";
import { SERVE_PORT_VARIABLE } from "../../syntax/local-stack";

interface Options {
  readonly port: number;
  readonly password?: string;
}

export async function run(context: Context, _args: string[], options: Options): Promise<void> {
  const { out } = context;
  if (!(await context.isLocal()))
    throw new OperationError("dv serve offers a local stack's account, and this stack is on Snowflake.");

  const server = await serve(await context.localAccount(), options).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== "listen") throw error;
    const reason = error.code === "EADDRINUSE" ? "is in use" : `cannot be opened (${error.code})`;
    throw new OperationError(`Port ${options.port} ${reason}. Name another with --port; 0 takes any free one.`);
  });
  const { host, port } = server;
  const url = `http://${host}:${port}`;
  await stoppable(STOP_SIGNALS, (stop) => {
    out.result({ url, host, port, protocol: "http" }, `Serving the local account at ${url}`);
    out.progress(`Any account and user can sign in${options.password ? " with the password" : ""}. Ctrl-C stops.`);
    out.progress(`To send dv's own statements through it: export ${SERVE_PORT_VARIABLE}=${port}`);
    return once(stop, "abort");
  });
  await server.close();
}
