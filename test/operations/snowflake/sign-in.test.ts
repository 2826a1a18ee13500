import { generateKeyPairSync } from "node:crypto";
import { chmodSync } from "node:fs";
import { providerSignIn, resolveCredentials } from "../../../operations/snowflake/sign-in";
import { fromWireValue } from "../../../syntax/wire";
import { scratchFolders } from "../../support/dv";

const folder = scratchFolders();
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const KEY = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
const LOCKED_KEY = privateKey
  .export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "open" })
  .toString();
const STACK = { organizationName: "org", accountName: "acc", user: "me" };
const TOML =
  '[default]\naccount = "org-acc"\nuser = "filed"\npassword = "pässword"\n[other]\naccount = "org-two"\nuser = "u"\ntoken = "t"\n';

function home(toml?: string | Buffer): { SNOWFLAKE_HOME: string } {
  const made = folder();
  if (toml !== undefined) chmodSync(made.write("connections.toml", toml), 0o600);
  return { SNOWFLAKE_HOME: made.directory };
}

test("the stack comes before the variables, which fill its gaps", () => {
  const env = { ...home(TOML), SNOWFLAKE_USER: "ignored", SNOWFLAKE_ROLE: "R", SNOWFLAKE_PASSWORD: "stray" };
  expect(resolveCredentials({ ...STACK, privateKey: KEY }, env)).toMatchObject({
    account: "org-acc",
    user: "me",
    role: "R",
    authenticator: "SNOWFLAKE_JWT",
    password: undefined,
  });
});

test("a key comes before a password, however it is given", () => {
  const env = { ...home(), SNOWFLAKE_ACCOUNT: "org-acc", SNOWFLAKE_USER: "me", SNOWFLAKE_PASSWORD: "p" };
  const ways = [
    { SNOWFLAKE_PRIVATE_KEY: KEY.replaceAll("\n", "\\n") },
    { SNOWFLAKE_PRIVATE_KEY: privateKey.export({ type: "pkcs1", format: "pem" }).toString().replaceAll("\n", "\r\n") },
    { SNOWFLAKE_PRIVATE_KEY_PATH: folder().write("key.p8", LOCKED_KEY), SNOWFLAKE_PRIVATE_KEY_PASSPHRASE: "open" },
  ];
  for (const way of ways)
    expect(resolveCredentials({}, { ...env, ...way })).toMatchObject({ privateKey: KEY, password: undefined });
});

test.each([
  ["plain", TOML],
  ["with a byte order mark and CRLF", `\uFEFF${TOML.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\uFEFF${TOML}`, "utf16le")],
])("connections.toml is read %s", (_how, toml) => {
  expect(resolveCredentials({}, home(toml))).toMatchObject({ account: "org-acc", user: "filed", password: "pässword" });
});

test("a named connection becomes the provider's variables", () => {
  expect(
    providerSignIn(resolveCredentials({}, { ...home(TOML), SNOWFLAKE_DEFAULT_CONNECTION_NAME: "other" })).variables,
  ).toEqual({
    SNOWFLAKE_ORGANIZATION_NAME: "org",
    SNOWFLAKE_ACCOUNT_NAME: "two",
    SNOWFLAKE_USER: "u",
    SNOWFLAKE_TOKEN: "t",
    SNOWFLAKE_AUTHENTICATOR: "PROGRAMMATIC_ACCESS_TOKEN",
  });
});

test.each([
  [{ privateKey: KEY, password: "p", token: "t" }, ["privateKey"]],
  [{ privateKey: LOCKED_KEY, privateKeyPassphrase: "open", token: "t" }, ["privateKey", "privateKeyPassphrase"]],
  [{ password: "p", token: "t" }, ["token"]],
  [{ password: "p", token: "t", authenticator: "snowflake" }, ["password"]],
  [{ password: "p", privateKeyPassphrase: "open" }, ["password"]],
])("of several proofs, the provider gets one: %#", (proofs, kept) => {
  const { variables, withheld } = providerSignIn(resolveCredentials({ ...STACK, ...proofs }, home()));
  const names = {
    privateKey: "PRIVATE_KEY",
    privateKeyPassphrase: "PRIVATE_KEY_PASSPHRASE",
    password: "PASSWORD",
    token: "TOKEN",
  };
  expect(Object.entries(names).flatMap(([key, name]) => (variables[`SNOWFLAKE_${name}`] ? key : []))).toEqual(kept);
  expect(Object.keys(names).filter((key) => !withheld.includes(`snowflake:${key}`))).toEqual(kept);
});

test.each([
  [{}, undefined, "No Snowflake account is named"],
  [{ ...STACK, user: "" }, undefined, "No user is named"],
  [{ ...STACK, accountName: "third" }, TOML, "has no key to sign in with"],
  [{ ...STACK, profile: "other" }, TOML, "is for ORG-TWO, not for ORG-ACC"],
  [{ profile: "none" }, TOML, 'no connection "none". It has default, other.'],
  [{}, '[default]\npassword = hunter2"', /is not valid TOML, at line 2\.$/],
  [{}, Buffer.from(TOML, "latin1"), "Save it as UTF-8"],
  [{ ...STACK, privateKey: "hunter2" }, undefined, /cannot be read. It must be PEM text[^2]*$/],
  [{ ...STACK, privateKey: LOCKED_KEY }, undefined, "privateKeyPassphrase is missing or wrong"],
])("settings that cannot work are explained: %#", (stack, toml, message) => {
  expect(() => resolveCredentials(stack, home(toml))).toThrow(message);
});

test("values as only Snowflake sends them lose nothing", () => {
  expect(fromWireValue("1769860800.123456789 1770", { kind: "TIMESTAMP_TZ", precision: 9 }, "UTC")).toBe(
    "2026-01-31T17:30:00.123456789+05:30",
  );
  expect(fromWireValue("-0.000000001", { kind: "TIMESTAMP_NTZ", precision: 9 }, "UTC")).toBe(
    "1969-12-31T23:59:59.999999999",
  );
  expect(fromWireValue('{\n  "a \\" b": [\n    1.10\n  ]\n}', { kind: "OBJECT" }, "UTC")).toBe('{"a \\" b":[1.10]}');
});
