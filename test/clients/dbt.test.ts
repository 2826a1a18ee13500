import { readFileSync } from "node:fs";
import { withStar } from "../compiler/marts/shop";
import { shop } from "../support/deployer";
import { scratchFolders } from "../support/dv";
import { describeWithPython, python, whileServed } from "./python";

const folderWith = scratchFolders();

const PROJECT = {
  "vault.yaml": JSON.stringify(shop(withStar())),
  "dbt_project.yml": "{name: marts, profile: served, flags: {send_anonymous_usage_stats: false}}",
  "profiles.yml": `
served:
  target: local
  outputs:
    local:
      {type: snowflake, protocol: http, host: 127.0.0.1, port: "{{ env_var('SERVE_PORT') | as_number }}", account: local,
       user: tester, password: secret, database: SHOP, schema: MARTS, warehouse: LOCAL_WH, threads: 2, query_tag: dbt,
       insecure_mode: true}`,
  "models/customers.sql":
    "select no, name, p.dv_applied_timestamp as seen from {{ source('shop', 'vc_sat_profile') }} p join {{ source('shop', 'hub_customer') }} using (dv_hashkey_hub_customer)",
  "models/counted.sql": "{{ config(materialized='table') }} select count(*) as n from {{ ref('customers') }}",
  "models/merged.sql": `{{ config(materialized='incremental', unique_key='no') }}
    select * from {{ ref('customers') }}
    {% if is_incremental() %} where seen > (select max(seen) from {{ this }}) {% endif %}`,
  "models/appended.sql": "{{ config(materialized='incremental') }} select n from {{ ref('counted') }}",
  "models/exchanged.sql": `{{ config(materialized='incremental', unique_key='no', incremental_strategy='delete+insert') }}
    select no, name from {{ ref('customers') }}`,
};

const BUILD_AND_CHECK_FRESHNESS = `
from dbt.cli.main import dbtRunner
for command in (["build"], ["source", "freshness"]):
    assert dbtRunner().invoke(["--no-use-colors", *command]).success`;

describeWithPython("dbt with dbt-snowflake", () => {
  test("builds views, tables and incremental models on the exported sources, twice, and their tests pass", async () => {
    const folder = await folderWith(PROJECT).deploy();
    await folder.json("export", "dbt", "--out", folder.path("models/vault.yml"));
    const load = async (rows: string): Promise<void> => {
      await folder.load(`INSERT INTO SHOP.LANDING.CRM (no, name, seen) VALUES ${rows}`);
    };
    await whileServed(folder, async (server) => {
      const dbt = (...command: string[]) =>
        python(folder, ["-c", "from dbt.cli.main import cli; cli()", ...command], server);
      expect(await dbt("debug")).toContain("All checks passed");
      await folder.rows("INSERT INTO SHOP.LANDING.CORE VALUES ('C1', 7, 4.5, '2026-01-01')");
      await load("('C1', 'Ann', '2026-01-01'), ('C2', 'Bo', '2026-01-01')");
      expect(await dbt("run")).toContain("PASS=5");
      await load("('C2', 'Bob', '2026-01-02'), ('C3', 'Cy', '2026-01-02')");
      // One process, since starting dbt takes longer than anything that it does here.
      const built = await python(folder, ["-c", BUILD_AND_CHECK_FRESHNESS], server);
      expect(built).toContain("PASS=28 WARN=0 ERROR=0");
      expect(built.match(/PASS freshness of/g)).toHaveLength(5);
      expect(built).not.toContain("[WARNING]");
    });

    const { sources } = JSON.parse(readFileSync(folder.path("target/manifest.json"), "utf8"));
    expect(sources["source.marts.shop_marts.dim_customer"]).toMatchObject({
      description: "Who buys",
      columns: { name: { description: "As she's {{ called }}" } },
    });

    for (const model of ["customers", "merged", "exchanged"]) {
      const rows = await folder.rows(`SELECT no || ' ' || name FROM SHOP.MARTS.${model} ORDER BY 1`);
      expect(rows.flat()).toEqual(["C1 Ann", "C2 Bob", "C3 Cy"]);
    }
    expect(await folder.rows("SELECT n FROM SHOP.MARTS.counted")).toEqual([[3]]);
    expect(await folder.rows("SELECT n FROM SHOP.MARTS.appended ORDER BY n")).toEqual([[2], [3]]);
  });
});
