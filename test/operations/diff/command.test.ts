import { execFileSync } from "node:child_process";
import { readFileSync, renameSync } from "node:fs";
import { delimiter } from "node:path";
import { parse } from "yaml";
import { compile } from "../../../compiler/compile";
import { deploymentStatements } from "../../../compiler/deployment";
import { requireVault } from "../../../compiler/model";
import { readModelFile } from "../../../components/model-file";
import { diffDeployed, formatDiffAsMarkdown, type DiffChange, type ModelDiff } from "../../../operations";
import { modelChanges } from "../../../operations/diff/model-changes";
import { findProgram } from "../../../operations/pulumi/install";
import { Deployer } from "../../support/deployer";
import { inFullRun } from "../../support/depth";
import { dvIn, scratchFolders, type Folder } from "../../support/dv";

const folder = scratchFolders();

const MODEL = `
include: [parts/*.yaml]
vault: {name: shop, database: SHOP}
hubs:
  customer: {keys: [no], sources: {crm: [no]}}
satellites:
  profile: {hub: customer, source: crm, attributes: [name]}
  rank: {hub: customer, source: crm, attributes: [tier]}
dimensions:
  customer: {hub: customer, attributes: {profile: [name]}}
`;
const crm = (more = "") => `
sources:
  crm:
    appliedAt: seen
    columns: {no: varchar, name: {type: varchar, personal: customer}, tier: varchar, seen: date}
    ${more}
`;

function commit(made: Folder): Folder {
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.org", ...args], {
      cwd: made.directory,
    });
  git("-c", "init.defaultBranch=main", "init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--no-gpg-sign", "--message", "A model");
  return made;
}

const repository = (source = crm()) => commit(folder({ "vault.yaml": MODEL, "parts/crm.yaml": source }));
const ofPart = ({ changes }: ModelDiff, part: DiffChange["part"]) => changes.filter((change) => change.part === part);
const said = (diff: ModelDiff, part: DiffChange["part"]) =>
  ofPart(diff, part).map(({ object, reason }) => `${object}: ${reason}`);

test("a filter in an included file shows as that, with all that it reaches and the SQL", async () => {
  const made = repository();
  expect(await made.json("diff", "--base", "main")).toMatchObject({
    changes: [],
    refusals: [],
    touched: { tables: [] },
  });
  made.write("parts/crm.yaml", crm("where: 1=0"));
  const diff: ModelDiff = await made.json("diff", "--base", "main");
  expect(said(diff, "model")).toEqual(["sources.crm.where: New: 1=0"]);
  expect(ofPart(diff, "effect").filter(({ warning }) => warning)).toMatchObject([
    { reason: expect.stringContaining("none at all") },
  ]);
  expect(diff.changes.find(({ object }) => object === "STAGING.STG_CRM")?.diff).toMatch(/^\+.*1=0/m);
  expect(diff.touched).toMatchObject({
    tables: ["VAULT.HUB_CUSTOMER", "VAULT.SAT_PROFILE", "VAULT.SAT_RANK"],
    marts: ["MARTS.DIM_CUSTOMER"],
    personalColumns: expect.arrayContaining(["MARTS.DIM_CUSTOMER.NAME", "VAULT.SAT_PROFILE.NAME"]),
  });
});

test("a new attribute is back-filled, and touches only its own table and what reads that", async () => {
  const made = folder({
    "old.yaml": MODEL,
    "vault.yaml": MODEL.replace("[tier]", "[tier, no]"),
    "parts/crm.yaml": crm(),
  });
  const diff: ModelDiff = await made.json("diff", "--base", made.path("old.yaml"));
  expect(said(diff, "model")).toEqual(["satellites.rank.attributes: Gains no"]);
  expect(said(diff, "effect")).toContainEqual(expect.stringMatching(/^VAULT.SAT_RANK: The next run back-fills NO/));
  expect(diff.touched).toEqual({
    tables: ["VAULT.SAT_RANK"],
    views: ["VAULT.AT_SAT_RANK", "VAULT.VC_SAT_RANK", "VAULT.VH_SAT_RANK"],
    marts: [],
    personalColumns: [],
  });
});

test("a variable in a literal is never shown, and a new value of it still counts", async () => {
  const salted = (sql: string) => crm(`derive: {no: {type: varchar, sql: "${sql}"}}`);
  const config = (salt: string) => `config:\n  datavault:vars: {SALT: ${salt}}\n`;
  const made = folder({ "vault.yaml": MODEL, "parts/crm.yaml": salted("no || '${SALT}'") });
  made.writeAll({ "Pulumi.yaml": "name: shop\nruntime: nodejs\n", "Pulumi.local.yaml": config("first-secret") });
  commit(made).write("Pulumi.local.yaml", config("second-secret"));
  const { status, stdout } = await made.dv("diff", "--base", "main", "--json");
  expect(status).toBe(1);
  expect(stdout).not.toMatch(/first-secret|second-secret/);
  expect(said(JSON.parse(stdout), "model")).toEqual([expect.stringMatching(/^\$\{SALT\}: It has another value/)]);
});

