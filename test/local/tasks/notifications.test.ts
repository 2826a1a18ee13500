// Paths in comments are under https://docs.snowflake.com/en/.
import { useSandbox } from "../../support/tasks";

const db = useSandbox();
const sent = () => db().rows("SELECT * FROM TABLE(INFORMATION_SCHEMA.NOTIFICATION_HISTORY())");

beforeEach(() =>
  db().run(
    "CREATE NOTIFICATION INTEGRATION MAIL TYPE = EMAIL ENABLED = TRUE ALLOWED_RECIPIENTS = ('a@example.com', 'b@example.com')",
    `CREATE NOTIFICATION INTEGRATION HOOK TYPE = WEBHOOK ENABLED = TRUE WEBHOOK_URL = 'https://hook.invalid'
      WEBHOOK_HEADERS = ('Content-Type' = 'application/json')`,
    `CREATE NOTIFICATION INTEGRATION TOPIC TYPE = QUEUE ENABLED = TRUE DIRECTION = OUTBOUND
      NOTIFICATION_PROVIDER = AWS_SNS AWS_SNS_TOPIC_ARN = 'arn'`,
  ),
);

// sql-reference/stored-procedures/system_send_email
test("an e-mail is recorded, and one address that is not allowed stops it", async () => {
  const send = (addresses: string) => db().run(`CALL SYSTEM$SEND_EMAIL('mail', '${addresses}', 'Subject', 'a' || 'b')`);
  await expect(send("a@example.com, c@example.com")).rejects.toThrow("not allowed: c@example.com");
  await send("a@example.com,B@example.com");
  await db().run("ALTER NOTIFICATION INTEGRATION MAIL SET ENABLED = FALSE");
  await expect(send("a@example.com")).rejects.toThrow("not enabled");
  expect(await sent()).toMatchObject([
    {
      INTEGRATION_NAME: "MAIL",
      STATUS: "SUCCESS",
      RECIPIENTS: "a@example.com, B@example.com",
      SUBJECT: "Subject",
      MESSAGE: "ab",
    },
  ]);
});

// sql-reference/stored-procedures/system_send_snowflake_notification
test("a notification reaches each integration that it names", async () => {
  await db().run(`BEGIN LET text := 'say "hi"'; CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION(
    SNOWFLAKE.NOTIFICATION.TEXT_PLAIN(SNOWFLAKE.NOTIFICATION.SANITIZE_WEBHOOK_CONTENT(:text)),
    ARRAY_CONSTRUCT(
      SNOWFLAKE.NOTIFICATION.INTEGRATION('hook'),
      SNOWFLAKE.NOTIFICATION.EMAIL_INTEGRATION_CONFIG('mail', 'S', ARRAY_CONSTRUCT('a@example.com')))); END`);
  expect(await sent()).toMatchObject([
    { INTEGRATION_NAME: "MAIL", MESSAGE: 'say "hi"', RECIPIENTS: "a@example.com" },
    { INTEGRATION_NAME: "HOOK", MESSAGE: 'say "hi"' },
  ]);
  await db().run("DROP INTEGRATION HOOK");
  await expect(
    db().run(`CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION('{"text/plain": "x"}', '{"hook": {}}')`),
  ).rejects.toThrow("does not exist");
});

// user-guide/tasks-errors and tasks-errors-integrate
test("an error integration is a queue, goes on the root, and covers its children", async () => {
  await expect(db().task("ROOT", "ERROR_INTEGRATION = MAIL")).rejects.toThrow("only to a cloud queue");
  await db().task("ROOT", "ERROR_INTEGRATION = TOPIC");
  await expect(db().task("A", "ERROR_INTEGRATION = TOPIC AFTER ROOT")).rejects.toThrow("non-root");
  await db().task("A", "AFTER ROOT", "SELECT 1 / 0");
  await expect(db().run("EXECUTE TASK ROOT AWAIT")).rejects.toThrow("Division");
  expect(await sent()).toMatchObject([
    { MESSAGE_SOURCE: "TASK", MESSAGE: expect.stringContaining('"taskName":"DB.S.A"') },
  ]);
});
