import { readFileSync, rmSync } from "node:fs";
import { parse } from "yaml";
import { inFullRun } from "../support/depth";
import { scratchFolders, type Folder } from "../support/dv";

const folder = scratchFolders();
const modelIn = (made: Folder) => parse(readFileSync(made.path("vault.yaml"), "utf8"));

const source = { ts_ms: Date.UTC(2026, 0, 1) };
const EVENTS = [
  { op: "c", before: null, after: { ref: 7, customer_id: 1, "Unit Price": 1.5, op: "x" }, source, ts_ms: 1 },
  { op: "d", before: { ref: 7, customer_id: 0 }, after: null, source, ts_ms: 2 },
];

test("a draft from a schema reads Fivetran's and Debezium's tables as they mean them", async () => {
  const made = folder({ "vault.yaml": "vault: {name: x, database: X}" });
  const messages = EVENTS.map((payload, offset) => {
    const json = [{ offset, key: '{"ref": 7}' }, { payload }].map((each) => `PARSE_JSON($$${JSON.stringify(each)}$$)`);
    return `INSERT INTO orders SELECT ${json}`;
  });
  await made.json(
    "sql",
    `CREATE DATABASE raw; CREATE SCHEMA shop;
     CREATE TABLE customers (id INT PRIMARY KEY, tier TEXT, _fivetran_deleted BOOLEAN, _fivetran_synced TIMESTAMP_TZ);
     CREATE TABLE orders (record_metadata VARIANT, record_content VARIANT); ${messages.join(";")}`,
  );
  rmSync(made.path("vault.yaml"));
  expect(await made.json("init", "--from", "raw.shop")).toMatchObject({ problems: [] });
  expect(modelIn(made)).toMatchObject({
    sources: { customers: { capture: "changes", appliedAt: "_fivetran_synced", deletedWhen: "_fivetran_deleted" } },
    hubs: { order: { keys: ["ref"] } },
    satellites: { customers_details: { attributes: ["tier"] }, customers_status: { kind: "status" } },
  });
  await made.deploy();
  await made.json("run");
  const stored = `SELECT unit_price, op, dv_status, (SELECT COUNT(*) FROM hub_customer WHERE id IN ('0', '1'))
    FROM vc_sat_orders_details, vc_sat_orders_status`;
  expect(await made.rows(stored)).toEqual([[1.5, "x", "D", 1]]);

  const fraction = JSON.stringify({ payload: { op: "c", after: { ref: 8, customer_id: 1.5 }, source } });
  await made.json("sql", `INSERT INTO raw.shop.orders SELECT {'offset': 9}, PARSE_JSON($$${fraction}$$)`);
  expect(await made.dv("run")).toMatchObject({ status: 1, stdout: expect.stringContaining("CHECK:WHOLE_NUMBERS") });
});

inFullRun("a draft from a file of change events loads that file", async () => {
  const ofOneMoment = EVENTS.map((event, lsn) => ({ ...event, source: { ...source, lsn }, ts_ms: 1 }));
  const made = folder({
    "orders.jsonl": ofOneMoment.map((event) => JSON.stringify(event).replaceAll("ref", "id")).join("\n"),
  });
  expect(await made.json("init", "--from", made.path("orders.jsonl"))).toMatchObject({ problems: [] });
  await made.deploy();
  await made.json("land", "orders", made.path("orders.jsonl"));
  await made.json("run");
  const stored = "SELECT op_2, dv_status FROM vc_sat_orders_details, vc_sat_orders_status";
  expect(await made.rows(stored)).toEqual([["x", "D"]]);
});