test("nor is one in a check, or one that is escaped in a procedure", async () => {
  const rules = `checks: {known: {sql: "tier <> '\${CODE}'"}}\n    derive: {tier: {type: varchar, sql: "tier || $$ $$ || '\${SALT}'"}}`;
  const made = repository();
  made.write("parts/crm.yaml", crm(rules));
  const { stdout } = await made.dv(
    "diff",
    "--base",
    "main",
    "--sql",
    "--var",
    "CODE=hidden",
    "--var",
    "SALT=hidd''en\\\\salt",
  );
  expect(stdout).toMatch(/\$\{CODE\}[^]*\$\{SALT\}/);
  expect(stdout).not.toContain("hidd");
});

test("new readers of personal values are a warning, and other files touch what they feed", async () => {
  const staged = (location: string) => crm(`stage: {location: "@RAW.FILES.INBOX/${location}/", format: RAW.FILES.CSV}`);
  const scheduled = MODEL.replace("SHOP", "SHOP, schedule: 1 hour");
  const made = commit(folder({ "vault.yaml": scheduled, "parts/crm.yaml": staged("old") }));
  made.write("vault.yaml", scheduled.replace("SHOP", "SHOP, privacy: {clear: [BI]}"));
  const opened: ModelDiff = await made.json("diff", "--base", "main");
  expect(opened.changes).toContainEqual(
    expect.objectContaining({ warning: true, reason: expect.stringMatching(/^BI will read/) }),
  );
  expect(opened.touched.personalColumns).toContain("VAULT.SAT_PROFILE.NAME");
  made.write("parts/crm.yaml", staged("new"));
  expect((await made.json("diff", "--base", "main")).touched.tables).toContain("VAULT.SAT_RANK");
});

inFullRun(
  "against the account, neither an earlier secret shows, nor does a source that its table lacks pass",
  async () => {
    const salted = (more = "") =>
      crm(`table: RAW.CRM.PEOPLE\n    derive: {tier: {type: varchar, sql: "tier || '\${SALT}'"}}`).replace(
        "date}",
        `date${more}}`,
      );
    const made = folder({ "vault.yaml": MODEL, "parts/crm.yaml": salted() });
    const deployer = await Deployer.create();
    const variables = (SALT: string) => ({ variables: { SALT } });
    const plan = (salt: string) => compile(requireVault(readModelFile(made.path("vault.yaml"), variables(salt))));
    await deployer.sql(`CREATE DATABASE RAW; CREATE SCHEMA RAW.CRM;
    CREATE TABLE RAW.CRM.PEOPLE AS SELECT 'C1'::varchar no, 'Ann'::varchar name, 'gold'::varchar tier, '2026-01-01'::date seen`);
    for (const statement of deploymentStatements(plan("first-secret")))
      await deployer.sql.connection.execute(statement);
    await deployer.run();
    made.write("parts/crm.yaml", salted(", absent: date").replace("tier ||", "UPPER(tier) ||"));
    const diff = await diffDeployed(deployer.sql.connection, plan("second-secret"), variables("second-secret"));
    await deployer.account.close();
    expect(diff.refusals).toMatchObject([{ reason: expect.stringContaining("has no column ABSENT") }]);
    expect(JSON.stringify(diff)).toContain("'…'");
    expect(JSON.stringify(diff)).not.toContain("-secret");
  },
);

test("a base that is missing, broken or elsewhere is said to be", async () => {
  const made = repository("sources: {crm: {colums: {}}}");
  made.write("parts/crm.yaml", crm());
  expect(await made.dv("diff")).toMatchObject({ status: 2 });
  expect(await made.failure("diff", "--base", "nope")).toContain("nope is neither");
  expect(await made.failure("diff", "--base", "main")).toMatch(/The model of main has errors[^]*main:parts\/crm.yaml/);

  commit(made);
  renameSync(made.path("vault.yaml"), made.path("shop.yaml"));
  const moved = (base: string) => made.json("diff", "--model", made.path("shop.yaml"), "--base", base);
  expect(said(await moved("main"), "effect")[0]).toContain("main does not have this model");
  expect((await moved("main:vault.yaml")).changes).toEqual([]);
});

