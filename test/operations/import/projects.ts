// Two small dbt projects that use every kind of table, and three days of their sources.
import type { Files } from "../../support/dv";

export const SOURCE_TABLES = `
  CREATE DATABASE IF NOT EXISTS raw; CREATE SCHEMA raw.crm;
  CREATE TABLE customers (id NUMBER, name VARCHAR(20), city VARCHAR(20), shop VARCHAR(5), changed_on DATE);
  CREATE TABLE phones (id NUMBER, kind VARCHAR(5), phone VARCHAR(10), changed_on DATE);
  CREATE TABLE sales (sale_no NUMBER, id NUMBER, shop VARCHAR(5), amount NUMBER(9,2), sold_at TIMESTAMP_NTZ);
  CREATE TABLE contracts (id NUMBER, shop VARCHAR(5), starts_on DATE, ends_on DATE, changed_on DATE);
  CREATE TABLE countries (code VARCHAR(2), name VARCHAR(20))`;

const delivery = (customers: string, phones: string, sales: string, countries: string, contracts: string): string => `
  USE SCHEMA raw.crm; DELETE FROM customers; DELETE FROM phones; DELETE FROM countries; DELETE FROM contracts;
  INSERT INTO customers VALUES ${customers}; INSERT INTO phones VALUES ${phones};
  INSERT INTO sales VALUES ${sales}; INSERT INTO countries VALUES ${countries};
  INSERT INTO contracts VALUES ${contracts}`;

/** Ann moves away and back, Bo leaves and returns, and Cy comes on the third day. Sales pile up. */
export const DAYS = [
  delivery(
    "(1, 'Ann', 'Oslo', 'N', '2024-03-01'), (2, 'Bo', NULL, 'S', '2024-03-01')",
    "(1, 'home', '11', '2024-03-01'), (1, 'work', '12', '2024-03-01'), (2, 'home', '21', '2024-03-01')",
    "(1, 1, 'N', 9.50, '2024-03-01 10:00')",
    "('NO', 'Norway')",
    "(1, 'N', '2020-01-01', '9999-12-31', '2024-03-01'), (2, 'S', '2019-01-01', '2019-06-30', '2024-03-01')",
  ),
  delivery(
    "(1, 'Ann', 'Bergen', 'S', '2024-03-02')",
    "(1, 'home', '11', '2024-03-02'), (1, 'work', '13', '2024-03-02'), (2, 'home', '21', '2024-03-01')",
    "(2, 1, 'S', 4, '2024-03-02 11:00')",
    "('NO', 'Norway'), ('SE', 'Sweden')",
    "(1, 'N', '2020-01-01', '9999-12-31', '2024-03-01')",
  ),
  delivery(
    "(1, 'Ann', 'Oslo', 'N', '2024-03-03'), (2, 'Bo', NULL, 'S', '2024-03-01'), (3, 'Cy', 'Lund', 'S', '2024-03-03')",
    "(1, 'home', '11', '2024-03-02'), (1, 'work', '13', '2024-03-02'), (1, NULL, '14', '2024-03-02'), (2, 'home', '21', '2024-03-03'), (2, 'work', '22', '2024-03-03')",
    "(3, 3, 'S', 7.25, '2024-03-03 12:00'), (4, 1, 'S', 1, '2024-03-03 13:00')",
    "('NO', 'Norway'), ('SE', 'Sweden'), ('DK', 'Denmark')",
    `(1, 'N', '2020-01-01', '2024-02-28', '2024-03-03'), (2, 'S', '2024-04-01', '9999-12-31', '2024-03-03'),
    (3, 'W', '2021-01-01', '2022-01-01', '2024-03-03'), (3, NULL, '2021-01-01', '9999-12-31', '2024-03-03')`,
  ),
] as const;

const SOURCES = `
sources:
  - {name: crm, database: raw, tables: [{name: customers}, {name: phones}, {name: sales}, {name: countries}, {name: contracts}]}`;

const settings = (vars: string): string => `
name: shop
profile: served
vars: {day: "2024-03-01", ${vars}}
models:
  shop:
    stage: {+materialized: view, +schema: stage}
    vault: {+materialized: incremental}`;

const withYaml = (yaml: string, call: string): string => `{%- set yaml -%}\n${yaml}\n{%- endset -%}\n{{ ${call} }}`;

const stage = (table: string, derived: string, hashed: string): string =>
  withYaml(
    `source_model: {crm: ${table}}
derived_columns: {SOURCE: "!CRM", LOAD_DATE: "TO_DATE('{{ var('day') }}')", ${derived}}
hashed_columns: {${hashed}}`,
    "automate_dv.stage(include_source_columns=true, **fromyaml(yaml))",
  );
