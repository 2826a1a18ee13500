import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parse } from "yaml";
import { type Files, scratchFolders } from "../support/dv";
import { formatted, workbook } from "./files/workbooks";

const folder = scratchFolders();

async function draft(files: Files, ...flags: string[]) {
  const made = folder(files);
  const { status, stdout, stderr } = await made.dv(
    "init",
    "--json",
    ...flags,
    "--from",
    ...Object.keys(files).map((name) => made.path(name)),
  );
  if (status !== 0) throw new Error(stderr);
  expect(JSON.parse(stdout).problems).toEqual([]);
  return { made, stderr, ...parse(readFileSync(made.path("vault.yaml"), "utf8")) };
}

test("types are guessed from values, below any titles", async () => {
  const { sources, stderr } = await draft({
    "a.csv":
      "Export\n\nId;Zip;Price;Born;Seen;Ok;Note;Due;Size\n1;01067;2,50;31.01.2026;2026-01-31 10:00;true;;26-01-15;NA\n2;01067;3;;2026-01-31;FALSE;;;4\n",
  });
  expect(sources.a).toEqual({
    file: { nulls: ["NA"] },
    columns: {
      Id: "number",
      Zip: "varchar",
      Price: "number(38,2)",
      Born: "date",
      Seen: "timestamp_ntz",
      Ok: "boolean",
      Note: "varchar",
      Due: "date",
      Size: "number",
    },
  });
  expect(stderr).toMatch(/Skipped 2 lines.*"26-01-15" is ambiguous/s);
});

test("null texts are null, by land and by backload, and a redelivered row is no new version", async () => {
  const header = "id,shipped,country,LOAD_DATE,RECORD_SOURCE\n";
  const { made, sources, satellites } = await draft({
    "orders.csv": `${header}1,2026-01-02,NA,2026-02-01,a\n2,NULL,\\N,2026-02-01,a\n`,
  });
  expect(sources.orders).toMatchObject({ file: { nulls: ["NULL", "\\N"] }, columns: { shipped: "date" } });
  expect(satellites.orders_details.attributes).toEqual(["shipped", "country"]);
  await made.deploy();
  await made.json("land", "orders", made.path("orders.csv"));
  await made.json("land", "orders", made.write("again.csv", `${header}2,NULL,\\N,2026-02-02,b\n`));
  await made.json("run");
  await made.json("backload", "orders", made.write("old.csv", `${header}3,NULL,DE,2020-01-01,c\n`));
  expect(await made.rows("SELECT DAY(shipped), country FROM vh_sat_orders_details ORDER BY country")).toEqual([
    [null, "DE"],
    [2, "NA"],
    [null, null],
  ]);
});

test.each<[string, RegExp]>([
  ["1,Ann\n2,Bo\n", /line 1 looks like data.*--no-header/],
  ["id,ID\n1,2\n", /column "ID" twice/],
  ["C1,Ann\nC2,Bo\nid,name\n", /line 1 looks like data.*sorted/],
  [`id,name\n${"1,Ann\n".repeat(6)}7,Weber, Bo\n8,Cy, Jr\n`, /line 8 has 3 field/],
  ["id,name\n1,Weber, Ann\n2,Berg, Bo\n", /line 2 has 3 field/],
])("%j is refused", async (content, message) => {
  await expect(draft({ "a.csv": content })).rejects.toThrow(message);
});

test("the flags that a file needs are kept in the draft", async () => {
  const { sources } = await draft({ "a.csv": "1|01/02/2026|\n2|02/02/2026|\n" }, "--no-header", "--dates", "day-first");
  expect(sources.a).toEqual({
    file: { header: false, dates: "day-first" },
    columns: { column_1: "number", column_2: "date" },
  });
});

test("labels over groups of columns are not the header", async () => {
  const { sources } = await draft({ "a.csv": "Who,,What,\nid,name,amount,ok\n1,Ann,5,true\n2,Bo,6,true\n" });
  expect(Object.keys(sources.a.columns)).toEqual(["id", "name", "amount", "ok"]);
});

test("years can name columns", async () => {
  const { sources } = await draft({ "a.csv": "land,2024,2025\nDE,1,2\nFR,3,4\n" });
  expect(sources.a.columns).toEqual({ land: "varchar", 2024: "number", 2025: "number" });
});

test("a JSON array, a gzip file and each filled sheet are tables", async () => {
  const { sources, stderr } = await draft({
    "a.json": '[\n{"id": 1},\n{"id": 2, "tags": ["x"]}\n]',
    "b.csv.gz": gzipSync("id\n007\n"),
    "c.xlsx": workbook({
      People: [
        ["id", "born"],
        [1, formatted(46023, "date")],
      ],
      Blank: [],
      Pets: [["id"], [2]],
    }),
  });
  expect(sources).toEqual({
    a: { columns: { id: "number", tags: "variant" } },
    b: { columns: { id: "varchar" } },
    people: { file: { sheet: "People" }, columns: { id: "number", born: "date" } },
    pets: { file: { sheet: "Pets" }, columns: { id: "number" } },
  });
  expect(stderr).toContain('sheet "Blank" is left out: it is empty');
});

test("keys of two parts, and references under other prefixes, are found", async () => {
  const { hubs, links } = await draft({
    "customer.csv": "C_CUSTKEY,C_NAME\n1,a\n2,b\n",
    "orders.csv": "O_ORDERKEY,O_CUSTKEY\n1,1\n2,1\n",
    "part.csv": "P_PARTKEY,P_SIZE\n1,1\n2,1\n",
    "supplier.csv": "S_SUPPKEY,S_NAME\n1,a\n2,b\n",
    "partsupp.csv": "PS_PARTKEY,PS_SUPPKEY,PS_AVAILQTY\n1,1,5\n1,2,6\n2,1,7\n",
    "lineitem.csv": "L_ORDERKEY,L_PARTKEY,L_LINENUMBER,L_COMMENT\n1,1,1,a\n1,2,2,b\n2,1,1,c\n",
  });
  expect(hubs.lineitem.keys).toEqual(["L_ORDERKEY", "L_LINENUMBER"]);
  expect(Object.keys(links).sort()).toEqual(["lineitem_order", "lineitem_part", "order_customer", "partsupp"]);
  expect(links.partsupp.sources).toEqual({ partsupp: { part: ["PS_PARTKEY"], supplier: ["PS_SUPPKEY"] } });
});

test("values find a reference that no name shows, and rule out one that a name suggests", async () => {
  const { links } = await draft({
    "trips.csv": "id,origin,driver_id\n1,TXL,70\n2,CDG,80\n3,OSL,90\n",
    "airports.csv": "iata,height\nTXL,1\nCDG,2\nOSL,3\n",
    "drivers.csv": "id\n1\n2\n",
  });
  expect(links).toEqual({
    trip_airport: { hubs: ["trip", "airport"], sources: { trips: { trip: ["id"], airport: ["origin"] } } },
  });
});

test("columns that look personal are pointed out, and not declared", async () => {
  const { made, sources } = await draft({
    "customers.csv": "customer_id,name,EMail,tier\n1,Ann,a@example.org,gold\n2,Bob,b@example.org,tin\n",
    "shops.csv": "shop_id,name\n1,North\n2,South\n",
  });
  const guesses = readFileSync(made.path("vault.yaml"), "utf8").match(/By their names, .*/g);
  expect(guesses).toEqual([expect.stringMatching(/names, name, EMail may be personal.*personal: customer/)]);
  expect(sources.customers.columns.EMail).toBe("varchar");
});
