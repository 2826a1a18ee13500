/** Where the settings to sign in with come from: the stack, then `SNOWFLAKE_*`, then connections.toml. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { OperationError } from "../errors";
import type { SignIn } from "../stack";
import { readConnections, readPrivateKey } from "./secret-files";

export interface Credentials extends Omit<SignIn, "organizationName" | "accountName" | "profile"> {
  readonly account: string;
  /** Where they came from, for messages. */
  readonly origin: string;
}

type Field = keyof SignIn | "account" | "privateKeyPath";
type Settings = Partial<Record<Field, string>>;

/** Each setting's names in connections.toml. With `SNOWFLAKE_` in front and in upper case, they are its variables. */
const NAMES: Readonly<Record<Field, readonly string[]>> = {
  account: ["account"],
  organizationName: ["organization_name"],
  accountName: ["account_name"],
  user: ["user", "username"],
  authenticator: ["authenticator"],
  privateKey: ["private_key", "private_key_raw"],
  privateKeyPath: ["private_key_path", "private_key_file"],
  privateKeyPassphrase: ["private_key_passphrase", "private_key_file_pwd", "private_key_pass"],
  password: ["password"],
  token: ["token"],
  role: ["role"],
  warehouse: ["warehouse"],
  host: ["host"],
  port: ["port"],
  protocol: ["protocol"],
  profile: ["profile", "default_connection_name"],
};

const PROOFS = ["privateKey", "privateKeyPath", "password", "token"] as const;
const TAKES_PASSWORD = /^(SNOWFLAKE|USERNAME_?PASSWORD_?MFA|OKTA|https:.*)$/;

export function resolveCredentials(stack: SignIn, env: NodeJS.ProcessEnv = process.env): Credentials {
  const fromStack = settingsOf((_names, field) => stack[field as keyof SignIn]);
  const fromEnvironment = settingsOf((names) =>
    names.map((name) => env[`SNOWFLAKE_${name.toUpperCase()}`]).find(Boolean),
  );
  const given = layered(fromStack, fromEnvironment);
  const file = join(env.SNOWFLAKE_HOME || join(homedir(), ".snowflake"), "connections.toml");
  const fromFile = accountOf(given) && hasProof(given) && !given.profile ? {} : connectionFor(given, file);
  const settings = layered(given, fromFile);

  const account = accountOf(settings);
  const where = `Set it in the stack's config, as a SNOWFLAKE_* variable, or in ${file}.`;
  if (!account) {
    throw new OperationError(
      `No Snowflake account is named: snowflake:organizationName and snowflake:accountName. ${where}`,
    );
  }
  const authenticator = authenticatorOf(settings);
  if (!settings.user && (authenticator === "SNOWFLAKE" || authenticator === "SNOWFLAKE_JWT")) {
    throw new OperationError(`No user is named for the account ${account}: snowflake:user. ${where}`);
  }
  const privateKey = authenticator === "SNOWFLAKE_JWT" ? readPrivateKey(settings) : undefined;
  if (authenticator === "SNOWFLAKE_JWT" ? !privateKey : authenticator === "SNOWFLAKE" && !settings.password) {
    throw new OperationError(`The user ${settings.user} has no key to sign in with: snowflake:privateKey. ${where}`);
  }
  const sources = { "the stack's config": fromStack, "SNOWFLAKE_* variables": fromEnvironment, [file]: fromFile };
  const origin = Object.entries(sources).flatMap(([name, source]) => (Object.keys(source).length > 0 ? [name] : []));
  const { user, role, warehouse, host, port, protocol } = settings;
  const token = privateKey || TAKES_PASSWORD.test(authenticator) ? undefined : settings.token;
  return {
    account,
    user,
    authenticator,
    privateKey,
    // The stack's config hands the provider the key as it is stored there.
    privateKeyPassphrase: privateKey && settings.privateKeyPassphrase,
    password: privateKey || token ? undefined : settings.password,
    token,
    role,
    warehouse,
    host,
    port,
    protocol,
    origin: origin.join(" and "),
  };
}

function settingsOf(read: (names: readonly string[], field: Field) => unknown): Settings {
  const entries = Object.entries(NAMES).map(([field, names]) => [field, read(names, field as Field)] as const);
  return Object.fromEntries(entries.flatMap(([field, value]) => (value ? [[field, String(value)]] : [])));
}

/** An account and a proof each come whole from one place, so that a stray variable cannot replace half of one. */
function layered(over: Settings, under: Settings): Settings {
  const hidden: readonly string[] = [
    ...(hasProof(over) ? [...PROOFS, "authenticator"] : []),
    ...(over.account ? ["organizationName", "accountName"] : over.accountName ? ["account"] : []),
  ];
  return { ...Object.fromEntries(Object.entries(under).filter(([field]) => !hidden.includes(field))), ...over };
}

function hasProof(settings: Settings): boolean {
  return PROOFS.some((field) => settings[field]);
}

function accountOf({ account, organizationName, accountName }: Settings): string | undefined {
  return organizationName && accountName ? `${organizationName}-${accountName}` : account;
}

function authenticatorOf({ authenticator, privateKey, privateKeyPath, token }: Settings): string {
  if (authenticator) return authenticator.startsWith("https:") ? authenticator : authenticator.toUpperCase();
  return privateKey || privateKeyPath ? "SNOWFLAKE_JWT" : token ? "PROGRAMMATIC_ACCESS_TOKEN" : "SNOWFLAKE";
}

function connectionFor(given: Settings, file: string): Settings {
  const name = given.profile ?? "default";
  const connections = existsSync(file) ? readConnections(file) : {};
  const connection = connections[name];
  if (!connection && given.profile) {
    const known = Object.keys(connections).join(", ");
    throw new OperationError(`${file} has no connection "${name}".${known && ` It has ${known}.`}`);
  }
  const settings = settingsOf((names) => names.map((key) => connection?.[key]).find(Boolean));
  const [wanted, found] = [given, settings].map((each) => accountOf(each)?.toUpperCase());
  if (!wanted || !found || wanted === found) return settings;
  // Another account's secrets are never sent to this one.
  if (given.profile)
    throw new OperationError(`The connection "${name}" in ${file} is for ${found}, not for ${wanted}.`);
  return {};
}

/** What makes Pulumi's provider sign in as dv does, and in no other way. */
export interface ProviderSignIn {
  /** The provider reads neither connections.toml nor a key file. Those without a value must be unset. */
  readonly variables: Readonly<Record<string, string | undefined>>;
  /** Keys of the stack's config that the provider would prefer, refuse beside these, or look up in a file of its own. */
  readonly withheld: readonly string[];
}

export function providerSignIn({ account, ...credentials }: Credentials): ProviderSignIn {
  const [, organizationName, accountName] = /^([^-.]+)-([^.]+)(?:\.privatelink)?$/.exec(account) ?? [];
  if (!organizationName) {
    throw new OperationError(
      `Pulumi's provider needs the account as ORGANIZATION-ACCOUNT, and "${account}" is a locator. Set snowflake:organizationName and snowflake:accountName.`,
    );
  }
  const settings: Settings = { ...credentials, organizationName, accountName };
  const fields = Object.keys(NAMES) as Field[];
  return {
    variables: Object.fromEntries(
      fields.map((field) => [`SNOWFLAKE_${NAMES[field][0]?.toUpperCase()}`, settings[field]]),
    ),
    withheld: [...fields.filter((field) => !settings[field]), "tokenAccessor"].map((field) => `snowflake:${field}`),
  };
}
