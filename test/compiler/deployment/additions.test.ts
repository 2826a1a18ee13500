// What others put on the vault's objects, and how the account is read.
import { ask, inspect } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import type { Answer, Inquiry } from "../../../compiler/deployment/probes";
import { guardProviderNames } from "../../../compiler/deployment/provider";
import { guardCounts } from "../../../compiler/deployment/sizes";
import { adoptionStep, gateStep } from "../../../compiler/deployment/step-sql";
import { copyView } from "../../local/account/copy-view";
import { records } from "../../../syntax/connection";
import { freshDeployer, kappa, planOf, shop, withPit, withTier, type Edit } from "../../support/deployer";

const vault = freshDeployer();

const ROOT = "SHOP.UTILITIES.TASK_DV_LOAD_ROOT";
const LOADER = "SHOP.UTILITIES.TASK_LOAD_SAT_PROFILE";
const VIEW_NAME = "SHOP.VAULT.VC_SAT_PROFILE";
const PIT = "SHOP.VAULT.PIT_CUSTOMER_DAILY";
const STREAM = "SHOP.STAGING.STR_CRM_TO_SAT_PROFILE";

const POLICIES = `
  USE SCHEMA SHOP.VAULT;
  CREATE MASKING POLICY mask AS (value VARCHAR) RETURNS VARCHAR -> '***';
  CREATE ROW ACCESS POLICY few AS (value BINARY) RETURNS BOOLEAN -> FALSE`;

const grantees = async (object: string): Promise<unknown[]> =>
  (
    await vault().sql(`SHOW GRANTS ON ${object} ->> SELECT "grantee_name" FROM $1 WHERE "privilege" <> 'OWNERSHIP'`)
  ).flat();
const parameter = async (key: string): Promise<unknown> =>
  (await vault().sql.records(`SHOW PARAMETERS LIKE '${key}' IN TASK ${LOADER}`))[0]?.value;

describe("an object that has to be replaced", () => {
  it("is refused while it has a policy or a metric function, by a script and a stack without state too", async () => {
    await vault().up(shop(withPit("2026-01-02")));
    await vault().sql(`${POLICIES};
      ALTER VIEW ${VIEW_NAME} MODIFY COLUMN name SET MASKING POLICY mask;
      ALTER VIEW SHOP.VAULT.VH_SAT_PROFILE ADD DATA METRIC FUNCTION SNOWFLAKE.CORE.NULL_COUNT ON (name);
      ALTER DYNAMIC TABLE ${PIT} ADD ROW ACCESS POLICY few ON (dv_hashkey_hub_customer)`);
    expect(await vault().preview(shop(withPit("2026-01-02")))).toEqual([]);

    const findings = await vault().findings(shop(withTier, withPit("2026-01-03")));
    const refusals = findings.filter(({ severity }) => severity === "refusal");
    expect(Object.fromEntries(refusals.map(({ object, reason }) => [object, reason]))).toEqual({
      "VAULT.VC_SAT_PROFILE": expect.stringContaining("would lose its MASKING POLICY SHOP.VAULT.MASK."),
      "VAULT.VH_SAT_PROFILE": expect.stringContaining("would lose its DATA METRIC FUNCTION NULL_COUNT."),
      "VAULT.PIT_CUSTOMER_DAILY": expect.stringContaining("would lose its ROW ACCESS POLICY SHOP.VAULT.FEW."),
    });

    const model = shop(withPit("2026-01-02"));
    const adopt = async (): Promise<unknown> =>
      vault().sql.connection.execute(adoptionStep(await vault().prepare(model)));
    await expect(vault().script(model)).rejects.toThrow("A view of the vault is secure, or has a policy");
    await vault().sql(`ALTER VIEW ${VIEW_NAME} MODIFY COLUMN name UNSET MASKING POLICY`);
    await expect(adopt()).rejects.toThrow("A view of the vault");
    await vault().sql(
      "ALTER VIEW SHOP.VAULT.VH_SAT_PROFILE DROP DATA METRIC FUNCTION SNOWFLAKE.CORE.NULL_COUNT ON (name)",
    );
    await expect(adopt()).rejects.toThrow("A dynamic table of the vault");
    await vault().sql("CREATE RESOURCE MONITOR cap; ALTER WAREHOUSE SHOP_SHOP_HUBS_WH SET RESOURCE_MONITOR = cap");
    await expect(adopt()).rejects.toThrow("SHOP_SHOP_HUBS_WH has a resource monitor");
    expect(await vault().sql("SELECT state FROM SHOP.UTILITIES.DV_GATE")).toEqual([["open"]]);
  });

  it("gets its grants, comments and parameters back, even after a deployment that stopped halfway", async () => {
    await vault().up(shop(kappa, withPit("2026-01-02")));
    await vault().sql(`
      CREATE ROLE "Bob's role"; CREATE ROLE gone;
      GRANT SELECT ON DYNAMIC TABLE ${PIT} TO ROLE "Bob's role";
      GRANT SELECT ON STREAM ${STREAM} TO ROLE "Bob's role";
      GRANT SELECT ON STREAM ${STREAM} TO ROLE gone;
      GRANT MONITOR ON TASK ${LOADER} TO ROLE "Bob's role";
      COMMENT ON COLUMN ${VIEW_NAME}.name IS 'It''s $$ as given';
      ALTER TASK ${ROOT} SUSPEND;
      ALTER TASK ${LOADER} SET QUERY_TAG = 'mine' DATE_OUTPUT_FORMAT = 'YYYY' LOCK_TIMEOUT = 7;
      ALTER TASK ${LOADER} SET COMMENT = 'Managed by pulumi-data-vault, and by Bob'`);
    const next = shop(kappa, withTier, withPit("2026-01-03", {}));
    await vault().sql.connection.execute(gateStep(await vault().prepare(next)));
    await vault().sql(`DROP VIEW ${VIEW_NAME}; DROP ROLE gone`);

    await vault().up(next);
    for (const object of [`TABLE ${PIT}`, `STREAM ${STREAM}`, `TASK ${LOADER}`]) {
      expect(await grantees(object)).toEqual(["Bob's role"]);
    }
    expect([await parameter("DATE_OUTPUT_FORMAT"), await parameter("LOCK_TIMEOUT")]).toEqual(["YYYY", "7"]);
    expect(await parameter("QUERY_TAG")).toBe("TASK_LOAD_SAT_PROFILE");
    expect(await vault().sql.records(`DESCRIBE VIEW ${VIEW_NAME}`)).toContainEqual(
      expect.objectContaining({ name: "NAME", comment: "It's $$ as given" }),
    );
    expect(await vault().preview(next)).toEqual([]);

    await vault().sql(`REVOKE SELECT ON STREAM ${STREAM} FROM ROLE "Bob's role"`);
    await vault().up(shop(kappa, withPit("2026-01-03", {})));
    expect(await grantees(`STREAM ${STREAM}`)).toEqual([]);
  });
});

