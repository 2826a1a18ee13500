// A small `pulumi-language-nodejs`, for builds of the Pulumi CLI that lack it. It can run a program, and no more.
import { spawn } from "node:child_process";
import { type sendUnaryData, Server, ServerCredentials, type ServerUnaryCall } from "@grpc/grpc-js";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPluginsResponse, type RunRequest, RunResponse } from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";

/** With this status the SDK says that it has already told the user what went wrong. */
const ALREADY_REPORTED = 32;

const engine = process.argv.at(-1) ?? "";

function run({ request }: ServerUnaryCall<RunRequest, RunResponse>, respond: sendUnaryData<RunResponse>): void {
  const directory = request.getPwd();
  const flags = {
    monitor: request.getMonitorAddress(),
    engine,
    organization: request.getOrganization(),
    project: request.getProject(),
    stack: request.getStack(),
    pwd: directory,
    parallel: request.getParallel(),
  };
  const args = [
    require.resolve("@pulumi/pulumi/cmd/run", { paths: [directory, __dirname] }),
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    request.getProgram() || ".",
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(request.getInfo()?.getOptions()?.toJavaScript().typescript ?? true),
  };
  spawn(process.execPath, args, { env, stdio: "inherit" }).once("close", (status) => {
    const response = new RunResponse().setBail(status === ALREADY_REPORTED);
    if (status !== 0 && status !== ALREADY_REPORTED) response.setError(`The program exited with status ${status}.`);
    respond(null, response);
  });
}

const answer = (response: unknown) => (_: unknown, respond: sendUnaryData<unknown>) => respond(null, response);

const server = new Server();
server.addService(LanguageRuntimeService, {
  getPluginInfo: answer(new PluginInfo().setVersion("1.0.0")),
  getRequiredPlugins: answer(new GetRequiredPluginsResponse()),
  run,
});
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(port);
});
