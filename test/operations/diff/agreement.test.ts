// dv diff, which has no account, against what up finds in a vault that is really deployed and loaded.
import { join } from "node:path";
import { compile } from "../../../compiler/compile";
import { assess } from "../../../compiler/deployment";
import { asLoaded } from "../../../compiler/deployment/as-loaded";
import { formatFinding } from "../../../compiler/deployment/findings";
import { requireVault } from "../../../compiler/model";
import { readModelFile } from "../../../components/model-file";
import { diffDeployed, erasePeople } from "../../../operations";
import { diffVersions } from "../../../operations/diff/compare";
import {
  Deployer,
  kappa,
  planOf,
  shop,
  SHOP_ROWS,
  withPit,
  withRank,
  withTier,
  type Edit,
} from "../../support/deployer";
import { IS_FULL, inFullRun, sampled } from "../../support/depth";

const start: Edit = (model) => {
  withPit("2026-01-02", {})(model);
  model.sources.crm.columns.name = { type: "varchar(20)", personal: "customer" };
  model.sources.core.orderBy = "acct";
  model.sources.rich = {
    query: "SELECT no, 1 AS score, last_seen_date::date AS since FROM HUB_CUSTOMER WHERE no LIKE 'C%'",
    columns: { no: "varchar", score: "number", since: "date" },
    appliedAt: "since",
  };
  model.satellites.score = { hub: "customer", source: "rich", attributes: ["score"] };
  model.dimensions = { customer: { hub: "customer", attributes: { profile: ["name"] } } };
};

/** By the manual's pages on deploying and on editing a source. */
const REFUSED: Record<string, Edit> = {
  "a hash algorithm": (m) => (m.vault.hash = { algorithm: "sha256" }),
  "a hash recipe": (m) => (m.vault.hash = { recipe: "automatedv" }),
  "a hash format": (m) => (m.vault.hash = { format: "hex" }),
  "a collision code": (m) => (m.sources.crm.collisionCodes = { customer: "CRM" }),
  "another key column": (m) => (m.hubs.customer.sources.crm = ["tier"]),
  "a key's type": (m) => (m.sources.core.columns.acct = "date"),
  "an attribute's scale": (m) => (m.sources.core.columns.balance = "number(9,4)"),
  "a shorter text": (m) => (m.sources.crm.columns.no = "varchar(5)"),
  "another parent": (m) => (m.satellites.holding = { hub: "account", source: "core", attributes: ["balance"] }),
  "another kind": (m) => (m.satellites.holding.kind = "nonHistorized"),
  "no orderBy any more": (m) => delete m.sources.core.orderBy,
  "a derived source's query": (m) => (m.sources.rich.query = m.sources.rich.query.replace("1 AS", "2 AS")),
  "a derived source's filter": (m) => (m.sources.rich.where = "score > 0"),
  "the vault's schema": (m) => (m.vault.schemas = { vault: "RAW" }),
  "the landing schema": (m) => (m.vault.schemas = { landing: "INBOX" }),
  "the utilities schema": (m) => (m.vault.schemas = { utilities: "TOOLS" }),
  "a new table under ddl: fail": (m) => (withRank(m), (m.vault.ddl = "fail")),
  "a rename from nothing": (m) => (withTier(m), (m.satellites.profile.renamedFrom = { tier: "level" })),
};

const ACCEPTED: Record<string, Edit> = {
  nothing: () => undefined,
  "a filter that stops all rows": (m) => (m.sources.crm.where = "1=0"),
  "an attribute": withTier,
  "a satellite": withRank,
  "a satellite less": (m) => delete m.satellites.holding,
  "a wider number": (m) => (m.sources.core.columns.balance = "number(12,2)"),
  "another appliedAt": (m) => ((m.sources.core.columns.changed = "date"), (m.sources.core.appliedAt = "changed")),
  "a derived source's new version": (m) => {
    Object.assign(m.sources.rich, { version: 2, query: m.sources.rich.query.replace("1 AS", "2 AS") });
  },
  "a renamed column": (m) => {
    m.sources.crm.columns.level = { type: "varchar", renamedFrom: "tier" };
    delete m.sources.crm.columns.tier;
  },
  "a renamed source": (m) => {
    m.sources.bank = { ...m.sources.core, renamedFrom: "core" };
    m.links.holds.sources = { bank: m.links.holds.sources.core };
    m.satellites.holding.source = "bank";
    delete m.sources.core;
  },
  "the other mode": (m) => (m.vault.mode = m.vault.mode === "kappa" ? "standard" : "kappa"),
  "a schedule": (m) => (m.vault.schedule = "0 3 * * * UTC"),
  "a pause": (m) => (m.vault.paused = true),
  "a longer PIT": withPit("2026-01-05", {}),
  "a dynamic PIT": withPit(),
  "a column that is no longer personal": (m) => (m.sources.crm.columns.name = "varchar(20)"),
  "a column that becomes personal": (m) => (m.sources.crm.columns.tier = { type: "varchar", personal: "customer" }),
  "a mart less": (m) => delete m.dimensions,
  "the staging schema": (m) => (m.vault.schemas = { staging: "STG" }),
  "ddl: fail alone": (m) => (m.vault.ddl = "fail"),
  "another database, with another hash": (m) => Object.assign(m.vault, { database: "NEW", hash: { algorithm: "md5" } }),
};

