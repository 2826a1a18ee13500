import { readdirSync, readFileSync } from "node:fs";
import { join, parse } from "node:path";
import { type Folder, scratchFolders } from "../../support/dv";
import { EngineStack } from "../../support/engine";
import { loadWillibald, willibaldFiles, willibaldTest } from "../../support/willibald";
import { deployOwnResources, WITH_TABLES } from "./own-resources";
import { changesOf, describeOnRealPlugin, onRealPlugin, stackOnRealPlugin } from "./real-plugin";

const EXAMPLE = join(__dirname, "../../../stacks/example");
const UP = ["up", "--yes"];
const UNCHANGED = ["preview", "--expect-no-changes"];
const folder = scratchFolders();
// The real provider takes many times as long as the stand-in.
jest.setTimeout(3_600_000);

/** The example in one mode, with a dynamic PIT and a warehouse of its own. */
const example = (mode: string): string =>
  readFileSync(join(EXAMPLE, "vault.yaml"), "utf8")
    .replace(/^ {2}mode: .*/m, `  mode: ${mode}\n  warehouses: {all: {size: x-small}}`)
    .replace(
      /^pits:\n/m,
      "$&  live: {hub: rider, satellites: [rider_profile], targetLag: 1 hour, snapshots: {from: 2026-03-02, to: 2026-03-03, every: [day]}}\n",
    );

async function load(project: Folder, day: string, mode: string): Promise<void> {
  for (const file of readdirSync(join(EXAMPLE, "data", day))) {
    await project.json(
      "land",
      parse(file).name,
      join(EXAMPLE, "data", day, file),
      ...(mode === "kappa" ? [] : ["--replace"]),
    );
  }
  await project.json("run");
}

const PLANS_OF_R1 = `SELECT plan_code FROM HUB_RIDER JOIN SAT_RIDER_PROFILE s USING (dv_hashkey_hub_rider)
  WHERE rider_no = 'R1' ORDER BY s.dv_applied_timestamp`;

/** Personal values in a landing table, in somebody else's table and in a dynamic mart. */
const personal = (more = ""): string => `
vault:
  name: shop
  database: SHOP
  privacy: {clear: [DPO]}
  roles: {readers: {BI: {tables: [SAT_PROFILE, DIM_CUSTOMER], warehouse: BI_WH}, DPO: {}}}
sources:
  crm: {columns: {no: varchar, email: {type: varchar, personal: customer}}}
  erp: {table: ERP.PUBLIC.PEOPLE, columns: {no: varchar, phone: {type: varchar, personal: customer}${more}}}
hubs:
  customer: {keys: [no]}
satellites:
  profile: {hub: customer, source: crm, attributes: [email]}
  phone: {hub: customer, source: erp, attributes: [phone]}
dimensions:
  customer: {hub: customer, type: 2, attributes: {profile: [email]}, targetLag: 1 hour}
`;

