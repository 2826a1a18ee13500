import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolders, type Folder } from "../support/dv";

const folder = scratchFolders();

const MODEL = `
vault:
  name: shop
  database: DWH
  schemas: {vault: RAW_VAULT}
  hash: {recipe: automatedv}
  naming:
    tables: {link: "LINK_{name}"}
    columns: {hubKey: "{name}_HK", linkKey: "{name}_HK", hashdiff: HASHDIFF,
              appliedAt: EFFECTIVE_FROM, loadedAt: LOAD_DATETIME, recordSource: RECORD_SOURCE}
    omit: [tenant, task, ticket, user, collisionCode, lastSeen]
sources:
  orders:
    appliedAt: changed_on
    columns: {order_id: number, customer_no: varchar(10), status: varchar(10), total: "number(9,2)", changed_on: date}
hubs:
  customer: {keys: [customer_no], sources: {orders: [customer_no]}, omit: &keys [tenant, task, ticket, user, collisionCode, lastSeen, appliedAt]}
  order: {keys: [order_id], sources: {orders: [order_id]}, omit: *keys}
links:
  customer_order: {hubs: [customer, order], sources: {orders: {customer: [customer_no], order: [order_id]}}, omit: *keys}
satellites:
  order: {hub: order, source: orders, attributes: [total, status]}
pits:
  order: {hub: order, satellites: [order], snapshots: {from: 2026-01-01, to: 2026-01-02, every: [day]}}
`;

const ORDERS = [
  ["1", "c-1", "open", "10.50", "2026-01-01"],
  ["1", "c-1", "paid", "10.50", "2026-01-02"],
  ["2", "C-2", null, "7.00", "2026-01-02"],
] as const;

/** AutomateDV's hash, from its description: trimmed, in upper case, with ^^ for null, and joined by ||. */
function md5(...values: readonly (string | null)[]): string {
  const text = values.map((value) => value?.trim().toUpperCase() || "^^").join("||");
  return `X'${createHash("md5").update(text).digest("hex")}'`;
}

function insert(table: string, row: (order: (typeof ORDERS)[number]) => string): string {
  const rows = new Set(ORDERS.map((order) => `(${row(order)}, '2026-01-03 02:00', 'SHOP')`));
  return `INSERT INTO ${table} VALUES ${[...rows].join(", ")}`;
}

const AUDIT = "load_datetime TIMESTAMP_NTZ(6), record_source VARCHAR(4)";
const OLD_VAULT = `
  CREATE DATABASE dwh; CREATE SCHEMA raw_vault;
  CREATE TABLE hub_customer (customer_hk BINARY(16), customer_no VARCHAR(10), ${AUDIT});
  CREATE TABLE hub_order (order_hk BINARY(16), order_id NUMBER, ${AUDIT});
  CREATE TABLE link_customer_order (customer_order_hk BINARY(16), customer_hk BINARY(16), order_hk BINARY(16), ${AUDIT});
  CREATE TABLE sat_order (order_hk BINARY(16), hashdiff BINARY(16), status VARCHAR(10), total NUMBER(9,2), effective_from DATE, ${AUDIT});
  ${insert("hub_customer", ([, customer]) => `${md5(customer)}, '${customer}'`)};
  ${insert("hub_order", ([id]) => `${md5(id)}, ${id}`)};
  ${insert("link_customer_order", ([id, customer]) => `${md5(customer, id)}, ${md5(customer)}, ${md5(id)}`)};
  ${insert("sat_order", ([id, , status, total, day]) => `${md5(id)}, ${md5(status, total)}, ${status && `'${status}'`}, ${total}, '${day}'`)}`;

async function oldVault(model = MODEL, change = ""): Promise<Folder> {
  const made = folder({ "vault.yaml": model });
  await made.json("sql", `${OLD_VAULT}; ${change}`);
  return made;
}

const csv = (rows: readonly (readonly (string | null)[])[]) =>
  ["order_id,customer_no,status,total,changed_on", ...rows].join("\n");

test("a vault in AutomateDV's layout is adopted, and loading its source again adds no row", async () => {
  const made = await oldVault();
  expect((await made.spawn(["up", "--yes"])).stderr).toContain("Run dv adopt");
  expect(await made.json("adopt")).toMatchObject({
    adopted: true,
    tables: [2, 2, 2, 3].map((sampled) => ({ status: "agrees", sampled })),
  });
  expect(await made.spawn(["up", "--yes"])).toMatchObject({ status: 0 });
  const load = async (rows: Parameters<typeof csv>[0]) => {
    await made.json("land", "orders", made.write("orders.csv", csv(rows)));
    const { status, tasks } = await made.json("run");
    const raw = tasks.filter((task: { source: string | null }) => task.source !== null);
    return [status, raw.reduce((sum: number, task: { inserted: number | null }) => sum + Number(task.inserted), 0)];
  };
  expect(await load(ORDERS)).toEqual(["succeeded", 0]);
  expect(
    await load([
      ["2", "C-2", "paid", "7.00", "2026-01-05"],
      ["3", "c-1", "open", "1.00", "2026-01-05"],
    ]),
  ).toEqual(["succeeded", 4]);
  expect(
    await made.rows("SELECT order_id, status FROM hub_order JOIN vc_sat_order USING (order_hk) ORDER BY 1"),
  ).toEqual([
    [1, "paid"],
    [2, "paid"],
    [3, "open"],
  ]);
  expect(await made.dv("audit")).toMatchObject({ status: 0 });
  expect(await made.rows("SELECT status FROM vp_pit_order_daily WHERE order_id = 1 ORDER BY snapshot_date")).toEqual([
    ["open"],
    ["paid"],
  ]);
  expect(await made.spawn(["preview", "--expect-no-changes"])).toMatchObject({ status: 0 });
  expect(await made.json("adopt")).toMatchObject({ adopted: false, tables: Array(4).fill({ status: "managed" }) });
});

