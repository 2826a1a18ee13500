import { type handleUnaryCall, status, type UntypedServiceImplementation } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { type JavaScriptValue, Struct } from "google-protobuf/google/protobuf/struct_pb";
import { SqlError } from "../../syntax/connection";
import type { Provider, Update } from "./provider";
import type { Properties } from "./resource";

/** Higher than any release, since the engine warns of a plugin that is older than the program's SDK. */
const VERSION = "2.999.0";

const plain = (struct: Struct | undefined): Properties => struct?.toJavaScript() ?? {};
const struct = (properties: Properties): Struct => Struct.fromJavaScript(properties as Record<string, JavaScriptValue>);

/** As Snowflake's Go driver words it. */
const describe = (error: Error): string =>
  error instanceof SqlError ? `${error.code} (${error.sqlState}): ${error.message}` : error.message;

function unary<Request, Response>(
  handle: (request: Request) => Response | Promise<Response>,
): handleUnaryCall<Request, Response> {
  return ({ request }, respond) => {
    Promise.resolve(request)
      .then(handle)
      .then(
        (response) => respond(null, response),
        (error: Error) => respond({ code: status.UNKNOWN, details: describe(error) }),
      );
  };
}

const updateOf = (request: rpc.DiffRequest | rpc.UpdateRequest): Update => ({
  urn: request.getUrn(),
  olds: plain(request.getOlds()),
  news: plain(request.getNews()),
  ignoreChanges: request.getIgnorechangesList(),
});

/** Pulumi's provider protocol. The SDK's own server hides the stack's config, which decides whether we may serve. */
export function providerService(configure: (config: Properties) => Provider): UntypedServiceImplementation {
  let configured: Provider | undefined;
  const provider = (): Provider => {
    if (!configured) throw new Error("The provider has not been configured.");
    return configured;
  };

  return {
    getPluginInfo: unary(() => new PluginInfo().setVersion(VERSION)),
    cancel: unary(() => new Empty()),

    checkConfig: unary((request: rpc.CheckRequest) => {
      configure(plain(request.getNews()));
      return new rpc.CheckResponse().setInputs(request.getNews());
    }),

    configure: unary((request: rpc.ConfigureRequest) => {
      configured = configure(plain(request.getArgs()));
      return new rpc.ConfigureResponse().setSupportspreview(true);
    }),

    check: unary((request: rpc.CheckRequest) => {
      const { inputs, failures } = provider().check(
        request.getUrn(),
        plain(request.getOlds()),
        plain(request.getNews()),
      );
      return new rpc.CheckResponse()
        .setInputs(struct(inputs))
        .setFailuresList(
          failures.map(({ property, reason }) => new rpc.CheckFailure().setProperty(property).setReason(reason)),
        );
    }),

    diff: unary((request: rpc.DiffRequest) => {
      const { changed, replaces, deleteBeforeReplace } = provider().diff(updateOf(request));
      const { DIFF_SOME, DIFF_NONE } = rpc.DiffResponse.DiffChanges;
      return new rpc.DiffResponse()
        .setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE)
        .setDiffsList(changed)
        .setReplacesList(replaces)
        .setDeletebeforereplace(deleteBeforeReplace);
    }),

    create: unary(async (request: rpc.CreateRequest) => {
      const { id, state } = await provider().create(
        request.getUrn(),
        plain(request.getProperties()),
        request.getPreview(),
      );
      return new rpc.CreateResponse().setId(id).setProperties(struct(state));
    }),

    read: unary(async (request: rpc.ReadRequest) => {
      const live = await provider().read(request.getUrn(), plain(request.getProperties()), plain(request.getInputs()));
      const response = new rpc.ReadResponse();
      return live
        ? response.setId(request.getId()).setProperties(struct(live.state)).setInputs(struct(live.inputs))
        : response;
    }),

    update: unary(async (request: rpc.UpdateRequest) =>
      new rpc.UpdateResponse().setProperties(struct(await provider().update(updateOf(request), request.getPreview()))),
    ),

    delete: unary(async (request: rpc.DeleteRequest) => {
      await provider().delete(request.getUrn(), plain(request.getProperties()));
      return new Empty();
    }),
  };
}