const table = (macro: string, yaml: string): string =>
  withYaml(`{src_ldts: LOAD_DATE, src_source: SOURCE, ${yaml}}`, `automate_dv.${macro}(**fromyaml(yaml))`);

export const AUTOMATE_DV: Files = {
  "dbt_project.yml": settings("enable_ghost_records: true, concat_string: '~'"),
  "packages.yml": "packages: [{package: Datavault-UK/automate_dv, version: 0.11.5}]",
  "models/sources.yml": SOURCES,
  "models/stage/stg_customers.sql": stage(
    "customers",
    `NAME: UPPER(NAME), EFFECTIVE_FROM: CHANGED_ON, START_DATE: "DATEADD(DAY, -9, CHANGED_ON)", END_DATE: "TO_DATE('9999-12-31')",
  SATELLITE: "!SAT_CUSTOMER", OTHER_SATELLITE: "!SAT_PLACE", SIGN: "'Shop ' || SHOP"`,
    `CUSTOMER_HK: ID, SHOP_HK: SHOP, SERVES_HK: [SHOP, ID],
  CUSTOMER_HASHDIFF: {is_hashdiff: true, columns: [ID, NAME, CITY]}, PLACE_HASHDIFF: [SHOP, CITY]`,
  ),
  "models/stage/stg_phones.sql": stage(
    "phones",
    "EFFECTIVE_FROM: CHANGED_ON",
    "CUSTOMER_HK: ID, HASHDIFF: {is_hashdiff: true, columns: [ID, KIND, PHONE]}",
  ),
  "models/stage/stg_sales.sql": stage(
    "sales",
    `EFFECTIVE_FROM: SOLD_AT, TILL: "'POS ' || SHOP"`,
    "BUYER_HK: ID, CUSTOMER_HK: ID, SHOP_HK: SHOP, SALE_HK: [SALE_NO]",
  ),
  "models/stage/stg_contracts.sql": stage(
    "contracts",
    `EFFECTIVE_FROM: CHANGED_ON, SIGN: "'Shop ' || SHOP"`,
    "CUSTOMER_HK: ID, SHOP_HK: SHOP, SERVES_HK: [SHOP, ID]",
  ),
  "models/stage/stg_countries.sql": stage("countries", "", ""),
  "models/vault/hub_customer.sql": table(
    "hub",
    "src_pk: CUSTOMER_HK, src_nk: ID, source_model: [stg_customers, stg_sales]",
  ),
  "models/vault/hub_shop.sql": table(
    "hub",
    "src_pk: SHOP_HK, src_nk: SHOP, src_extra_columns: SIGN, source_model: [stg_customers, stg_contracts]",
  ),
  "models/vault/link_serves.sql": table(
    "link",
    "src_pk: SERVES_HK, src_fk: [CUSTOMER_HK, SHOP_HK], source_model: [stg_customers, stg_contracts]",
  ),
  "models/vault/link_sale.sql": table(
    "nh_link",
    "src_pk: SALE_HK, src_fk: [BUYER_HK, SHOP_HK], src_payload: [SALE_NO, AMOUNT], src_eff: EFFECTIVE_FROM, src_source: TILL, source_model: stg_sales",
  ),
  "models/vault/sat_customer.sql": table(
    "sat",
    `src_pk: CUSTOMER_HK, src_hashdiff: {source_column: CUSTOMER_HASHDIFF, alias: HASHDIFF}, src_payload: [NAME, CITY],
  src_eff: EFFECTIVE_FROM, source_model: stg_customers`,
  ),
  "models/vault/sat_place.sql": table(
    "sat",
    "src_pk: CUSTOMER_HK, src_hashdiff: PLACE_HASHDIFF, src_payload: [CITY], source_model: stg_customers",
  ),
  "models/vault/sat_phones.sql": table(
    "ma_sat",
    "src_pk: CUSTOMER_HK, src_cdk: [KIND], src_hashdiff: HASHDIFF, src_payload: [PHONE], src_eff: EFFECTIVE_FROM, source_model: stg_phones",
  ),
  "models/vault/eff_serves.sql": `{{ config(meta={'is_auto_end_dating': true}) }}\n${table(
    "eff_sat",
    `src_pk: SERVES_HK, src_dfk: CUSTOMER_HK, src_sfk: SHOP_HK, src_start_date: START_DATE, src_end_date: END_DATE,
  src_eff: EFFECTIVE_FROM, source_model: stg_customers`,
  )}`,
  "models/vault/eff_contract.sql": table(
    "eff_sat",
    `src_pk: SERVES_HK, src_dfk: CUSTOMER_HK, src_sfk: SHOP_HK, src_start_date: STARTS_ON, src_end_date: ENDS_ON,
  src_eff: EFFECTIVE_FROM, source_model: stg_contracts`,
  ),
  "models/vault/xts_customer.sql": table(
    "xts",
    `src_pk: CUSTOMER_HK, source_model: stg_customers,
  src_satellite: {CUSTOMER: {sat_name: {SATELLITE_NAME: SATELLITE}, hashdiff: {HASHDIFF: CUSTOMER_HASHDIFF}},
    PLACE: {sat_name: {SATELLITE_NAME: OTHER_SATELLITE}, hashdiff: {HASHDIFF: PLACE_HASHDIFF}}}`,
  ),
  "models/vault/ref_country.sql": table(
    "ref_table",
    "src_pk: CODE, src_extra_columns: [NAME], source_model: stg_countries",
  ),
};

