import { inMemory } from "../../operations/scenarios/in-memory";
import { deployPlan } from "../../operations/scenarios/sandbox";
import { compile } from "../../compiler/compile";
import { checkModel, requireVault } from "../../compiler/model";

const MODEL = {
  vault: {
    name: "depot",
    database: "DEPOT",
    suspendAfterFailures: 3,
    alerts: { email: { integration: "MAIL", to: ["ops@example.com"] }, webhook: { integration: "CHAT" } },
  },
  sources: { vans: { appliedAt: "at", columns: { van: "varchar", colour: "varchar", at: "date" } } },
  hubs: { van: { keys: ["van"], sources: { vans: ["van"] } } },
  satellites: { van: { hub: "van", source: "vans", attributes: ["colour"] } },
};

test("an alert goes out once for each distinct error, again after a success, and when the root stops", async () => {
  const { connection, close } = await inMemory();
  const sent = async (integration: string) => {
    const history = `TABLE(INFORMATION_SCHEMA.NOTIFICATION_HISTORY(INTEGRATION_NAME => '${integration}'))`;
    return (await connection.execute(`SELECT message FROM ${history} ORDER BY created`)).rows.flat();
  };
  const load = async (row: string) => {
    await connection.execute(`INSERT OVERWRITE INTO LANDING.VANS VALUES (${row})`);
    await connection.execute("EXECUTE TASK UTILITIES.TASK_DV_LOAD_ROOT AWAIT").catch(() => undefined);
    return sent("MAIL");
  };
  try {
    await connection.execute("CREATE NOTIFICATION INTEGRATION MAIL TYPE = EMAIL ENABLED = TRUE");
    await connection.execute(
      "CREATE NOTIFICATION INTEGRATION CHAT TYPE = WEBHOOK ENABLED = TRUE WEBHOOK_URL = 'https://hooks.slack.com/services/T/B/x'",
    );
    await deployPlan(connection, compile(requireVault(checkModel(MODEL, {}))));
    const [good, bad] = ["'V1', 'red', '2026-01-01'", "NULL, 'red', '2026-01-07'"];

    expect(await load(good)).toEqual([]);
    expect(await load(bad)).toEqual([expect.stringMatching(/TASK_LOAD_SAT_VAN.*NULL_KEY in 1 row.*2026-01-07/)]);
    expect(await load(bad)).toHaveLength(1);
    expect(await load(good)).toHaveLength(1);
    expect(await load(bad)).toHaveLength(2);
    expect(await load("NULL, 'red', '2026-01-08'")).toHaveLength(3);
    expect((await load("NULL, 'red', '2026-01-08'"))[3]).toContain("3 runs in a row have failed");
    const posted = await sent("CHAT");
    expect(posted).toHaveLength(4);
    // user-guide/notifications/webhook-notifications: the text takes the place of a word in a JSON template.
    for (const text of posted) expect(JSON.parse(`{"text": "${text}"}`)).toEqual({ text });
  } finally {
    await close();
  }
});
