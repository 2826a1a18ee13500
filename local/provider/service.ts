// Answers the engine's calls. The SDK's own server hides the stack's config, which decides whether we may serve.
import { type handleUnaryCall, type ServiceError, status, type UntypedServiceImplementation } from "@grpc/grpc-js";
import { SqlError } from "../../syntax/connection";
import { DIFF } from "./protocol";
import type { Provider, Update } from "./provider";
import type { Properties } from "./resource";

/** Higher than any release, since the engine warns of a plugin that is older than the program's SDK. */
const VERSION = "2.999.0";

/** Each call has those of these fields that `protocol.ts` lists for it. */
interface Request extends Update {
  readonly id: string;
  readonly args: Properties;
  readonly inputs: Properties;
  readonly properties: Properties;
  readonly preview: boolean;
}

/** As Snowflake's Go driver words it. */
const describe = (error: Error): string =>
  error instanceof SqlError ? `${error.code} (${error.sqlState}): ${error.message}` : error.message;

export function unary<Asked = Request>(
  handle: (request: Asked) => object | Promise<object>,
): handleUnaryCall<Asked, object> {
  return ({ request }, respond) => {
    Promise.resolve(request)
      .then(handle)
      .then(
        (response) => respond(null, response),
        // The real plugin's own error goes on whole: it may hold the state of a resource that was half made.
        (error: Error) =>
          respond("metadata" in error ? (error as ServiceError) : { code: status.UNKNOWN, details: describe(error) }),
      );
  };
}

export function providerService(configure: (config: Properties) => Provider): UntypedServiceImplementation {
  let configured: Provider | undefined;
  const provider = (): Provider => {
    if (!configured) throw new Error("The provider has not been configured.");
    return configured;
  };

  return {
    getPluginInfo: unary(() => ({ version: VERSION })),
    cancel: unary(() => ({})),

    checkConfig: unary(({ news }) => {
      configure(news);
      return { inputs: news };
    }),

    configure: unary(({ args }) => {
      configured = configure(args);
      return { supportsPreview: true };
    }),

    check: unary(({ urn, olds, news }) => provider().check(urn, olds, news)),

    diff: unary((request) => {
      const { changed, replaces, deleteBeforeReplace } = provider().diff(request);
      return { changes: changed.length > 0 ? DIFF.some : DIFF.none, diffs: changed, replaces, deleteBeforeReplace };
    }),

    create: unary(async ({ urn, properties, preview }) => {
      const { id, state } = await provider().create(urn, properties, preview);
      return { id, properties: state };
    }),

    read: unary(async ({ id, urn, properties, inputs }) => {
      const live = await provider().read(urn, properties, inputs);
      return live ? { id, properties: live.state, inputs: live.inputs } : {};
    }),

    update: unary(async (request) => ({ properties: await provider().update(request, request.preview) })),

    delete: unary(async ({ urn, properties }) => {
      await provider().delete(urn, properties);
      return {};
    }),
  };
}