test("a model in a folder of its own is not compared with that of the project above", async () => {
  const files = {
    "vault.yaml": "vault: {name: other, database: OTHER}",
    "Pulumi.yaml": "name: other\nruntime: nodejs\n",
  };
  const made = commit(folder({ ...files, "own/vault.yaml": MODEL, "own/parts/crm.yaml": crm() }));
  expect(await dvIn(made.path("own"), "diff", "--base", "main")).toMatchObject({ status: 0, stdout: "No changes.\n" });
});

test("preview --diff goes by what is deployed, and by the rows that are there", async () => {
  const made = await folder({ "vault.yaml": MODEL, "parts/crm.yaml": crm() }).deploy();
  expect(said(await made.json("preview", "--diff"), "model")).toEqual([]);
  made.write("vault.yaml", MODEL.replace("SHOP", "SHOP, hash: {algorithm: md5}"));
  expect(said(await made.json("preview", "--diff"), "model")).toEqual(["vault.hash: New: {algorithm: md5}"]);
  await made.load("INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'Ann', 'gold', '2026-01-01')");
  const { status, stdout } = await made.dv("preview", "--diff");
  expect([status, stdout]).toEqual([1, expect.stringContaining("the hash algorithm cannot change from sha1 to md5")]);
});

test("a key that the comparison has never heard of shows like any other", () => {
  const definition = (model: object) => JSON.stringify({ model, harvests: {} });
  const before = definition({ things: { a: { size: 1, gone: "x", same: null, list: ["p", "q"] } } });
  const after = definition({ things: { a: { size: "1", list: ["q", "r"], constructor: { deep: true } } } });
  expect(modelChanges(before, after).map(({ action, object, reason }) => [action, object, reason])).toEqual([
    ["update", "things.a.list", "Gains r, and loses p"],
    ["create", "things.a.constructor", 'New: {deep: "true"}'],
    ["delete", "things.a.gone", "Removed. It was: x"],
  ]);
});

describe("as Markdown", () => {
  const touched = { tables: [], views: [], marts: [], personalColumns: [] };
  const outsideCode = (markdown: string) => markdown.replace(/^(`{3,})\w*\n[^]*?\n\1$/gm, "");

  test("users' text stands only in code", () => {
    const text = "</details><img src=x> @everyone [a](b)\n```\n# heading\n````";
    const changes = (["model", "effect", "sql"] as const).map((part) => {
      return { part, action: "update", object: "</code><b>T", reason: text, diff: text } as const;
    });
    const markdown = formatDiffAsMarkdown({
      changes,
      refusals: [{ action: "update", object: "T", reason: text }],
      touched,
    });
    expect(markdown).toContain("@everyone");
    expect(outsideCode(markdown)).not.toMatch(/<img|<b>|@everyone|\[a\]|# heading|`/);
    expect(outsideCode(markdown).match(/<\/?(details|code)>/g)).toEqual([
      "<details>",
      "<code>",
      "</code>",
      "</details>",
    ]);
  });

  test("it fits into a comment, with the verdict", () => {
    const change = { part: "sql", action: "create", object: "T", reason: "", diff: "+x\n".repeat(3000) } as const;
    const markdown = formatDiffAsMarkdown({ changes: Array(20).fill(change), refusals: [change], touched });
    expect(markdown.length).toBeLessThan(65_536);
    expect(markdown).toMatch(/would refuse[^]*<\/details>\n\nThe rest does not fit/);
  });
});

describe("the workflow that dv init writes", () => {
  const made = folder();
  const file = made.path(".github/workflows/vault-review.yml");
  beforeAll(() => made.json("init"));

  test("checks and diffs production's stack, and fails on a new hash in its config", async () => {
    const steps: { run?: string }[] = parse(readFileSync(file, "utf8")).jobs.review.steps;
    const [check, scenarios, diff] = steps.flatMap(({ run = "" }) => /^npx \S+ dv ([^|]*)/.exec(run)?.slice(1) ?? []);
    const dv = (command = "") => dvIn(made.directory, ...command.trim().split(" "));
    const config = readFileSync(commit(made).path("stacks/Pulumi.prod.yaml"), "utf8");
    made.write("stacks/Pulumi.prod.yaml", config.replace("    schedule:", "    hash: {algorithm: sha256}\n$&"));
    commit(made);
    expect([(await dv(check)).status, scenarios]).toEqual([0, "test scenarios"]);
    expect(await dv(diff)).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/### Refused[^]*from sha1 to sha256/),
    });
  });

  const actionlint = process.env.DV_ACTIONLINT || findProgram("actionlint", process.env.PATH!.split(delimiter));
  if (!actionlint)
    process.stderr.write("Skipped: linting the workflow. Put actionlint on PATH, or name it in DV_ACTIONLINT.\n");
  (actionlint ? test : test.skip)("passes actionlint", () => {
    expect(execFileSync(actionlint!, [file], { cwd: made.directory, encoding: "utf8" })).toBe("");
  });
});