const EDITS = [
  ...Object.entries(REFUSED).map(([name, edit]) => ({ name, edit, refused: true })),
  ...Object.entries(ACCEPTED).map(([name, edit]) => ({ name, edit, refused: false })),
];
const version = (model: unknown) => ({ plan: planOf(model), variables: {} });

describe.each(
  sampled<[string, Edit[]]>([
    ["standard", [start]],
    ["kappa", [start, kappa]],
  ]),
)("in %s mode", (_, setUp) => {
  const base = version(shop(...setUp));
  let deployer: Deployer;
  beforeAll(async () => {
    deployer = await Deployer.create();
    await deployer.loaded(shop(...setUp));
    // The same rows on a later day fill the satellites' sightings too.
    await deployer.sql(SHOP_ROWS.replaceAll("2026-01-01", "2026-01-02"));
    await deployer.run();
    await erasePeople(deployer.sql.connection, base.plan, { hub: "customer", keys: [["C9"]], ticket: "T1" });
  });
  afterAll(() => deployer.account.close());

  async function expectAgreement(model: unknown): Promise<boolean> {
    const { refusals, changes } = diffVersions(base, version(model));
    const findings = await deployer.findings(model);
    const real = findings.filter(({ severity }) => severity === "refusal");
    expect(refusals.length > 0).toBe(real.length > 0);
    // Under another name for a schema, up sees no more of the old one, and so has more to say.
    const found = real.map(formatFinding);
    expect(refusals.filter(({ object, reason }) => !found.includes(`${object}: ${reason}`))).toEqual([]);
    const said = changes.map(({ object, reason }) => `${object}: ${reason}`);
    if (real.length === 0) expect(said).toEqual(expect.arrayContaining(findings.map(formatFinding)));
    return real.length > 0;
  }

  test.each(sampled(EDITS, { step: 10 }))("both say the same of $name", async ({ edit, refused }) => {
    expect(await expectAgreement(shop(...setUp, edit))).toBe(refused);
  });

  const independent = EDITS.filter(({ name }) => !/renamed|less|schema|parent|database/.test(name));
  const pairs = independent.map(
    (first, index) => [first, independent[(index * 7 + 11) % independent.length]!] as const,
  );
  test.each(
    IS_FULL
      ? pairs.map(([a, b]) => [a.name, b.name, a.edit, b.edit] as const)
      : [["an attribute", "a satellite", withTier, withRank] as const],
  )("and of %s with %s", (_first, _second, ...edits) =>
    expectAgreement(shop(...setUp, ...edits)).then(() => undefined),
  );

  inFullRun("against the account, an edit shows until it is deployed", async () => {
    const model = shop(...setUp, withTier);
    const against = () => diffDeployed(deployer.sql.connection, planOf(model));
    const { changes, touched } = diffVersions(base, version(model));
    expect(await against()).toEqual({ changes, touched, refusals: [], pending: true });
    await deployer.up(model);
    expect(await against()).toMatchObject({ changes: [], pending: false });
  });
});

test("a source with a check has nothing to deploy the second time", () => {
  const plan = planOf(shop((model) => (model.sources.core.checks = { positive: { sql: "balance >= 0" } })));
  expect(assess(plan, asLoaded(plan)).pending).toBe(false);
});

test("the account that a diff imagines has nothing to deploy, for every kind of table", () => {
  const plan = compile(
    requireVault(readModelFile(join(__dirname, "../../../stacks/example/vault.yaml"), { variables: {} })),
  );
  expect(assess(plan, asLoaded(plan))).toMatchObject({ pending: false, findings: [] });
});
