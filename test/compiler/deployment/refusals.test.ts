import { adoptionStatements, ask, assess, inspect } from "../../../compiler/deployment";
import { Deployer, freshDeployer, kappa, planOf, shop, type Edit } from "../../support/deployer";

describe("a loaded vault", () => {
  const derived =
    (sql: string): Edit =>
    (model) => {
      model.sources.crm.derive = { code: { type: "varchar", sql } };
      model.hubs.customer.sources.crm = ["code"];
    };
  const base = derived("LTRIM(no, 'x')");
  let vault: Deployer;
  beforeAll(async () => {
    vault = await Deployer.create();
    await vault.loaded(shop(base, (model) => (model.hubs.account.sources = { crm: ["tier"] }), idleSource("no")));
  });
  afterAll(() => vault.account.close());

  function idleSource(column: string): Edit {
    return (model) => {
      model.sources.web = { columns: { no: "varchar", login: "varchar" } };
      model.hubs.customer.sources.web = [column];
    };
  }
  const refusals = async (edit: Edit) => (await vault.refusals(shop(base, edit))).join("\n");

  it.each<[string, Edit, RegExp]>([
    [
      "the algorithm",
      (m) => (m.vault.hash = { algorithm: "md5" }),
      /hash algorithm cannot change from sha1 to md5.*dv migrate/,
    ],
    ["the recipe", (m) => (m.vault.hash = { recipe: "dvos" }), /hash recipe cannot change from safe to dvos/],
    ["the encoding", (m) => (m.vault.hash = { format: "hex" }), /hash encoding/],
    ["a hashed tenant", (m) => (m.vault.hash = { tenant: true }), /hashed tenant cannot change from none to "default"/],
    ["a collision code", (m) => (m.sources.crm.collisionCodes = { customer: "EU" }), /collision code in source CRM/],
    [
      "an inferred collision code",
      (m) => (m.sources.core.collisionCodes = { account: "EU" }),
      /HUB_ACCOUNT.*collision code/,
    ],
    ["a hub's keys", (m) => (m.hubs.customer.keys = ["id"]), /HUB_CUSTOMER.*the keys cannot change from NO to ID/],
    ["a key's column", (m) => (m.hubs.customer.sources.crm = ["name"]), /HUB_CUSTOMER.*key expression in source CRM/],
    ["a key's expression", derived("LTRIM(no, 'X')"), /HUB_CUSTOMER.*key expression/],
    [
      "a link's key column",
      (m) => (m.links.holds.sources.core.account = ["balance"]),
      /LNK_HOLDS.*key expression of ACCOUNT/,
    ],
    ["the order of roles", (m) => m.links.holds.hubs.reverse(), /LNK_HOLDS.*the roles cannot change.*new name/],
    ["child keys", (m) => (m.links.holds.childKeys = ["seen"]), /LNK_HOLDS.*the child keys/],
    [
      "a parent",
      (m) => Object.assign(m.satellites.profile, { hub: "account", keys: ["tier"] }),
      /SAT_PROFILE.*the parent/,
    ],
    ["a kind", (m) => (m.satellites.profile.kind = "nonHistorized"), /SAT_PROFILE.*the kind/],
    [
      "a narrower type",
      (m) => (m.sources.crm.columns.name = "varchar(10)"),
      /SAT_PROFILE.*NAME from VARCHAR\(20\) to VARCHAR\(10\)/,
    ],
    ["a scale", (m) => (m.sources.core.columns.balance = "number(12,3)"), /SAT_HOLDING.*cannot change column BALANCE/],
    ["a key's type", (m) => (m.sources.core.columns.acct = "date"), /LNK_HOLDS.*from ACCT to ACCT AS DATE/],
    ["a kind of type", (m) => (m.sources.crm.columns.tier = "number"), /LANDING.CRM.*cannot change column TIER/],
    ["the vault's schema", (m) => (m.vault.schemas = { vault: "raw" }), /ALTER SCHEMA VAULT RENAME TO RAW/],
    ["the manifest's schema", (m) => (m.vault.schemas = { utilities: "ops" }), /ALTER SCHEMA UTILITIES RENAME TO OPS/],
    [
      "a name that it never had",
      (m) => Object.assign(m.satellites.profile, { attributes: ["tier"], renamedFrom: { tier: "nme" } }),
      /renamed from NME, which this table never had/,
    ],
  ])("refuses a change to %s", async (_what, edit, message) => {
    expect(await refusals(edit)).toMatch(message);
  });

  it.each<[string, Edit]>([
    ["a tenant that is not hashed", (m) => (m.vault.tenant = "other")],
    ["the spelling of an expression", derived("ltrim( no,'x' ) -- the same")],
    ["the mapping of a source that has brought no row", idleSource("login")],
    ["the mode", kappa],
  ])("accepts a change to %s", async (_what, edit) => {
    expect(await refusals(edit)).toBe("");
  });

  it("refuses another URN in the same stack, and warns of another stack", async () => {
    const plan = planOf(shop(base));
    const live = await ask(vault.sql.connection, inspect(plan));
    const deployment = live.manifest.deployment!;
    const owned = { ...deployment, facts: { ...deployment.facts, owner: "urn:pulumi:prod::p::T::a" } };
    const severities = (options: object) =>
      assess(plan, { ...live, manifest: { ...live.manifest, deployment: owned } }, options)
        .findings.filter(({ object }) => object === "SHOP")
        .map(({ severity }) => severity);
    expect(severities({ owner: "urn:pulumi:prod::p::T::a" })).toEqual([]);
    expect(severities({ owner: "urn:pulumi:prod::p::T::b" })).toEqual(["refusal"]);
    expect(severities({ owner: "urn:pulumi:prod::p::T::b", aliased: true })).toEqual([]);
    expect(severities({ owner: "urn:pulumi:dev::p::T::a" })).toEqual(["warning"]);
  });
});

