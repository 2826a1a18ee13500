// What a plugin is told. Every address here is a server of this test's own.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { quoteForShell } from "../../../cli/pulumi/environment";
import { SHOP } from "../../cli/pulumi/shop";
import { type Folder, scratchFolders } from "../../support/dv";
import { changesOf, describeOnRealPlugin, onRealPlugin, PLUGIN, withVariables } from "./real-plugin";

const folder = scratchFolders();
const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });

let calls = 0;
const elsewhere = createServer((socket) => {
  calls++;
  socket.destroy();
});
let port: number;
beforeAll(async () => {
  await once(elsewhere.listen(0, "127.0.0.1"), "listening");
  ({ port } = elsewhere.address() as AddressInfo);
});
afterAll(() => void elsewhere.close());

function project(stack: string, config: object): Folder {
  const made = folder({
    "vault.yaml": SHOP,
    "Pulumi.yaml": "{name: shop, runtime: nodejs, backend: {url: 'file://.'}}",
    [`Pulumi.${stack}.yaml`]: JSON.stringify({ config }),
  });
  const profile = `[default]\nhost = "localhost"\nport = ${port}\nprotocol = "http"\ntoken = "t"\n`;
  chmodSync(made.write("profiles", profile), 0o600);
  return made;
}

/** Gives the path of a plugin that writes what it was handed to `handed.json`. */
function recorder(made: Folder): string {
  const command = [process.execPath, join(__dirname, "recording-plugin.js"), made.path("handed.json")];
  const program = made.write(
    "bin/pulumi-resource-snowflake",
    `#!/bin/sh\nexec ${command.map(quoteForShell).join(" ")}\n`,
  );
  chmodSync(program, 0o755);
  return program;
}

/** In a process of its own: the engine stops halfway, and the SDK's calls to it could outlive the test. */
async function failedPreview(made: Folder, variables: NodeJS.ProcessEnv, ...flags: string[]): Promise<string> {
  made.env = { ...process.env, ...variables };
  return (await made.spawn(["preview", ...flags])).stderr;
}

const handed = (made: Folder) => JSON.parse(readFileSync(made.path("handed.json"), "utf8"));

/** A local stack whose every setting names the other server. */
function misled(): { made: Folder; variables: NodeJS.ProcessEnv } {
  const url = `http://127.0.0.1:${port}`;
  const accessor = { tokenEndpoint: url, refreshToken: "r", clientId: "c", clientSecret: "s", redirectUri: url };
  const made = project("local", {
    "snowflake:host": "localhost",
    "snowflake:port": port,
    "snowflake:profile": "default",
    "snowflake:tokenAccessor": accessor,
    "snowflake:role": "ACCOUNTADMIN",
  });
  const variables = {
    SNOWFLAKE_HOST: "localhost",
    SNOWFLAKE_PORT: String(port),
    SNOWFLAKE_AUTHENTICATOR: "OKTA",
    SNOWFLAKE_OKTA_URL: url,
    SNOWFLAKE_PROXY_HOST: "127.0.0.1",
    SNOWFLAKE_PROXY_PORT: String(port),
    SNOWFLAKE_CONFIG_PATH: made.path("profiles"),
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
  };
  return { made, variables };
}

/** A Snowflake stack that signs in with a key from a named connection, in a shell that has a password too. */
function withProfile(serverPort: string | number, plugin: string): { made: Folder; variables: NodeJS.ProcessEnv } {
  const made = project("prod", { "snowflake:profile": "work" });
  const connection = {
    account: "org-acc",
    user: "me",
    warehouse: "LOCAL_WH",
    host: "127.0.0.1",
    port: serverPort,
    protocol: "http",
  };
  const lines = Object.entries(connection).map(([key, value]) => `${key} = "${value}"`);
  chmodSync(made.write("connections.toml", ["[work]", ...lines].join("\n")), 0o600);
  const variables = {
    PATH: dirname(plugin) + delimiter + process.env.PATH,
    PULUMI_HOME: made.path("pulumi-home"),
    PULUMI_BACKEND_URL: undefined,
    PULUMI_CONFIG_PASSPHRASE: "",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
    SNOWFLAKE_HOME: made.directory,
    SNOWFLAKE_CONFIG_PATH: made.path("profiles"),
    SNOWFLAKE_PROFILE: "work",
    SNOWFLAKE_PRIVATE_KEY: String(KEY),
    SNOWFLAKE_PASSWORD: "stray",
    SNOWFLAKE_TOKEN: "stray",
  };
  return { made, variables };
}