describe("objects that get another name", () => {
  const STAGED = "SHOP.STAGING.STG_CRM";
  const moved: Edit = (model) => (model.vault.schemas = { staging: "STAGE" });
  const renamed: Edit = (model) => {
    model.sources = { erp: { ...model.sources.crm, renamedFrom: "crm" }, core: model.sources.core };
    model.hubs.customer.sources = { erp: ["no"] };
    model.satellites.profile.source = "erp";
  };

  it("are refused while they have a protection", async () => {
    await vault().up(shop());
    await vault().sql(`${POLICIES};
      ALTER VIEW ${STAGED} MODIFY COLUMN name SET MASKING POLICY mask; ALTER VIEW ${STAGED} SET SECURE;
      CREATE RESOURCE MONITOR cap; ALTER WAREHOUSE SHOP_SHOP_HUBS_WH SET RESOURCE_MONITOR = cap`);
    for (const edit of [moved, renamed]) {
      expect(await vault().refusals(shop(edit))).toEqual([
        expect.stringMatching(/^STAGING.STG_CRM: .*would lose its MASKING POLICY/),
        expect.stringMatching(/^STAGING.STG_CRM: .*would lose being SECURE/),
      ]);
    }
    expect(await vault().refusals(shop((model) => (model.vault.name = "store")))).toEqual([
      expect.stringMatching(/^SHOP_SHOP_HUBS_WH: .*would lose its resource monitor/),
    ]);
  });

  it("strand no unread row, and keep their grants and comments", async () => {
    await vault().loaded(shop(kappa));
    await vault().sql(`
      CREATE ROLE bi; GRANT SELECT ON VIEW ${STAGED} TO ROLE bi; GRANT SELECT ON STREAM ${STREAM} TO ROLE bi;
      COMMENT ON COLUMN ${STAGED}.name IS 'As given';
      INSERT INTO SHOP.LANDING.CRM VALUES ('C2', 'Bob', 'gold', '2026-01-02'); DELETE FROM SHOP.LANDING.CRM`);
    expect(await vault().refusals(shop(kappa, moved))).toContainEqual(
      expect.stringMatching(/^STAGING.STR_CRM_TO_SAT_PROFILE: .*holds 1 unread row/),
    );

    await vault().run();
    const next = shop(kappa, moved, renamed);
    await vault().up(next);
    expect(await grantees("VIEW SHOP.STAGE.STG_ERP")).toEqual(["BI"]);
    expect(await grantees("STREAM SHOP.STAGE.STR_ERP_TO_SAT_PROFILE")).toEqual(["BI"]);
    expect(await vault().sql.records("DESCRIBE VIEW SHOP.STAGE.STG_ERP")).toContainEqual(
      expect.objectContaining({ name: "NAME", comment: "As given" }),
    );
    expect(await vault().preview(next)).toEqual([]);
  });
});

