import type * as Sdk from "snowflake-sdk";

interface RequestConfig {
  url?: string;
  useSnowflakeRetryMiddleware?: boolean;
  snowflakeRetryConfig?: object;
}

interface HttpClient {
  interceptors: { request: { use(change: (config: RequestConfig) => RequestConfig): void } };
}

/** The driver's own limit is 1,000, which keeps a command hanging for hours after the network is gone. */
const RETRIES = { maxRetries: 3, sleepCap: 2 };

let loading: Promise<typeof Sdk> | undefined;

/** The only way to the driver: loading it as it comes would at once probe the metadata services of three clouds. */
export function loadDriver(): Promise<typeof Sdk> {
  return (loading ??= load());
}

async function load(): Promise<typeof Sdk> {
  process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION = "true";
  process.env.SF_TELEMETRY_DISABLE_CONNECTION_SHAPE = "true";
  process.env.SNOWFLAKE_DISABLE_MINICORE = "true";
  const { default: sdk } = await import("snowflake-sdk");
  // Its log is a file in the current directory. OCSP is off by the driver's own default too.
  sdk.configure({ logLevel: "OFF", disableOCSPChecks: true });

  // No option stops the driver from sending a statement again, so this reaches for its HTTP client.
  const client = (await import("snowflake-sdk/dist/lib/http/axios_instance")).default as unknown as HttpClient;
  client.interceptors.request.use((config) => {
    if (config.url?.includes("/query-request")) config.useSnowflakeRetryMiddleware = false;
    config.snowflakeRetryConfig = { ...config.snowflakeRetryConfig, ...RETRIES };
    return config;
  });
  return sdk;
}