test("a local stack's plugin hears of dv serve alone", async () => {
  const { made, variables } = misled();
  await made.whileServed(async (served) => {
    const chosen = { ...variables, DV_PROVIDER_PLUGIN: recorder(made), DV_SERVE_PORT: served };
    expect(await failedPreview(made, chosen)).toContain("Noted.");
    const { env, config } = handed(made);
    expect(config).toEqual({
      protocol: "http",
      host: "127.0.0.1",
      port: served,
      organizationName: "local",
      accountName: "local",
      authenticator: "SNOWFLAKE",
      user: "local",
      password: "local",
      role: '"ACCOUNTADMIN"',
      warehouse: '"LOCAL_WH"',
      previewFeaturesEnabled: '["snowflake_dynamic_table_resource"]',
    });
    const fromShell = /^(PWD|SHLVL|_|__CF.*)$/;
    expect(
      Object.keys(env)
        .filter((name) => !fromShell.test(name))
        .sort(),
    ).toEqual(["HOME", "SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "USERPROFILE"]);
    expect(env.HOME).toContain(made.path(".dv"));
  });
});

test.each([
  [{ DV_PROVIDER_PLUGIN: __dirname }, "is no program"],
  [{ DV_PROVIDER_PLUGIN: process.execPath }, "needs a server"],
])("a plugin that cannot be run is refused at once: %#", async (variables, reason) => {
  const outcome = await withVariables(variables, () => folder({ "vault.yaml": SHOP }).dv("preview"));
  expect(outcome).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
});

test("a Snowflake stack's plugin gets one proof, and no profile", async () => {
  const notes = folder();
  const { made, variables } = withProfile(port, recorder(notes));
  expect(await failedPreview(made, variables, "--stack", "prod")).toContain("Noted.");
  const { env, config } = handed(notes);
  expect(Object.keys(config).filter((key) => key !== "version")).toEqual(["previewFeaturesEnabled"]);
  expect(env).toMatchObject({
    SNOWFLAKE_HOST: "127.0.0.1",
    SNOWFLAKE_USER: "me",
    SNOWFLAKE_PRIVATE_KEY: KEY,
    SNOWFLAKE_AUTHENTICATOR: "SNOWFLAKE_JWT",
  });
  expect([env.SNOWFLAKE_PASSWORD, env.SNOWFLAKE_TOKEN, env.SNOWFLAKE_PROFILE]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(existsSync(env.SNOWFLAKE_CONFIG_PATH)).toBe(false);
});

describeOnRealPlugin("signing in with the real provider", () => {
  test("a local stack reaches dv serve, whatever else is set", async () => {
    const { made, variables } = misled();
    const up = async () => expect(await changesOf(made, ["up", "--yes"])).toContain("create VAULT.HUB_CUSTOMER");
    await onRealPlugin(made, () => withVariables(variables, up));
    expect(calls).toBe(0);
  });

  test("a Snowflake stack signs in by its profile and key, beside a password in the shell", async () => {
    const account = folder({ "vault.yaml": SHOP });
    await account.whileServed(async (served) => {
      const { made, variables } = withProfile(served, PLUGIN!);
      await withVariables(variables, () => changesOf(made, ["up", "--yes", "--stack", "prod"]));
    });
    expect(await account.rows("SELECT COUNT(*) FROM HUB_CUSTOMER WHERE id = 'C1'")).toEqual([[0]]);
    expect(calls).toBe(0);
  });
});