const direct = (macro: string, yaml: string): string => withYaml(yaml, `datavault4dbt.${macro}(yaml_metadata=yaml)`);
const staged = (name: string, more: string, ldts = "TO_TIMESTAMP_TZ('{{ var('day') }} 23:00:00 -08:00')"): string =>
  direct("stage", `{source_model: {crm: ${name}}, rsrc: "!crm", ldts: "${ldts}", ${more}}`);

export const DATAVAULT4DBT: Files = {
  "dbt_project.yml": settings(""),
  "packages.yml": "packages: [{package: ScalefreeCOM/datavault4dbt, version: 2.0.0}]",
  "models/sources.yml": SOURCES,
  "models/stage/stg_customers.sql": staged(
    "customers",
    `hashed_columns: {hk_customer: [id], hk_shop: [shop], hk_serves: [id, shop], hd_customer: {is_hashdiff: true, columns: [city, name]}}`,
  ),
  "models/stage/stg_phones.sql": staged(
    "phones",
    `hashed_columns: {hk_customer: [id], hd_phones: {is_hashdiff: true, columns: [phone]}},
  multi_active_config: {multi_active_key: kind, main_hashkey_column: hk_customer}`,
  ),
  "models/stage/stg_sales.sql": staged(
    "sales",
    "hashed_columns: {hk_buyer: [id], hk_shop: [shop], hk_sale: [sale_no], hd_sale: {is_hashdiff: true, columns: [amount]}}",
    "sold_at",
  ),
  "models/stage/stg_countries.sql": staged(
    "countries",
    "hashed_columns: {hd_country: {is_hashdiff: true, columns: [name]}}",
  ),
  "models/vault/customer_h.sql": direct(
    "hub",
    "{hashkey: hk_customer, business_keys: [id], source_models: [{name: stg_customers}, {name: stg_sales, hk_column: hk_buyer}]}",
  ),
  "models/vault/shop_h.sql": direct("hub", "{hashkey: hk_shop, business_keys: shop, source_models: stg_customers}"),
  "models/vault/serves_l.sql": direct(
    "link",
    "{link_hashkey: hk_serves, foreign_hashkeys: [hk_customer, hk_shop], source_models: stg_customers}",
  ),
  "models/vault/sale_nl.sql": direct(
    "nh_link",
    "{link_hashkey: hk_sale, foreign_hashkeys: [hk_buyer, hk_shop], payload: [sale_no], source_models: stg_sales}",
  ),
  "models/vault/sale_ns.sql": direct(
    "nh_sat",
    "{parent_hashkey: hk_sale, src_payload: [amount], source_model: stg_sales}",
  ),
  "models/vault/customer_s0.sql": direct(
    "sat_v0",
    "{parent_hashkey: hk_customer, src_hashdiff: hd_customer, src_payload: [name, city], source_model: stg_customers}",
  ),
  "models/stage/customer_s1.sql": direct(
    "sat_v1",
    "{sat_v0: customer_s0, hashkey: hk_customer, hashdiff: hd_customer}",
  ),
  "models/vault/phones_ms.sql": direct(
    "ma_sat_v0",
    "{parent_hashkey: hk_customer, src_hashdiff: hd_phones, src_ma_key: kind, src_payload: [phone], source_model: stg_phones}",
  ),
  "models/vault/serves_es.sql": direct(
    "eff_sat_v0",
    "{tracked_hashkey: hk_serves, source_model: stg_customers, is_active_alias: is_active, source_is_single_batch: true}",
  ),
  "models/vault/customer_rts.sql": direct(
    "rec_track_sat",
    "{tracked_hashkey: hk_customer, source_models: [{name: stg_customers}, {name: stg_sales, hk_column: hk_buyer}]}",
  ),
  "models/vault/country_rh.sql": direct("ref_hub", "{ref_keys: code, source_models: stg_countries}"),
  "models/vault/country_rs.sql": direct(
    "ref_sat_v0",
    "{parent_ref_keys: code, src_hashdiff: hd_country, src_payload: [name], source_model: stg_countries}",
  ),
};
