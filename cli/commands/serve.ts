import { once } from "node:events";
import { HOST, serve } from "../../local/server";
import type { Context } from "../context";
import { CliError } from "../../operations/errors";
import { STOP_SIGNALS, stoppable } from "../signals";
import { SERVE_PORT_VARIABLE } from "../snowflake/served";

interface Options {
  readonly port: number;
  readonly password?: string;
}

export async function run(context: Context, _args: string[], options: Options): Promise<void> {
  const { out } = context;
  if (!(await context.isLocal()))
    throw new CliError("dv serve offers a local stack's account, and this stack is on Snowflake.");

  const server = await serve(await context.localAccount(), options).catch((error: NodeJS.ErrnoException) => {
    if (error.syscall !== "listen") throw error;
    const reason = error.code === "EADDRINUSE" ? "is in use" : `cannot be opened (${error.code})`;
    throw new CliError(`Port ${options.port} ${reason}. Name another with --port; 0 takes any free one.`);
  });
  const { port } = server;
  const url = `http://${HOST}:${port}`;
  await stoppable(STOP_SIGNALS, (stop) => {
    out.result({ url, host: HOST, port, protocol: "http" }, `Serving the local account at ${url}`);
    out.progress(`Any account and user can sign in${options.password ? " with the password" : ""}. Ctrl-C stops.`);
    out.progress(`To send dv's own statements through it: export ${SERVE_PORT_VARIABLE}=${port}`);
    return once(stop, "abort");
  });
  await server.close();
}
