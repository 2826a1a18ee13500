import { HOST, serve } from "../../local/server";
import type { Context } from "../context";
import { CliError, UsageError } from "../errors";
import { SERVE_PORT_VARIABLE } from "../snowflake/served";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

export async function run(
  context: Context,
  _args: string[],
  options: { port: string; password?: string },
): Promise<void> {
  const { out } = context;
  if (!/^\d+$/.test(options.port) || Number(options.port) > 65_535)
    throw new UsageError("--port takes a number from 0 to 65535.");
  if ((await context.stack()).target.kind !== "local")
    throw new CliError("dv serve offers a local stack's account, and this stack is on Snowflake.");

  const server = await serve(await context.localAccount(), { ...options, port: Number(options.port) }).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.syscall !== "listen") throw error;
      const reason = error.code === "EADDRINUSE" ? "is in use" : `cannot be opened (${error.code})`;
      throw new CliError(`Port ${options.port} ${reason}. Name another with --port; 0 takes any free one.`);
    },
  );
  const { port } = server;
  const url = `http://${HOST}:${port}`;
  let stop = (): void => undefined;
  const stopped = new Promise<void>((resolve) => (stop = resolve));
  for (const signal of STOP_SIGNALS) process.on(signal, stop);
  out.result({ url, host: HOST, port, protocol: "http" }, `Serving the local account at ${url}`);
  out.progress(`Any account and user can sign in${options.password ? " with the password" : ""}. Ctrl-C stops.`);
  out.progress(`To send dv's own statements through it: export ${SERVE_PORT_VARIABLE}=${port}`);
  await stopped;
  for (const signal of STOP_SIGNALS) process.off(signal, stop);
  await server.close();
}
