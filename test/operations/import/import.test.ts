import { existsSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { importDbt, type DbtImportOptions } from "../../../operations";
import { scratchFolders, type Files } from "../../support/dv";
import { AUTOMATE_DV, DATAVAULT4DBT } from "./projects";

const folderWith = scratchFolders();

async function imported(files: Files, options: Partial<DbtImportOptions> = {}) {
  const folder = folderWith(files);
  const result = await importDbt(folder.directory, { file: folder.path("vault.yaml"), ...options });
  const text = readFileSync(result.file, "utf8");
  const reasons = Object.fromEntries(result.skipped.map(({ model, reason }) => [model, reason]));
  return { ...result, folder, text, model: parse(text), reasons };
}

const STAGE = `{{ dbtvault.stage(source_model={'crm': 'customers'}, derived_columns={'SRC': '!CRM', 'LDTS': 'SYSDATE()'},
  hashed_columns={'HK': 'ID', 'HD': {'is_hashdiff': true, 'columns': ['NAME']}}) }}`;
const sat = (payload: string, stage = "stg"): string =>
  `{{ dbtvault.sat(src_pk='HK', src_hashdiff='HD', src_payload=${payload}, src_ldts='LDTS', src_source='SRC', source_model='${stage}') }}`;
const SMALL: Files = {
  "dbt_project.yml": "name: small",
  "models/sources.yml": "sources: [{name: crm, tables: [{name: customers}]}]",
  "models/stg.sql": STAGE,
  "models/hub_customer.sql": "{{ dbtvault.hub('HK', 'ID', 'LDTS', 'SRC', 'stg') }}",
  "models/sat_name.sql": sat("['NAME']"),
};

test("every model of an AutomateDV project is imported, and the model passes dv check", async () => {
  const { model, skipped, notes, folder } = await imported(AUTOMATE_DV, { database: "dwh", schema: "dbt" });
  expect(skipped).toEqual([]);
  expect(await folder.dv("check")).toMatchObject({ status: 0 });
  expect(model.vault).toMatchObject({
    database: "dwh",
    description: expect.stringContaining("0.11.5"),
    paused: true,
    hash: { recipe: "automatedv", algorithm: "md5", separator: "~" },
    naming: { timeTypes: { loadedAt: "date" } },
  });
  expect(model.sources.stg_customers).toMatchObject({
    table: "RAW.CRM.CUSTOMERS",
    recordSource: "CRM",
    derive: { name: { sql: "UPPER(NAME)" } },
  });
  expect(model.links.serves.hubs).toEqual({ shop: "shop", customer: "customer" });
  expect(model.links.sale).toMatchObject({
    hubs: { buyer: "customer", shop: "shop" },
    hashedColumns: { stg_sales__2: ["sale_no"] },
    payload: ["sale_no", "amount"],
  });
  expect(model.satellites.customer).toMatchObject({ hub: "customer", hashedColumns: ["id", "name", "city"] });
  expect(model.satellites.eff_serves).toMatchObject({ kind: "effectivity", link: "serves", drivingKey: ["customer"] });
  expect(model.sources[Object.keys(model.links.sale.sources)[0]!].recordSource).toEqual({ column: "till" });
  expect(notes.map(({ model }) => model)).toEqual(["ref_country"]);
});

test("so is every model of a datavault4dbt project", async () => {
  const { model, skipped, imported: models, folder } = await imported(DATAVAULT4DBT);
  expect(skipped).toEqual([]);
  expect(await folder.dv("check")).toMatchObject({ status: 0 });
  expect(models).toContainEqual({ model: "customer_s1", table: "VH_CUSTOMER_S0" });
  expect(model.satellites.customer_s0.attributes).toEqual(["city", "name"]);
  expect(model.satellites.sale_ns).toMatchObject({ link: "sale_nl", timeTypes: { loadedAt: "added" } });
  expect(model.sources[model.satellites.serves_es.source].extract).toBe("full");
});

test.each([
  ['[">=1.0.0", "<2.0.0"]', "", { version: 1, algorithm: "md5", format: "hex", upperCase: [], trimHashdiffs: false }],
  ["1.9.0", "datavault4dbt.hashkey_input_case_sensitive: true", { version: 1, upperCase: ["keys"] }],
  ["2.0.0", "", { version: 2, upperCase: ["keys", "hashdiffs"] }],
  [
    "2.0.0",
    "datavault4dbt.hash: SHA, datavault4dbt.hash_datatype: BINARY(20)",
    { algorithm: "sha1", format: "binary" },
  ],
])("datavault4dbt %s with {%s} hashes as %j", async (version, vars, hash) => {
  const { model } = await imported({
    ...DATAVAULT4DBT,
    "dbt_project.yml": `{name: shop, vars: {day: "2024-03-01", ${vars}}}`,
    "packages.yml": `packages: [{package: ScalefreeCOM/datavault4dbt, version: ${version}}]`,
  });
  expect(model.vault.hash).toMatchObject(hash);
});

test("types come from the catalog or the account, and all others are marked as guesses", async () => {
  const plain = await imported(SMALL);
  expect(plain.text).toMatch(/id: varchar # GUESS/);
  expect(plain.guesses.map(({ path }) => path)).toContain("sources.stg.columns.name");

  const columns = { ID: { name: "ID", type: "NUMBER", index: 1 }, NAME: { name: "NAME", type: "TEXT", index: 2 } };
  const metadata = { database: "RAW", schema: "Crm", name: "CUSTOMERS" };
  const catalog = JSON.stringify({ sources: { "source.small.crm.customers": { metadata, columns } } });
  const listed = await imported({ ...SMALL, "target/catalog.json": catalog });
  expect(listed.model.sources.stg).toMatchObject({
    table: 'RAW."Crm".CUSTOMERS',
    columns: { id: "number(38,0)", name: "varchar" },
  });
  expect(listed.guesses.filter(({ path }) => path.startsWith("sources"))).toEqual([
    { path: "sources.stg.columns.id", reason: expect.stringContaining("scale") },
  ]);
});

test("a project's own macros, loops and vars are evaluated", async () => {
  const { model } = await imported(
    {
      ...SMALL,
      "macros/lists.sql": `{% macro broken() %}{% nonsense %}{% endmacro %}
        {% macro numbered(stem) %}{{ return(adapter.dispatch('numbered')(stem)) }}{% endmacro %}
        {% macro default__numbered(stem) %}{% set all = [] %}
          {% for n in range(1, 3) %}{% do all.append('{}_{}'.format(stem, n)) %}{% endfor %}{{ return(all) }}{% endmacro %}`,
      "models/sat_name.sql": `-- a comment\n{%- set more = [var('extra')] -%}${sat("small.numbered('LINE') + more")}`,
    },
    { vars: { extra: "NAME" } },
  );
  expect(model.satellites.name).toMatchObject({ attributes: ["line_1", "line_2", "name"], hashedColumns: ["name"] });
});

test("columns that a SELECT adds to a stage are derived, and a stage that does more is read from dbt's view", async () => {
  const around = (rest: string): Files => ({
    ...SMALL,
    "models/stg.sql": `WITH s AS (${STAGE}) SELECT *, 'x\${y}' || name AS tag FROM s ${rest}`,
    "models/sat_name.sql": sat("['TAG']"),
  });
  const added = await imported(around(""));
  expect(added.model.sources.stg).toMatchObject({
    table: "SMALL.CRM.CUSTOMERS",
    derive: { tag: { sql: "'x$${y}' || name" } },
  });
  expect(await added.folder.dv("check")).toMatchObject({ status: 0 });
  const filtered = await imported(around("WHERE id > 0"));
  expect(filtered.model.sources.stg.table).toBe("SMALL.PUBLIC.STG");
  expect(filtered.notes).toEqual([{ model: "stg", note: expect.stringContaining("dbt must go on building") }]);
});

const stageWith = (args: string, hashes = "'HD': {'is_hashdiff': true, 'columns': ['NAME']}", derived = ""): string =>
  `{{ dbtvault.stage(source_model={'crm': 'customers'}, derived_columns={'SRC': '!CRM', 'LDTS': 'SYSDATE()'${derived}},
  hashed_columns={'HK': 'ID', ${hashes}}${args}) }}`;

describe("a model keeps its meaning", () => {
  test("with columns that replace, and build on, each other", async () => {
    const derived = `, 'NAME': 'TRIM(NAME)', 'RAW': 'NAME', 'DAY': 'TO_DATE(AT)', 'NEXT': 'DAY + 1'`;
    const { model } = await imported({
      ...SMALL,
      "models/stg.sql": stageWith(", null_columns={'Required': 'ID'}", undefined, derived),
      "models/sat_name.sql": sat("['NEXT', 'NAME', 'RAW', 'DAY', 'ID_ORIGINAL']"),
    });
    const rules = Object.entries<{ sql: string }>(model.sources.stg.derive).map(([name, { sql }]) => `${name}: ${sql}`);
    const before = (one: string, other: string) => rules.includes(one) && rules.indexOf(one) < rules.indexOf(other);
    expect(before("raw: NAME", "name: TRIM(NAME)")).toBe(true);
    expect(before("id_original: ID", "id: IFNULL(ID, '-1')")).toBe(true);
    expect(before("day: TO_DATE(AT)", "next: DAY + 1")).toBe(true);
  });

  test("with a hashdiff over an expression, which AutomateDV sorts by its text", async () => {
    const stage = stageWith("", "'HD': {'is_hashdiff': true, 'columns': ['UPPER(ZIP)', 'NAME', '!X']}");
    const { model } = await imported({ ...SMALL, "models/stg.sql": stage });
    const { hashedColumns, hashedAs } = model.satellites.name;
    expect(hashedAs).toBe("key");
    expect(hashedColumns.map((name: string) => model.sources.stg.derive[name]?.sql ?? name)).toEqual([
      "'X'",
      "name",
      "UPPER(ZIP)",
    ]);
  });

  test("with an applied time that only dbt can compute", async () => {
    const { model } = await imported({
      ...SMALL,
      "models/stg.sql": stageWith("", undefined, ", 'EFF': other.parse('AT')"),
      "models/sat_name.sql": sat("['NAME'], src_eff='EFF'"),
    });
    expect(model.sources.stg).toMatchObject({ table: "SMALL.PUBLIC.STG", appliedAt: "eff" });
  });

  test("with a filter that only incremental runs have", async () => {
    const filtered = (sql: string) =>
      `{{ config(materialized='incremental') }}${sql}{% if is_incremental() %} WHERE id > 9{% endif %}`;
    const { model, reasons } = await imported({
      ...SMALL,
      "models/stg.sql": filtered(STAGE),
      "models/sat_other.sql": filtered(sat("['NAME']")),
    });
    expect(model.sources.stg.table).toBe("SMALL.PUBLIC.STG");
    expect(reasons).toEqual({ sat_other: expect.stringContaining("SQL of its own") });
  });

  test("with stages that are united, each with its own record source", async () => {
    const { model } = await imported({
      ...SMALL,
      "models/stg_web.sql": STAGE.replace("!CRM", "!WEB"),
      "models/both.sql": "SELECT * FROM {{ ref('stg') }} UNION ALL SELECT * FROM {{ ref('stg_web') }}",
      "models/sat_name.sql": sat("['NAME']", "both"),
    });
    expect(model.sources.both.recordSource).toEqual({ column: "src" });
  });

  test("with vars, which are YAML, and says which values it has fixed or assumed", async () => {
    const { model, notes } = await imported(
      {
        ...SMALL,
        "dbt_project.yml": `{name: small, vars: {concat_string: "{{ env_var('GLUE') }}"}}`,
        "models/stg.sql": stageWith(
          "",
          undefined,
          ", 'BATCH': '!' ~ var('batch'), 'LAND': '!' ~ env_var('LAND', 'NO')",
        ),
        "models/sat_name.sql": sat("['NAME', 'BATCH'] + (['SECRET'] if var('wide') else [])"),
      },
      { vars: { wide: "false", batch: "B7" } },
    );
    expect(model.satellites.name.attributes).toEqual(["name", "batch"]);
    expect(notes.map(({ note }) => note)).toEqual(
      ["var batch is now fixed", "depends on LAND", "work out the var concat_string"].map((part) =>
        expect.stringContaining(part),
      ),
    );
  });

  test("with a stage that a hub reads twice, unless its keys are then hashed in another order", async () => {
    const hub = (name: string, second: string) =>
      `{{ datavault4dbt.hub(hashkey='HK', business_keys=['A', 'B'], source_models=[{'name': 's'}, {'name': 's', 'hk_column': '${name}', 'bk_columns': ${second}}]) }}`;
    const { model, reasons } = await imported({
      "dbt_project.yml": "name: small",
      "models/sources.yml": SMALL["models/sources.yml"]!,
      "models/s.sql": `{{ datavault4dbt.stage(source_model={'crm': 'customers'}, ldts='SYSDATE()', rsrc='!crm', hashed_columns={'HK': ['A', 'B'],
        'HK2': ['C', 'D'], 'HD': {'is_hashdiff': true, 'use_trim': false, 'columns': ['C']}}) }}`,
      "models/hub_twice.sql": hub("HK2", "['C', 'D']"),
      "models/hub_turned.sql": hub("HK2", "['D', 'C']"),
    });
    expect(model.hubs.twice.sources).toEqual({
      s: [
        ["a", "b"],
        ["c", "d"],
      ],
    });
    expect(reasons).toEqual({ hub_turned: expect.stringContaining("different orders") });
    expect(model.vault.hash.trimHashdiffs).toBe(false);
  });
});

test("a link whose key is one of its foreign keys stays keyed by that, and takes no satellite from the hub", async () => {
  const { model, notes, skipped } = await imported({
    ...SMALL,
    "models/stg.sql": STAGE.replace("'HK': 'ID'", "'HK': 'ID', 'SHOP_HK': 'SHOP'"),
    "models/hub_shop.sql": "{{ dbtvault.hub('SHOP_HK', 'SHOP', 'LDTS', 'SRC', 'stg') }}",
    "models/a_link.sql": "{{ dbtvault.link('HK', ['HK', 'SHOP_HK'], 'LDTS', 'SRC', 'stg') }}",
  });
  expect(skipped).toEqual([]);
  expect(model.links.a).toMatchObject({
    hubs: { customer: "customer", shop: "shop" },
    hashedColumns: { stg: ["id"] },
    columnNames: { hashKey: "a_link_hk" },
  });
  expect(model.satellites.name.hub).toBe("customer");
  expect(notes).toEqual([{ model: "a_link", note: expect.stringContaining("can build no table") }]);
});

test("rows and values that dbt stores and the vault will not are named", async () => {
  const edited = (name: string, from: string, to: string) => ({ [name]: String(AUTOMATE_DV[name]).replace(from, to) });
  const { notes, text } = await imported({
    ...AUTOMATE_DV,
    ...edited("models/vault/eff_contract.sql", "{%-", "{{ config(is_auto_end_dating=true) }}{%-"),
    ...edited("models/vault/eff_serves.sql", "src_pk:", "src_extra_columns: SIGN, src_pk:"),
    ...edited("models/vault/xts_customer.sql", "src_pk:", "src_extra_columns: CITY, src_pk:"),
    ...edited("models/vault/ref_country.sql", "stg_countries", "[stg_countries, stg_more]"),
    "models/stage/stg_more.sql": AUTOMATE_DV["models/stage/stg_countries.sql"]!,
  });
  expect(notes.map(({ model, note }) => `${model}: ${note}`).sort()).toEqual([
    expect.stringMatching(/^eff_contract: .*ENDS_ON.*first seen is not stored/),
    expect.stringMatching(/^eff_serves: New rows leave SIGN null/),
    expect.stringMatching(/^ref_country: A code whose values change/),
    expect.stringMatching(/^ref_country: .*only from stg_more are not stored/),
    expect.stringMatching(/^xts_customer: New rows leave CITY null/),
  ]);
  expect(text).toMatch(/GUESS.*only from stg_more/);
});

test("each model that cannot be imported is listed with its reason, and stops no other", async () => {
  const loop = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
  const doubling = (start: string, step: string): string =>
    `{% set n = namespace(v=${start}) %}{% for i in range(99) %}{% set n.v = ${step} %}{% endfor %}{{ n.v }}`;
  const cases = {
    sat_syntax: ["{% if %}", /cannot be evaluated/],
    sat_loop: [loop, /more than 300000 steps/],
    sat_range: ["{{ range(10 ** 12) }}", /range of more than/],
    sat_text: [doubling("'x'", "n.v ~ n.v"), /value of more than/],
    sat_tree: [doubling("[1]", "[n.v, n.v]"), /steps/],
    sat_cycle: ["{% set a = [] %}{% do a.append(a) %}", /steps/],
    sat_recursion: ["{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", /more than 40 deep/],
    sat_escape: ["{{ ''.constructor.constructor('return process')().exit(3) }}", /cannot be evaluated/],
    sat_large: [" ".repeat(3 * 2 ** 20), /larger than 2 MB/],
    sat_query: [sat("run_query('select 1')"), /come from run_query/],
    sat_secret: [sat("[env_var('PATH')]"), /var that has no value/],
    sat_decides: [`{% if other.flag() %}${sat("['NAME']")}{% endif %}`, /only dbt can work out/],
    sat_wrapped: [`SELECT * FROM (${sat("['NAME']")}) WHERE name > ''`, /SQL of its own around sat/],
    sat_unknown: [sat("['NAME']", "nowhere"), /not in the project/],
    sat_all: [sat("{'exclude_columns': true}"), /dbt docs generate/],
    link_own: ["{{ dbtvault.link('HK', ['HK', 'HK2'], 'LDTS', 'SRC', 'stg') }}", /fewer than two hubs/],
    sat_clash: [sat("['SRC']"), /collide/],
    sat_extension: ["{{ extras.sat_v9() }}", /neither package/],
    sat_manual: ["{{ config(materialized='incremental') }} select * from {{ ref('stg') }}", /SQL of its own/],
  } as const;
  const files = Object.entries(cases).map(([name, [text]]) => [`models/${name}.sql`, text]);
  const { reasons, model, text } = await imported({
    ...SMALL,
    ...Object.fromEntries(files),
    "models/report.sql": "{% if %}",
  });
  expect(reasons).toEqual(
    Object.fromEntries(Object.entries(cases).map(([name, [, reason]]) => [name, expect.stringMatching(reason)])),
  );
  expect(Object.keys(model.satellites)).toEqual(["name"]);
  expect(text).not.toContain(process.env.PATH);
});

test("the command prints what it did, overwrites no file, and writes none for a project without a vault", async () => {
  const folder = folderWith(SMALL);
  expect(await folder.json("import", "dbt", folder.directory)).toMatchObject({
    file: folder.path("vault.yaml"),
    imported: expect.arrayContaining([{ model: "hub_customer", table: "HUB_CUSTOMER" }]),
    skipped: [],
  });
  expect(await folder.dv("import", "dbt", folder.directory)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("not overwritten"),
  });

  const other = folderWith({ "inner/dbt_project.yml": "name: marts", "inner/models/a.sql": "select 1" });
  expect((await other.dv("import", "dbt", other.directory)).stderr).toContain("There is one in inner");
  expect((await other.dv("import", "dbt", other.path("inner"))).stderr).toContain("No model in");
  expect(existsSync(other.path("vault.yaml"))).toBe(false);
});