describeOnRealPlugin("on the real provider", () => {
  test("personal columns and readers go from first up to destroy", () => {
    const project = folder({ "vault.yaml": personal() });
    const asBi = (query: string): Promise<unknown[][]> => project.rows(`USE ROLE BI; USE WAREHOUSE BI_WH; ${query}`);
    return onRealPlugin(project, async () => {
      await project.json(
        "sql",
        `CREATE DATABASE ERP;
        CREATE TABLE ERP.PUBLIC.PEOPLE (no VARCHAR, phone VARCHAR, fax VARCHAR) CHANGE_TRACKING = TRUE;
        INSERT INTO ERP.PUBLIC.PEOPLE VALUES ('C1', '555', '556')`,
      );
      expect(await changesOf(project, UP)).toContain("create VAULT.SAT_PROFILE");
      expect(await changesOf(project, UNCHANGED)).toEqual([]);
      await project.load("INSERT INTO LANDING.CRM VALUES ('C1', 'ann@example.com')");
      expect(await asBi("SELECT COUNT(*), COUNT(email) FROM VAULT.VC_SAT_PROFILE")).toEqual([[1, 0]]);

      project.write("vault.yaml", personal(", fax: {type: varchar, personal: customer}"));
      await changesOf(project, UP);
      expect(await changesOf(project, UNCHANGED)).toEqual([]);
      await project.json("erase", "customer", "C1", "--ticket", "T1", "--yes");
      expect(await project.rows("SELECT COUNT(*), COUNT(phone) FROM VAULT.VC_SAT_PHONE")).toEqual([[1, 0]]);

      await changesOf(project, ["destroy", "--yes"]);
      for (const kinds of ["TASKS", "STREAMS", "DYNAMIC TABLES"]) {
        expect(await project.rows(`SHOW ${kinds} IN DATABASE SHOP`)).toEqual([]);
      }
    });
  });

  test.each(["standard", "kappa"])("the example goes from first up to destroy in %s mode", (mode) => {
    const project = folder({ "vault.yaml": example(mode) });
    return onRealPlugin(project, async () => {
      expect(await changesOf(project, UP)).toContain("create VAULT.HUB_RIDER");
      const state = readFileSync(project.path(".dv/state/.pulumi/stacks/datavault/local.json"), "utf8");
      expect(state.includes('"showOutputs"')).toBe(true); // The stand-in has no such output.
      expect(await changesOf(project, UNCHANGED)).toEqual([]);
      await load(project, "2026-03-02", mode);

      project.write(
        "vault.yaml",
        example(mode)
          .replace("attributes: [minutes, fare]", "attributes: [minutes, fare, rider_no]")
          .replace(/^satellites:\n/m, "$&  rider_city: {hub: rider, source: riders, attributes: [city]}\n")
          .replace(
            "satellites: [rider_profile], targetLag: 1 hour",
            "satellites: [rider_profile, rider_city], targetLag: 2 hours",
          ),
      );
      expect(await changesOf(project, UP)).toEqual(
        expect.arrayContaining(["create VAULT.SAT_RIDER_CITY", "update VAULT.SAT_TRIP_FARE"]),
      );

      const names = async (kinds: string): Promise<string[]> =>
        (await project.json("sql", `SHOW ${kinds} IN DATABASE SPOKES_LOCAL_HOME`)).map(
          (row: Record<string, string>) => `${row.schema_name}.${row.name}`,
        );
      const [dynamicTable] = await names("DYNAMIC TABLES");
      const tasks = await names("TASKS");
      await project.json(
        "sql",
        `DROP VIEW VC_SAT_RIDER_CITY;
        ALTER DYNAMIC TABLE ${dynamicTable} SET TARGET_LAG = '9 hours';
        ALTER TASK ${tasks.find((name) => name.endsWith("ROOT"))} SUSPEND;
        ALTER TASK ${tasks.find((name) => name.endsWith("SAT_RIDER_PROFILE"))} MODIFY AS SELECT 1`,
      );
      expect(await project.dv(...UNCHANGED)).toMatchObject({
        status: 1,
        stdout: expect.stringContaining("VC_SAT_RIDER_CITY"),
      });
      expect(await changesOf(project, UP)).toEqual(
        expect.arrayContaining(["create VAULT.VC_SAT_RIDER_CITY", expect.stringMatching(/TASK.*SAT_RIDER_PROFILE$/)]),
      );
      expect(await changesOf(project, UNCHANGED)).toEqual([]);
      expect(await project.json("sql", "SHOW DYNAMIC TABLES IN DATABASE SPOKES_LOCAL_HOME")).toMatchObject([
        { target_lag: "2 hours" },
      ]);

      await load(project, "2026-03-03", mode);
      expect(await project.rows(`SELECT COUNT(*) > 0 FROM ${dynamicTable}`)).toEqual([[true]]);
      await changesOf(project, ["destroy", "--yes"]);
      for (const kinds of ["TASKS", "STREAMS", "DYNAMIC TABLES"]) expect(await names(kinds)).toEqual([]);
      expect(await project.rows(`USE WAREHOUSE LOCAL_WH; ${PLANS_OF_R1}`)).toEqual([["PAYG"], ["MONTH"]]);
    });
  });

  for (const [model, mode] of [
    ["core.yaml", "standard"],
    ["full.yaml", "kappa"],
  ] as const) {
    willibaldTest(`Willibald's ${model} matches in ${mode} mode`, () => {
      const project = folder(willibaldFiles(model));
      const flags = ["--var", `MODE=${mode}`];
      return onRealPlugin(project, async () => {
        expect(await changesOf(project, [...UP, ...flags])).toContain("create VAULT.HUB_CUSTOMER");
        await loadWillibald(project, model, mode);
        expect(await changesOf(project, [...UNCHANGED, ...flags])).toEqual([]);
      });
    });
  }

  test("a program's own database, schema, table, role and grants deploy around a vault", async () => {
    const stack = await EngineStack.create({ config: WITH_TABLES });
    await stackOnRealPlugin(stack, deployOwnResources).finally(() => stack.remove());
  });
});