describe("other refusals", () => {
  const vault = freshDeployer();

  it("refuses a manifest of a newer format", async () => {
    await vault().up(shop());
    await vault().sql("UPDATE SHOP.UTILITIES.DV_MANIFEST SET format = 2 WHERE entry = 'deployment'");
    await expect(vault().up(shop())).rejects.toThrow(/format 2.*Upgrade pulumi-data-vault/);
  });

  it("does not take a query that failed for an empty answer", () => {
    const inquiry = inspect(planOf(shop()));
    inquiry.next();
    expect(() => inquiry.next([[{ name: "SHOP" }], []])).toThrow(/could not be read, so nothing was changed/);
  });

  it("refuses loaded tables that the manifest does not know, until they are adopted", async () => {
    await vault().loaded(shop());
    await vault().sql(
      "DROP TABLE SHOP.UTILITIES.DV_MANIFEST; ALTER TABLE SHOP.VAULT.HUB_CUSTOMER ADD COLUMN theirs DATE",
    );
    await expect(vault().up(shop())).rejects.toThrow(/HUB_CUSTOMER.*dv adopt/);
    const plan = planOf(shop());
    for (const statement of adoptionStatements(plan, await ask(vault().sql.connection, inspect(plan)))) {
      await vault().sql.connection.execute(statement);
    }
    await vault().up(shop());
    expect(await vault().preview(shop())).toEqual([]);
    await expect(vault().up(shop((m) => (m.vault.hash = { recipe: "dvos" })))).rejects.toThrow("hash recipe");
  });

  it("refuses to take the name of somebody else's object", async () => {
    await vault().sql("CREATE DATABASE shop; CREATE SCHEMA staging; CREATE VIEW stg_crm AS SELECT 1 AS one");
    await expect(vault().up(shop())).rejects.toThrow(/STAGING.STG_CRM: A view of this name exists/);
  });

  it("refuses to replace a stream that alone holds a row, until that has loaded", async () => {
    await vault().loaded(shop(kappa));
    await vault().sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C2', 'Bob', NULL, '2026-01-02')");
    expect(await vault().findings(shop())).toEqual([]);
    await vault().sql("DELETE FROM SHOP.LANDING.CRM");
    await expect(vault().up(shop())).rejects.toThrow(/STR_CRM_TO_SAT_PROFILE: .*1 unread row.*dv run/);
    await vault().run();
    await vault().up(shop());
    expect(await vault().sql("SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE ORDER BY 1")).toEqual([["Ann"], ["Bob"]]);
  });

  it("deploys only what is derived from a read-only vault, and leaves its tables alone", async () => {
    const readOnly: Edit = (m) =>
      Object.assign(m.vault, { name: "top", readOnly: true, schemas: { utilities: "top" } });
    const derived: Edit = (m) => {
      m.sources.loud = {
        query: "SELECT no, UPPER(no) AS loud FROM HUB_CUSTOMER WHERE no IS NOT NULL",
        columns: { no: "varchar", loud: "varchar" },
      };
      m.satellites.loud = { hub: "customer", source: "loud", attributes: ["loud"] };
    };
    await expect(vault().up(shop(readOnly))).rejects.toThrow("nothing to deploy");
    await expect(vault().up(shop(readOnly, derived))).rejects.toThrow(/HUB_CUSTOMER.*does not exist/);

    await vault().loaded(shop((m) => Object.assign(m.vault, { ghosts: false, sentinels: false })));
    vault().state.clear(); // The read-only vault is a stack of its own.
    await vault().up(shop(readOnly, derived));
    await vault().sql("EXECUTE TASK SHOP.TOP.TASK_DV_LOAD_ROOT AWAIT");
    expect(await vault().sql("SELECT loud FROM SHOP.VAULT.VC_SAT_LOUD")).toEqual([["C1"]]);
    expect(await vault().sql("SELECT COUNT(*) FROM SHOP.VAULT.HUB_CUSTOMER")).toEqual([["1"]]);
    expect(await vault().preview(shop(readOnly, derived))).toEqual([]);
  });
});
