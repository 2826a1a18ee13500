// Installs the package as a user would, from its tarball and from a git URL, and follows docs/start.md in each.
// It needs the npm registry. With --node DIR, that folder's Node.js runs the installed package.
const { equal, match } = require("node:assert/strict");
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

const root = join(__dirname, "..");
const scratch = mkdtempSync(join(tmpdir(), "dv-install-"));
const otherNode = process.argv.includes("--node") ? process.argv.at(-1) : undefined;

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
  run(root, ["npm", "pack", "--pack-destination", scratch]);
  return join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith(".tgz")),
  );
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
  equal(/duckdb|snowflake-sdk/.exec(loaded), null, "Importing the library must load neither DuckDB nor the driver.");

  for (const extension of ["cts", "mts"]) writeFileSync(join(project, `program.${extension}`), TYPED_PROGRAM);
  const tsc = require.resolve("typescript/bin/tsc");
  run(project, [
    "node",
    tsc,
    "--strict",
    "--module",
    "node16",
    "--target",
    "es2022",
    "--skipLibCheck",
    "program.cts",
    "program.mts",
  ]);
  match(sh(`node -p 'typeof require("./program.cjs").declare'`), /^function/);

  mkdirSync(join(project, "by-hand"));
  const files = {
    "Pulumi.yaml": "name: by-hand\nruntime: {name: nodejs, options: {typescript: false}}\nmain: index.mjs\n",
    "Pulumi.local.yaml": "config:\n  snowflake:authenticator: DV_LOCAL_TARGET\n",
    "index.mjs": 'import { declare } from "../program.mjs";\ndeclare();\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, "by-hand", name), text);
  match(sh('cd by-hand; eval "$(npx dv env)"; pulumi up --yes --skip-preview'), /TASK_LOAD_HUB_CUSTOMER created/);
}

function followManual(project, sh) {
  const blocks = [...readFileSync(join(root, "docs/start.md"), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms)];
  const last = (language) => blocks.findLast(([, kind]) => kind === language)[2];
  writeFileSync(join(project, "vault.yaml"), last("yaml"));
  writeFileSync(join(project, "customers.csv"), last("csv"));
  const printed = sh(last("sh"));
  equal(printed.includes(last("text")), true, `docs/start.md shows another result than this:\n${printed}`);
}

function check(title, source, nodeDirectory) {
  const project = mkdtempSync(join(scratch, "my project "));
  const sh = (script) => run(project, ["sh", "-ec", script], nodeDirectory);
  writeFileSync(join(project, "package.json"), '{"private": true}');
  run(project, ["npm", "install", "--prefer-offline", source]);
  followManual(project, sh);
  checkLibrary(project, sh);
  sh("mkdir fresh; cd fresh; npx dv init; npx dv check");
  console.log(`From ${title}, on Node.js ${sh("node --version").trim()}: the command and the library work.`);
}

try {
  check("the tarball", tarball());
  check("a git URL", gitUrl(), otherNode);
} catch (error) {
  console.error(error.message, error.stdout ?? "");
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