test.each([
  [
    "a wrong hashdiff",
    MODEL,
    "UPDATE sat_order SET total = 8 WHERE status IS NULL",
    "SAT_ORDER",
    "hashdiff does not match",
  ],
  [
    "another recipe",
    MODEL.replace("automatedv", "datavault4dbt"),
    "",
    "HUB_ORDER",
    "do come out with vault.hash: {recipe: automatedv, algorithm: md5",
  ],
  ["another algorithm", MODEL.replace("automatedv", "automatedv, algorithm: sha1"), "", "HUB_ORDER", "algorithm: md5"],
  [
    "roles in another order",
    MODEL.replace("[customer, order]", "[order, customer]"),
    "",
    "LINK_CUSTOMER_ORDER",
    "hash key does not match",
  ],
  [
    "a pointer to no hub",
    MODEL,
    `UPDATE link_customer_order SET customer_hk = ${md5("x")}`,
    "LINK_CUSTOMER_ORDER",
    "is not in HUB_CUSTOMER",
  ],
  ["a key stored twice", MODEL, "INSERT INTO hub_order SELECT * FROM hub_order", "HUB_ORDER", "more than once"],
  ["an audit column that is not there", MODEL.replace("omit: [tenant, ", "omit: ["), "", "SAT_ORDER", "omit: [tenant]"],
  [
    "a column under another name",
    MODEL,
    "ALTER TABLE sat_order RENAME COLUMN hashdiff TO hash_diff",
    "SAT_ORDER",
    "Is it HASH_DIFF?",
  ],
  [
    "a numeric key for a source of text",
    MODEL.replace("order_id: number", "order_id: varchar"),
    "",
    "HUB_ORDER",
    "ORDER_ID is NUMBER(38,0)",
  ],
  [
    "a required column that no load fills",
    MODEL,
    "ALTER TABLE hub_order ADD batch INT NOT NULL DEFAULT 1",
    "HUB_ORDER",
    "BATCH is NOT NULL",
  ],
])("nothing is adopted with %s", async (_name, model, change, table, problem) => {
  const made = await oldVault(model, change);
  const { status, stdout } = await made.dv("adopt", "--json");
  expect(status).toBe(1);
  expect(JSON.parse(stdout).tables).toContainEqual(
    expect.objectContaining({
      table,
      status: "differs",
      problems: expect.arrayContaining([expect.stringContaining(problem)]),
    }),
  );
  expect(await made.rows("SHOW SCHEMAS LIKE 'utilities' IN DATABASE dwh")).toEqual([]);
});

test("a dry run writes nothing, and hashes only as many keys as it is told", async () => {
  const made = await oldVault();
  const { adopted, tables } = await made.json("adopt", "--dry-run", "--sample", "1");
  expect([adopted, tables[0]]).toEqual([
    false,
    { table: "HUB_CUSTOMER", status: "agrees", sampled: 1, problems: [], limits: [] },
  ]);
  expect(await made.rows("SHOW SCHEMAS LIKE 'utilities' IN DATABASE dwh")).toEqual([]);
});

test("a model that names no existing table is refused", async () => {
  const made = await oldVault(MODEL.replace("RAW_VAULT", "OTHER"));
  expect(await made.failure("adopt")).toContain("has none of the model's tables");
});

test("every kind of table agrees with the model that loaded it", async () => {
  const example = join(__dirname, "../../stacks/example");
  const made = await folder({ "vault.yaml": readFileSync(join(example, "vault.yaml")) }).deploy();
  const day = join(example, "data/2026-03-02");
  for (const file of readdirSync(day)) await made.json("land", file.replace(".csv", ""), join(day, file));
  await made.json("run");
  await made.json("sql", "DROP TABLE utilities.dv_manifest");
  const { adopted, tables } = await made.json("adopt");
  expect([adopted, ...new Set(tables.map(({ status }: { status: string }) => status))]).toEqual([true, "agrees"]);
});

test("the manual's model adopts a hub and a satellite of the layout that it describes", async () => {
  const page = readFileSync(join(__dirname, "../../docs/migrate.md"), "utf8");
  const made = folder({ "vault.yaml": /## Adopt a vault[^]*?```yaml\n([^]*?)```/.exec(page)![1]! });
  await made.json(
    "sql",
    `CREATE DATABASE dwh; CREATE SCHEMA raw_vault;
     CREATE TABLE hub_customer (customer_hk BINARY(16), customer_id NUMBER, ${AUDIT});
     CREATE TABLE sat_customer_crm (customer_hk BINARY(16), hashdiff BINARY(16), name TEXT, effective_from DATE, ${AUDIT});
     INSERT INTO hub_customer VALUES (${md5("7")}, 7, '2026-01-02', 'CRM');
     INSERT INTO sat_customer_crm VALUES (${md5("7")}, ${md5("Ann")}, 'Ann', '2026-01-01', '2026-01-02', 'CRM')`,
  );
  expect(await made.json("adopt")).toMatchObject({ adopted: true, tables: [{ sampled: 1 }, { sampled: 1 }] });
});