it.each([
  [LOADER, "USER_TASK_TIMEOUT_MS = 5"],
  [ROOT, "SUSPEND_TASK_AFTER_NUM_FAILURES = 77"],
  [ROOT, "ALLOW_OVERLAPPING_EXECUTION = TRUE"],
])("closes the gate when %s was given %s by hand", async (task, setting) => {
  await vault().up(shop());
  await vault().sql(`ALTER TASK ${ROOT} SUSPEND; ALTER TASK ${task} SET ${setting}; ALTER TASK ${ROOT} RESUME`);
  expect(await vault().preview(shop())).toEqual(
    expect.arrayContaining([expect.stringContaining(`its ${setting.split(" ")[0]} differs`), "gate"]),
  );
});

describe("reading the account", () => {
  /** Follows an inquiry as the provider does, which gives whatever rows it has when a query fails. */
  async function follow<Result>(inquiry: Inquiry<Result>, spoil: (name: string, rows: Answer) => Answer) {
    let step = inquiry.next();
    while (!step.done) {
      const answers: Answer[] = [];
      for (const { name, query } of step.value) {
        answers.push(spoil(name, records(await vault().sql.connection.execute(query))));
      }
      step = inquiry.next(answers);
    }
    return step.value;
  }

  it("takes no part of an answer for the whole, and no failed listing for a missing database", async () => {
    await vault().up(shop());
    const plan = planOf(shop());
    const endFirst = (rows: Answer): Answer =>
      rows.toSorted((a, b) => Number(b.row === "end") - Number(a.row === "end"));
    const cut = follow(inspect(plan), (name, rows) => (name === "manifest" ? endFirst(rows).slice(0, -1) : rows));
    await expect(cut).rejects.toThrow("manifest could not be read");
    const live = await follow(inspect(plan), (name, rows) => (name === "database" ? [] : rows));
    expect(live.manifest.deployment?.revision).toBe(1);
  });

  it("finds the vault's views behind 10,000 others", async () => {
    await vault().up(shop());
    await vault().sql("CREATE VIEW SHOP.VAULT.A AS SELECT 1 AS one");
    await copyView(vault().account, ["SHOP", "VAULT", "A"], 10_000);
    expect(await vault().sql("SHOW VIEWS IN DATABASE SHOP ->> SELECT COUNT(*) FROM $1")).toEqual([["10000"]]);
    expect(await vault().preview(shop())).toEqual([]);
  });

  it("refuses more streams in a schema than one SHOW lists", () => {
    const streams = (length: number) =>
      Array.from({ length }, (_, n) => ({ kind: "stream" as const, schema: "STAGING", name: `S${n}` }));
    expect(guardCounts(streams(10_000), NOTHING_DEPLOYED)).toEqual([]);
    expect(guardCounts(streams(10_001), NOTHING_DEPLOYED)).toMatchObject([{ object: "STAGING", severity: "refusal" }]);
  });
});

it.each([
  ['"a""b"', "a double quote"],
  ['"a|b"', "a | character"],
])("refuses the database %s, except on the local target", async (database, cause) => {
  const plan = planOf(shop((model) => (model.vault.database = database)));
  expect(await ask(vault().sql.connection, guardProviderNames(plan))).toEqual([]);
  const inquiry = guardProviderNames(plan);
  inquiry.next();
  expect(inquiry.next([[{ region: "AWS_EU_CENTRAL_1" }]]).value).toContainEqual(
    expect.objectContaining({ severity: "refusal", reason: expect.stringContaining(cause) }),
  );
});
