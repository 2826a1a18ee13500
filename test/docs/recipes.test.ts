// Each recipe of docs/sources.md loads rows in the shape that its tool gives them.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { TestVault } from "../support/vault";
import { samplesOn } from "./pages";

const recipe = (name: string): object =>
  samplesOn("docs/sources.md", "yaml")
    .map((text) => parse(text))
    .find((model) => model.vault?.name === name);

const lines = async (vault: TestVault, query: string) => (await vault.query(query)).map((row) => row.join(" "));

test("a Fivetran table", () =>
  TestVault.use(recipe("fivetran"), {}, async (vault) => {
    await vault.land({ customers: [[1, "Ann", false, "2026-01-01 10:00:00 +02:00"]] });
    await vault.run();
    await vault.query(
      "UPDATE FIVETRAN.CRM.CUSTOMERS SET _fivetran_deleted = TRUE, _fivetran_synced = '2026-01-02 09:00:00 +00:00'",
    );
    await vault.run();
    const history = "SELECT dv_status, HOUR(dv_applied_timestamp) FROM VH_SAT_CUSTOMER_STATUS ORDER BY 2";
    expect(await lines(vault, history)).toEqual(["I 8", "D 9"]);
    expect(await lines(vault, "SELECT name FROM VH_SAT_CUSTOMER")).toEqual(["Ann"]);
  }));

test("a Debezium topic", () =>
  TestVault.use(recipe("debezium"), {}, async (vault) => {
    const on = (day: number) => ({ ts_ms: Date.UTC(2026, 0, day) });
    const order = (state: string) => ({ id: 7, customer_id: 1, state });
    const events = [
      { op: "c", before: null, after: order("new"), source: on(1) },
      { op: "u", before: null, after: order("paid"), source: on(1) },
      { op: "d", before: { id: 7 }, after: null, source: on(2) },
      {},
    ];
    await vault.load({ orders: events.map((event, offset) => [{ offset }, event]) });
    expect(await lines(vault, "SELECT state FROM VH_SAT_ORDER")).toEqual(["paid"]);
    expect(await lines(vault, "SELECT DAY(dv_start_date), DAY(dv_end_date) FROM VC_SAT_BUYER")).toEqual(["1 2"]);
    expect(await lines(vault, "SELECT COUNT(*) FROM LNK_BUYER WHERE dv_recordsource = 'ORDERS'")).toEqual(["1"]);
  }));

test("a folder of daily files", () =>
  TestVault.use(recipe("files"), {}, async (vault) => {
    const [setUp = ""] = samplesOn("docs/sources.md", "sql");
    for (const statement of setUp.trim().split("\n"))
      await vault.query(statement.replace("CREATE", "CREATE OR REPLACE"));
    const [stage = ""] = await lines(vault, `SHOW STAGES IN SCHEMA RAW.FILES ->> SELECT "url" FROM $1`);
    mkdirSync(join(stage, "prices"));
    writeFileSync(join(stage, "prices/2026-03-02.csv"), 'product,price\n"nut, M4",0.10\nbolt,0.25\n');
    writeFileSync(join(stage, "prices/2026-03-03.csv"), 'product,price\n"nut, M4",0.12\n');
    await vault.run();
    const prices = "SELECT price::FLOAT, dv_recordsource FROM VC_SAT_PRICE ORDER BY 1";
    expect(await lines(vault, prices)).toEqual(["0.12 prices/2026-03-03.csv", "0.25 prices/2026-03-02.csv"]);
    expect(await lines(vault, "SELECT dv_status FROM VC_SAT_LISTED ORDER BY 1")).toEqual(["D", "I"]);
  }));
