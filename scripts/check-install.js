// Installs the package as a user would, from its tarball and from a git URL, and follows the manual.
// It needs the npm registry. With --node DIR, that folder's Node.js runs what was installed from git.
const { deepEqual, doesNotMatch, match, ok } = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} = require("node:fs");
const { tmpdir } = require("node:os");
const { delimiter, dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { parseArgs } = require("node:util");

const root = join(__dirname, "..");
const scratch = mkdtempSync(join(tmpdir(), "dv-install-"));
const otherNode = parseArgs({ options: { node: { type: "string" } } }).values.node;

// What `npm run` sets would tie the inner npm to this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
);

function run(cwd, [program, ...args], nodeDirectory = dirname(process.execPath)) {
  const PATH = nodeDirectory + delimiter + env.PATH;
  return execFileSync(program, args, {
    cwd,
    env: { ...env, PATH },
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });
}

function tarball() {
  const printed = run(root, ["npm", "pack", "--pack-destination", scratch]);
  return join(scratch, printed.trim().split("\n").at(-1));
}

/** A repository of the working tree, so that changes count before they are committed. */
function gitUrl() {
  const repository = join(scratch, "repository");
  const files = run(root, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0");
  for (const file of files.filter((name) => name && existsSync(join(root, name))))
    cpSync(join(root, file), join(repository, file));
  const git = (...args) => run(repository, ["git", "-c", "user.name=dv", "-c", "user.email=dv@example.com", ...args]);
  git("init");
  git("add", ".");
  git("commit", "--message", "Snapshot");
  return `git+${pathToFileURL(repository)}`;
}

const TYPED_PROGRAM = `
import { DataVault, LoadDag, VaultHub, VaultSource } from "pulumi-data-vault";

export function declare(): LoadDag {
  const vault = new DataVault("shop", { vault: { database: "BY_HAND" } });
  const crm = new VaultSource("crm", { vault, columns: { id: "varchar" } });
  new VaultHub("customer", { keys: ["id"], sources: [{ source: crm, keys: ["id"] }] });
  return new LoadDag("load", { vault });
}

// @ts-expect-error A hub needs its keys.
export const incomplete = () => new VaultHub("customer", {});
`;

function checkLibrary(project, sh) {
  const loaded = sh(`node -p 'require("pulumi-data-vault"); Object.keys(require.cache).join()'`);
  doesNotMatch(loaded, /duckdb|snowflake-sdk/, "Importing the library must load neither DuckDB nor the driver.");

  for (const extension of ["cts", "mts"]) writeFileSync(join(project, `program.${extension}`), TYPED_PROGRAM);
  const flags = ["--strict", "--module", "node16", "--target", "es2022", "--skipLibCheck"];
  run(project, ["node", require.resolve("typescript/bin/tsc"), ...flags, "program.cts", "program.mts"]);
  match(sh(`node -p 'typeof require("./program.cjs").declare'`), /^function/);

  mkdirSync(join(project, "by-hand"));
  const files = {
    "Pulumi.yaml": "name: by-hand\nruntime: {name: nodejs, options: {typescript: false}}\nmain: index.mjs\n",
    "Pulumi.local.yaml": "config:\n  snowflake:authenticator: DV_LOCAL_TARGET\n",
    "index.mjs": 'import { declare } from "../program.mjs";\ndeclare();\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, "by-hand", name), text);
  match(sh('cd by-hand; eval "$(npx dv env)"; pulumi up --yes --skip-preview'), /TASK_LOAD_HUB_CUSTOMER created/);
  match(sh("cd by-hand; npx dv run; npx dv audit"), /Checked 1 table: no fault/);
}

const READ_SCHEMA = `
const { ComponentProvider, getPulumiComponents } = require("@pulumi/pulumi/provider/experimental/provider");
const dirname = require("node:path").resolve("node_modules/pulumi-data-vault/plugin");
const components = getPulumiComponents(require(dirname));
new ComponentProvider({ name: "datavault", dirname, components }).getSchema().then(console.log);
`;

/** The project has no TypeScript, so Pulumi reads the plugin's types with the old one that it brings along. */
function checkPlugin(project, sh) {
  ok(existsSync(join(project, "node_modules/pulumi-data-vault/plugin/PulumiPlugin.yaml")));
  writeFileSync(join(project, "schema.cjs"), READ_SCHEMA);
  const { inputProperties, properties } = JSON.parse(sh("node schema.cjs")).resources["datavault:index:Vault"];
  deepEqual(Object.keys(inputProperties), ["model", "definition", "settings", "variables"]);
  deepEqual(properties.tables.additionalProperties, { type: "string" });
}

function samplesOn(page, language) {
  const blocks = [...readFileSync(join(root, page), "utf8").matchAll(/^```(\w*)\n(.*?)^```/gms)];
  return blocks.filter(([, kind]) => kind === language).map(([, , code]) => code);
}

/** Runs the page's `dv` commands, which must print its last block of text. */
function follow(page, sh) {
  const commands = samplesOn(page, "sh").filter((code) => code.startsWith("npx dv"));
  const printed = sh(commands.join(""));
  ok(printed.includes(samplesOn(page, "text").at(-1)), `${page} shows another result than this:\n${printed}`);
}

function checkReadme(project, sh) {
  mkdirSync(join(project, "readme"));
  writeFileSync(join(project, "readme/vault.yaml"), samplesOn("README.md", "yaml")[0]);
  writeFileSync(join(project, "readme/customers.csv"), samplesOn("README.md", "csv")[0]);
  follow("README.md", (script) => sh(`cd readme\n${script}`));
}

const checkStart = (_project, sh) => follow("docs/start.md", sh);

/** Gives the names of the package's files. */
function check(title, source, checks, nodeDirectory) {
  const project = mkdtempSync(join(scratch, "my project "));
  const sh = (script) => run(project, ["sh", "-ec", script], nodeDirectory);
  writeFileSync(join(project, "package.json"), '{"private": true}');
  run(project, ["npm", "install", "--prefer-offline", source]);
  for (const each of checks) each(project, sh);
  console.log(`The package works from ${title}, on Node.js ${sh("node --version").trim()}.`);
  const files = readdirSync(join(project, "node_modules/pulumi-data-vault"), { recursive: true });
  return files.filter((file) => !file.startsWith("node_modules")).sort();
}

try {
  const fromGit = check("a git URL", gitUrl(), [checkStart, checkLibrary, checkPlugin], otherNode);
  const fromTarball = check("the tarball", tarball(), [checkReadme]);
  deepEqual(fromTarball, fromGit, "The tarball has other files than a fresh build. Is dist/ out of date?");
} catch (error) {
  console.error(error.message, error.stdout ?? "");
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
