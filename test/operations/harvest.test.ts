import { existsSync, readFileSync } from "node:fs";
import { scratchFolders, type Folder } from "../support/dv";

const folder = scratchFolders();

const model = (columns: string, settings = "", more = "") => `
vault: {name: shop, database: SHOP${settings}}
sources:
  crm:
    table: RAW.CRM.CUSTOMERS
    columns: ${columns}
    ${more}
hubs:
  customer: {keys: [no], sources: {crm: [no]}}
satellites:
  profile: {hub: customer, source: crm, attributes: [name]}
`;

const DECLARED = "{no: varchar(9), name: varchar(20)}";

async function withTable(vault: string, columns = "no VARCHAR(9), name VARCHAR(20)"): Promise<Folder> {
  const made = folder({ "vault.yaml": model(DECLARED) });
  await made.json("sql", `CREATE DATABASE raw; CREATE SCHEMA crm; CREATE TABLE customers (${columns})`);
  made.write("vault.yaml", vault);
  return made;
}

async function check(made: Folder, ...flags: string[]) {
  const { status, stdout } = await made.dv("check", "--json", ...flags);
  const problems: Record<string, string>[] = JSON.parse(stdout).problems;
  return { status, found: problems.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`), problems };
}

describe("dv check --live", () => {
  test("finds columns that are missing, narrower or of another type, and takes those that hold every value", async () => {
    const declared = `{no: varchar(5), name: varchar, nmae: varchar, n: "number(9,1)", w: "number(20,4)", d: timestamp_ntz, t: date, s: number}`;
    const made = await withTable(
      model(declared),
      "no VARCHAR(9), name VARCHAR(20), n NUMBER(9,2), w NUMBER(9,2), d DATE, t TIMESTAMP, s TEXT, extra INT",
    );
    const { status, found, problems } = await check(made, "--live");
    expect(status).toBe(1);
    expect(found).toEqual([
      "error narrow-column sources.crm.columns.no",
      "error missing-column sources.crm.columns.nmae",
      "error narrow-column sources.crm.columns.n",
      "error column-type sources.crm.columns.t",
      "error column-type sources.crm.columns.s",
    ]);
    expect(problems[1]).toMatchObject({ line: 6, fix: 'Did you mean "name"?' });
  });

  test("a rule can be lowered or silenced, and --strict fails on a warning", async () => {
    const made = await withTable(
      model("{no: varchar(5), name: varchar, gone: int}", ", rules: {narrow-column: warning, missing-column: off}"),
    );
    expect(await check(made, "--live")).toMatchObject({
      status: 0,
      found: ["warning narrow-column sources.crm.columns.no"],
    });
    expect(await check(made, "--live", "--strict")).toMatchObject({ status: 1 });
  });

  test("plain check does not connect, and up stops before it deploys", async () => {
    const made = folder({ "vault.yaml": model(DECLARED) });
    expect(await check(made)).toMatchObject({ status: 0, found: [] });
    expect(existsSync(made.path(".dv"))).toBe(false);
    expect(await made.failure("up", "--yes")).toContain("[missing-table]");
    made.write("vault.yaml", model(DECLARED, ", rules: {missing-table: warning}"));
    expect(await made.failure("up", "--yes", "--strict")).toContain("--strict does not allow");
    expect(await made.rows("SHOW DATABASES")).toEqual([]);
  });
});

describe("dv harvest", () => {
  const CHANGE =
    "ALTER TABLE raw.crm.customers ALTER no TYPE VARCHAR(30); ALTER TABLE raw.crm.customers RENAME COLUMN name TO full_name";

  test("reports what changed, and checks use the latest harvest or a named one", async () => {
    const made = await withTable(model(DECLARED));
    await made.json("harvest", "--id", "monday");
    expect(await made.json("harvest")).toMatchObject({ id: "monday", changes: [] });
    await made.json("sql", CHANGE);
    expect([(await check(made)).status, (await check(made, "--live")).status]).toEqual([0, 1]);
    expect(await made.json("harvest", "--id", "tuesday")).toMatchObject({
      previous: "monday",
      changes: [
        { table: "RAW.CRM.CUSTOMERS", column: "NO", change: "retyped", from: "VARCHAR(9)", to: "VARCHAR(30)" },
        { column: "NAME", change: "removed" },
        { column: "FULL_NAME", change: "added" },
      ],
    });
    expect((await check(made)).problems[0]!.message).toContain("in the harvest tuesday");
    expect(await check(made, "--harvest", "monday")).toMatchObject({ status: 0 });
    expect((await made.dv("check", "--harvest", "sunday")).stderr).toContain("Use monday, tuesday");
    expect((await made.dv("harvest", "--id", "monday")).stderr).toContain("exists already");
  });

  test("a table that the harvest lacks is read live", async () => {
    const made = await withTable(model(DECLARED));
    await made.json("harvest");
    made.write("vault.yaml", model(DECLARED).replace("CUSTOMERS", "CLIENTS"));
    expect((await check(made, "--harvest", "latest")).found).toEqual(["error missing-table sources.crm.table"]);
  });

  test("a source takes its columns from it, and loads", async () => {
    const made = await withTable(model("harvest"), `no INT, name VARCHAR, "camelCase" DATE`);
    expect((await check(made)).found).toEqual(["error harvest sources.crm.columns"]);
    await made.json("harvest", "--id", "first");
    await made.deploy();
    await made.load("INSERT INTO raw.crm.customers VALUES (7, 'Ann', '2026-01-01')");
    expect(await made.rows(`SELECT v.name, "camelCase" FROM vc_sat_profile v, staging.stg_crm`)).toEqual([
      ["Ann", "2026-01-01"],
    ]);

    await made.json("sql", "ALTER TABLE raw.crm.customers DROP COLUMN name");
    await made.json("harvest");
    expect((await check(made)).found).toEqual(["error unknown-name satellites.profile.attributes[0]"]);
    made.write("vault.yaml", model("harvest", "", "harvest: first"));
    expect(await check(made, "--harvest", "first")).toMatchObject({ status: 0 });
  });

  test("its file is read as an editor may save it, and refused if it is damaged or newer", async () => {
    const made = await withTable(model("harvest"));
    await made.json("harvest");
    const text = readFileSync(made.path("harvests.json"), "utf8");
    made.write("harvests.json", Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"));
    expect(await check(made)).toMatchObject({ status: 0 });
    made.write("harvests.json", text.slice(0, 50));
    expect((await made.dv("harvest")).stderr).toContain("is damaged");
    made.write("harvests.json", '{"version": 2}');
    expect((await made.dv("check")).stderr).toContain("Upgrade");
  });
});

test("a harvest counts the tables that it saved, each once", async () => {
  const others = `\n  again: {table: RAW.CRM.CUSTOMERS, columns: {no: varchar}}\n  gone: {table: RAW.CRM.GONE, columns: {no: varchar}}`;
  const made = await withTable(model(DECLARED, "", others));
  expect((await made.dv("harvest")).stdout).toContain("of 1 table in");
  expect(await made.json("harvest", "--list")).toMatchObject({ harvests: [{ tables: 1 }] });
});
