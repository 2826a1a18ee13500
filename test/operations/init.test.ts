import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { parse } from "yaml";
import { scratchFolders, type Folder } from "../support/dv";

const folder = scratchFolders();
const modelIn = (made: Folder) => parse(readFileSync(made.path("vault.yaml"), "utf8"));

async function load(made: Folder, files: Record<string, string>): Promise<void> {
  await made.deploy();
  for (const [source, file] of Object.entries(files)) await made.json("land", source, file);
  expect(await made.json("run")).toMatchObject({ status: "succeeded" });
}

test("a new project passes its checks and its scenario, and loads its data", async () => {
  const made = folder({ "package.json": "{}" });
  await made.json("init");
  for (const stack of ["local", "dev", "prod"])
    expect(await made.json("check", "--stack", stack)).toEqual({ problems: [] });
  expect(await made.json("test", made.path("scenarios"))).toMatchObject({ passed: 2, failed: 0 });
  await load(made, { customers: made.path("data/customers.csv"), orders: made.path("data/orders.csv") });
  expect(await made.rows("SELECT tier FROM vc_sat_customer_profile ORDER BY name")).toEqual([["gold"], ["silver"]]);
  expect(readFileSync(made.path("package.json"), "utf8")).toBe("{}");
});

test("it writes nothing if a file is in the way", async () => {
  const made = folder({ "data/orders.csv": "mine" });
  expect(await made.failure("init")).toContain("data/orders.csv");
  expect(readdirSync(made.directory)).toEqual(["data"]);
});

test("a draft from CSV files marks its guesses, and loads those files", async () => {
  const files = {
    "in/Customers.csv": Buffer.from(
      "\uFEFFCustomerID;Full Name;a: #b;UpdatedAt\r\n007;Zoë;x;2026-01-01\r\n007;Zoe;x;2026-01-02\r\n",
      "utf16le",
    ),
    "in/products.csv": "id,price\n1,2.50\n2,3\n",
    "in/purchases.csv": "customer_id,product_id,quantity\n007,1,5\n007,1,6\n007,2,1\n",
    "in/phones.csv": "customer_id,phone\n007,+49 1\n007,+49 2\n",
  };
  const made = folder(files);
  const { guesses, problems } = await made.json("init", "--from", made.path("in"));
  expect(problems).toEqual([]);
  expect(modelIn(made)).toMatchObject({
    sources: {
      customers: { appliedAt: "UpdatedAt", columns: { CustomerID: "varchar", "a: #b": "varchar" } },
      products: { columns: { price: "number(38,2)" } },
    },
    hubs: { customer: { keys: ["CustomerID"] }, product: { keys: ["id"] } },
    links: { purchase: { hubs: ["customer", "product"] } },
    satellites: { phones_details: { kind: "multiActive", hub: "customer" }, purchases_details: { link: "purchase" } },
  });
  expect(guesses.map(({ path }: { path: string }) => path)).toEqual(
    expect.arrayContaining(["hubs.customer", "links.purchase"]),
  );
  expect(readFileSync(made.path("vault.yaml"), "utf8").match(/# GUESS:/g)).toHaveLength(guesses.length);
  await load(made, Object.fromEntries(Object.keys(files).map((file) => [file.slice(3, -4), made.path(file)])));
  expect(
    await made.rows(
      "SELECT (SELECT count(*) FROM vh_sat_customers_details), (SELECT count(*) FROM vc_sat_purchases_details)",
    ),
  ).toEqual([[2, 3]]);
});

test("a draft from a schema follows the declared keys, which are no guesses", async () => {
  const made = folder({ "vault.yaml": "vault: {name: x, database: X}" });
  await made.json(
    "sql",
    `CREATE DATABASE raw; CREATE SCHEMA hr;
     CREATE TABLE sites (land CHAR(2), "plot" INT, name TEXT, PRIMARY KEY (land, "plot"));
     CREATE TABLE staff (badge INT PRIMARY KEY, boss_id INT REFERENCES staff, name TEXT);
     CREATE TABLE postings (who INT REFERENCES staff, p INT, l CHAR(2), hours INT, PRIMARY KEY (who, l, p), FOREIGN KEY (l, p) REFERENCES sites);
     CREATE TABLE notes (note_id INT, body TEXT);
     INSERT INTO staff VALUES (1, NULL, 'Ann'), (2, 1, 'Bo'); INSERT INTO sites VALUES ('DE', 4, 'Mill'); INSERT INTO postings VALUES (2, 4, 'DE', 8)`,
  );
  rmSync(made.path("vault.yaml"));
  expect(await made.json("init", "--from", "raw.hr")).toMatchObject({ guesses: [{ path: "hubs.note" }], problems: [] });
  expect(modelIn(made)).toMatchObject({
    sources: { sites: { table: "RAW.HR.SITES" } },
    hubs: { site: { keys: ["land", '"plot"'] } },
    links: {
      staff_boss: { hubs: { staff: "staff", boss: "staff" } },
      posting: { sources: { postings: { staff: ["who"], site: ["l", "p"] } } },
    },
  });
  expect(await made.json("check", "--live")).toEqual({ problems: [] });
  await load(made, {});
  expect(await made.rows("SELECT hours FROM vc_sat_postings_details")).toEqual([[8]]);
});

test.each([
  ["missing.csv", "missing.csv"],
  ["nonsense", "neither a file, a folder, nor a schema"],
  ["no.such", "does not exist"],
])("--from %s is refused", async (input, message) => {
  const made = folder();
  expect(await made.failure("init", "--from", input)).toContain(message);
  expect(existsSync(made.path("vault.yaml"))).toBe(false);
});
