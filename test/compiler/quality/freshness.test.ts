import { parse } from "yaml";
import { estimateCost } from "../../../operations/cost";
import { dbtSources } from "../../../operations/export/dbt";
import { readStatus } from "../../../operations/runs/status";
import { sampled } from "../../support/depth";
import { freshDeployer, landCustomer, planOf, smallShop, withRank, type Edit } from "../../support/deployer";

const HOUR = 3_600_000;
const deployer = freshDeployer();
const watched: Edit = (model) => (model.sources.crm.freshness = { warn: "6 hours", fail: "1 day" });
const alerting: Edit = (model) => (model.vault.alerts = { email: { integration: "MAIL", to: ["ops@example.com"] } });
const untimed: Edit = (model) => delete model.sources.crm.appliedAt;

test.each(
  sampled<[string, Edit[]]>(
    [
      ["through streams", []],
      ["whole on each run", [untimed]],
    ],
    { first: 1 },
  ),
)("a source that is read %s and stops is told once for each limit, with no run", async (_, edits) => {
  const { sql, account } = deployer();
  const model = smallShop(watched, alerting, ...edits);
  const after = async (hours: number) => {
    account.advanceClock(hours * HOUR);
    await sql("EXECUTE TASK SHOP.UTILITIES.TASK_TICK_DV_FRESHNESS AWAIT");
    const sent = await sql.connection.execute(
      "SELECT message FROM TABLE(SHOP.INFORMATION_SCHEMA.NOTIFICATION_HISTORY(START_TIME => DATEADD(DAY, -9, CURRENT_TIMESTAMP()))) ORDER BY created",
    );
    const { freshness, idle } = await readStatus(sql.connection, planOf(model));
    expect(idle).toEqual([]);
    return [freshness[0]?.state, sent.rows.length, sent.rows.at(-1)?.[0]?.split("\n").at(-1)];
  };
  await sql("CREATE NOTIFICATION INTEGRATION MAIL TYPE = EMAIL ENABLED = TRUE");
  await deployer().up(model);

  const never = "FRESHNESS_WARN: CRM has brought no rows for more than 6 hours, since it was deployed.";
  expect(await after(7)).toEqual(["warn", 1, never]);
  await sql(landCustomer("C1", "Ann"));
  await deployer().run();
  expect(await after(5)).toEqual(["fresh", 1, never]);
  // Filling a new table is no delivery.
  await deployer().up(smallShop(watched, alerting, withRank, ...edits));
  await deployer().run();
  expect(await after(2)).toEqual(["warn", 2, expect.stringMatching(/6 hours, since 20\d\d-.* UTC\.$/)]);
  expect((await after(2))[1]).toBe(2);
  expect(await after(16)).toEqual([
    "fail",
    3,
    expect.stringContaining("FRESHNESS_FAIL: CRM has brought no rows for more than 1 day"),
  ]);
});

test("the timer wakes no warehouse, is in the estimate, and is there only if somebody gets alerts", () => {
  const { warehouses } = estimateCost(planOf(smallShop(watched, alerting)));
  const serverless = { name: "SERVERLESS", size: "XSMALL", hoursPerMonth: 0.2, creditsPerMonth: 0.2 };
  const without = estimateCost(planOf(smallShop())).warehouses;
  expect(warehouses).toEqual([...without, serverless]);
  expect(estimateCost(planOf(smallShop(watched))).warehouses).toEqual(without);
});

test("dbt gets the source's limits, unless a flag gives another", () => {
  const limits = (options: object) =>
    parse(dbtSources(planOf(smallShop(watched)), options).text).sources[0].tables[0].config.freshness;
  const error_after = { count: 1, period: "day" };
  expect(limits({})).toEqual({ warn_after: { count: 6, period: "hour" }, error_after });
  expect(limits({ warnAfter: "90 minutes" })).toEqual({ warn_after: { count: 90, period: "minute" }, error_after });
});
