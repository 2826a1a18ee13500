// Runs a local stack on the real provider. Its plugin never sees the stack's config, the config that the state holds,
// or the user's environment and home: it is told of `dv serve` on 127.0.0.1, and of nothing else.
import { DEFAULT_WAREHOUSE } from "../account/objects";
import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { Client, credentials, type ServiceDefinition, type UntypedServiceImplementation } from "@grpc/grpc-js";
import { ACCOUNT_VARIABLE, servedSignIn } from "../../syntax/local-stack";
import { quoteName } from "../../syntax/quoting";
import { localSettings } from "./config";
import { opaqueMethod, RESOURCE_PROVIDER } from "./protocol";
import type { Properties } from "./resource";
import { unary } from "./service";

/** The calls that carry no config. The engine is told that any other is not implemented. */
const HANDED_ON = [
  "GetPluginInfo",
  "GetSchema",
  "Cancel",
  "Invoke",
  "Check",
  "Diff",
  "Create",
  "Read",
  "Update",
  "Delete",
];

const CHANNEL = { "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0, "grpc.enable_http_proxy": 0 };

export function relayTo(program: string): [ServiceDefinition, UntypedServiceImplementation] {
  let plugin: Promise<Client> | undefined;
  const handOn = async (name: string, request: Buffer): Promise<Buffer> => {
    const client = await (plugin ??= start(program));
    const { path, requestSerialize, responseDeserialize } = opaqueMethod(name);
    return new Promise((resolve, reject) => {
      client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, response) =>
        response ? resolve(response) : reject(error),
      );
    });
  };
  const { checkConfig, configure } = RESOURCE_PROVIDER;
  return [
    {
      ...Object.fromEntries(HANDED_ON.map((name) => [name, opaqueMethod(name)])),
      checkConfig,
      configure: opaqueMethod("Configure"),
    },
    {
      ...Object.fromEntries(HANDED_ON.map((name) => [name, unary((request: Buffer) => handOn(name, request))])),
      // So the state keeps the local authenticator, at which the real plugin stops if it is ever started directly.
      checkConfig: unary(({ news }: { news: Properties }) => {
        localSettings(news);
        return { inputs: news };
      }),
      configure: unary(async (bytes: Buffer) => {
        const request = configure.requestDeserialize(bytes);
        const args = await servedConfig(request.args as Properties);
        return handOn("Configure", configure.requestSerialize({ ...request, args }));
      }),
    },
  ];
}

async function servedConfig(config: Properties): Promise<Properties> {
  const { role, warehouse, features } = localSettings(config);
  return {
    ...servedSignIn(process.env),
    organizationName: "local",
    accountName: "local",
    authenticator: "SNOWFLAKE",
    ...(role && { role: quoteName(role) }),
    warehouse: quoteName(warehouse ?? DEFAULT_WAREHOUSE),
    previewFeaturesEnabled: JSON.stringify(features),
  };
}

async function start(program: string): Promise<Client> {
  const home = resolve(process.env[ACCOUNT_VARIABLE] ?? "", "plugin-home");
  mkdirSync(home, { recursive: true });
  // Its last argument is the engine's address, for its log.
  const child = spawn(program, process.argv.slice(-1), {
    cwd: home,
    env: {
      HOME: home,
      USERPROFILE: home,
      SystemRoot: process.env.SystemRoot,
      SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
    },
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => child.kill());
  const port = await new Promise<string>((resolve, reject) => {
    createInterface(child.stdout).once("line", resolve);
    child.once("error", (error) => reject(new Error(`${program} cannot be started: ${error.message}`)));
    child.once("close", () => reject(new Error(`${program} ended at once, so it is no Pulumi plugin.`)));
  });
  if (!/^\d+$/.test(port)) throw new Error(`${program} printed no port, so it is no Pulumi plugin.`);
  return new Client(`127.0.0.1:${port}`, credentials.createInsecure(), CHANNEL);
}
