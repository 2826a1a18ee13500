// `pulumi-resource-snowflake` of a local stack as a process: the stand-in, or a relay to the real plugin.
import { Server, ServerCredentials, ServerInterceptingCall, type ServerInterceptor } from "@grpc/grpc-js";
import { DEFAULT_WAREHOUSE } from "../account/objects";
import { LocalAccount } from "../local-account";
import { localSettings } from "./config";
import { RESOURCE_PROVIDER } from "./protocol";
import { Provider } from "./provider";
import { relayTo } from "./relay";
import type { Properties } from "./resource";
import { providerService } from "./service";
import type { Connection } from "../../syntax/connection";
import { PLUGIN_VARIABLE } from "../../syntax/local-stack";

const ORPHAN_CHECK_MS = 500;

let account: Promise<LocalAccount> | undefined;

function configure(config: Properties): Provider {
  const { directory, role, warehouse, features } = localSettings(config);
  const connect = async (): Promise<Connection> => {
    // After a refresh the engine starts a second plugin, which may never need the account.
    account ??= LocalAccount.open(directory);
    return (await account).connect({ role, warehouse: warehouse ?? DEFAULT_WAREHOUSE });
  };
  return new Provider(connect, features);
}

async function stop(): Promise<void> {
  try {
    await (await account)?.close();
  } finally {
    process.exit();
  }
}

/** Listens until the engine has gone. The engine starts this process, and reads the port from its standard output. */
export function serve(): void {
  // Ctrl-C is for the engine, which lets running operations finish. An engine that was killed cannot stop us.
  const engine = process.ppid;
  let cancelled = false;
  // Newer engines end a plugin with Cancel and then SIGINT. One that stays is waited for, and fails the command.
  const noteCancel: ServerInterceptor = ({ path }, call) => {
    cancelled ||= path === RESOURCE_PROVIDER.cancel.path;
    return new ServerInterceptingCall(call);
  };
  process.on("SIGINT", () => cancelled && void stop());
  process.on("SIGTERM", stop);
  setInterval(() => process.ppid !== engine && void stop(), ORPHAN_CHECK_MS);

  const server = new Server({
    "grpc.max_receive_message_length": -1,
    "grpc.enable_channelz": 0,
    interceptors: [noteCancel],
  });
  const realPlugin = process.env[PLUGIN_VARIABLE];
  if (realPlugin) server.addService(...relayTo(realPlugin));
  else server.addService(RESOURCE_PROVIDER, providerService(configure));
  server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
  });
}
