/** Notifications are checked as Snowflake checks them, and then recorded. None is ever sent. */
import { randomUUID } from "node:crypto";
import { SqlError } from "../../syntax/connection";
import { BOOLEAN, VARCHAR } from "../../syntax/data-types";
import { parseName } from "../../syntax/parse";
import { displayName } from "../account/errors";
import type { Account, Session, SystemFunction, TableFunction, Value } from "../account/extension";
import { numberColumn, timeColumn } from "../account/results";
import { type Integration, INTEGRATION, listOf, requireEnabledIntegration } from "./integrations";
import type { Failure, RunRecord } from "./run-log";
import { tableFunction } from "./table-function";
import { siblingPath, type Task } from "./task";
import { DAY } from "../account/time";

const LOG = "notifications";
const CONTENT_TYPES = ["text/plain", "text/html", "application/json"];

interface Notification {
  readonly source: "TASK" | "STORED_PROCEDURE";
  readonly integration: string;
  readonly recipients?: string;
  readonly subject?: string;
  readonly message: string;
}

type Recorded = Notification & { readonly id: string; readonly created: number };

function record(account: Account, notifications: readonly Notification[]): Promise<void> {
  const entries = notifications.map((notification) => {
    const body: Recorded = { ...notification, id: randomUUID(), created: account.now() };
    return { key: body.id, time: body.created, body };
  });
  return account.history.write(LOG, entries);
}

/** What a root's ERROR_INTEGRATION or SUCCESS_INTEGRATION is told. */
export async function notifyOfRun(
  account: Account,
  root: Task,
  run: RunRecord,
  failures: readonly Failure[],
): Promise<void> {
  const integration = run.state === "SUCCEEDED" ? root.successIntegration : root.errorIntegration;
  if (integration === undefined || !account.catalog.get(INTEGRATION, [integration])?.enabled) return;
  const about = { rootTaskName: displayName(root.path), graphRunGroupId: run.groupId, attemptNumber: run.attempt };
  const failed = failures.map(({ task, code, message }) => ({
    messageType: "USER_TASK_FAILED",
    taskName: displayName(siblingPath(root, task)),
    messages: [{ errorCode: code, errorMessage: message }],
  }));
  const payloads = run.state === "SUCCEEDED" ? [{ messageType: "GRAPH_SUCCEEDED" }] : failed;
  await record(
    account,
    payloads.map((payload) => ({ source: "TASK", integration, message: JSON.stringify({ ...payload, ...about }) })),
  );
}

function refusal(message: string): SqlError {
  return new SqlError(message, "394209", "22023");
}

function email(
  { path: [name = ""], properties }: Integration,
  addresses: readonly string[],
  subject: string | undefined,
): Partial<Notification> {
  const recipients = addresses.length > 0 ? addresses : listOf(properties.DEFAULT_RECIPIENTS);
  if (recipients.length === 0) throw refusal(`An e-mail through ${name} needs a recipient.`);
  const allowed = listOf(properties.ALLOWED_RECIPIENTS).map((address) => address.toLowerCase());
  const refused = recipients.filter(
    (address) => !/^\S+@\S+$/.test(address) || (allowed.length > 0 && !allowed.includes(address.toLowerCase())),
  );
  if (refused.length > 0) throw refusal(`Email recipients in the given list are not allowed: ${refused.join(", ")}.`);
  return { recipients: recipients.join(", "), subject: subject ?? properties.DEFAULT_SUBJECT };
}

async function sendEmail(session: Session, args: readonly Value[]): Promise<string> {
  const [name, addresses, subject, message, type = "text/plain"] = args.map(({ value }) => value ?? undefined);
  if (!name || !subject || !message || addresses === undefined || args.length > 5 || !type.startsWith("text/")) {
    throw refusal("SYSTEM$SEND_EMAIL takes an integration, addresses, a subject, a body and optionally a MIME type.");
  }
  const integration = requireEnabledIntegration(session, parseName(name).join("."));
  if (integration.type !== "EMAIL") throw refusal(`Integration ${name} is not of type EMAIL.`);
  const details = email(integration, listOf(addresses), subject);
  await record(session.account, [
    { source: "STORED_PROCEDURE", integration: integration.path.join(), message, ...details },
  ]);
  return "true";
}

/** The entries of a JSON object, or of each in an array. */
function entriesOf(given: Value | undefined): [string, unknown][] {
  const read = (value: unknown): [string, unknown][] => {
    if (typeof value === "string") return read(JSON.parse(value));
    return Array.isArray(value) ? value.flatMap(read) : Object.entries(value as object);
  };
  try {
    return read(given?.value);
  } catch {
    throw refusal("SYSTEM$SEND_SNOWFLAKE_NOTIFICATION takes a message and an integration, each as a JSON object.");
  }
}

async function sendNotification(session: Session, [contents, targets]: readonly Value[]): Promise<string> {
  const messages = entriesOf(contents);
  const [[, message] = []] = messages;
  if (typeof message !== "string" || messages.some(([type]) => !CONTENT_TYPES.includes(type))) {
    throw refusal(`A message is text under one of the keys ${CONTENT_TYPES.join(", ")}.`);
  }
  const notifications = entriesOf(targets).map(([name, options]): Notification => {
    const integration = requireEnabledIntegration(session, parseName(name).join("."));
    const { toAddress = [], subject } = (options ?? {}) as { toAddress?: string[]; subject?: string };
    const details = integration.type === "EMAIL" ? email(integration, toAddress, subject) : {};
    return { source: "STORED_PROCEDURE", integration: integration.path.join(), message, ...details };
  });
  await record(session.account, notifications);
  return "Enqueued notifications";
}

export const NOTIFICATION_PROCEDURES: readonly SystemFunction[] = [
  { name: "SYSTEM$SEND_EMAIL", returns: BOOLEAN, call: sendEmail },
  { name: "SYSTEM$SEND_SNOWFLAKE_NOTIFICATION", returns: VARCHAR, call: sendNotification },
];

function helper(name: string, build: (first: string, ...rest: (string | null)[]) => string): SystemFunction {
  return {
    name: `SNOWFLAKE.NOTIFICATION.${name}`,
    returns: VARCHAR,
    call: (_session, [first, ...rest]) =>
      first?.value == null ? null : build(first.value, ...rest.map(({ value }) => value)),
  };
}

export const NOTIFICATION_HELPERS: readonly SystemFunction[] = [
  ...CONTENT_TYPES.map((type) =>
    helper(type.replace("/", "_").toUpperCase(), (text) => JSON.stringify({ [type]: text })),
  ),
  helper("INTEGRATION", (name) => JSON.stringify({ [name]: {} })),
  helper("SANITIZE_WEBHOOK_CONTENT", (text) => text.replaceAll("SNOWFLAKE_WEBHOOK_SECRET", "REDACTED")),
  helper("EMAIL_INTEGRATION_CONFIG", (name, subject, addresses) =>
    JSON.stringify({ [name]: { subject, toAddress: JSON.parse(addresses ?? "[]") } }),
  ),
];

/** Snowflake has no RECIPIENTS, SUBJECT or MESSAGE here. They stand in for the inbox that nothing reaches. */
export const NOTIFICATION_HISTORY: TableFunction = tableFunction<Recorded>(
  "NOTIFICATION_HISTORY",
  ["START_TIME", "END_TIME", "INTEGRATION_NAME", "RESULT_LIMIT"],
  {
    CREATED: timeColumn(({ created }) => created),
    PROCESSED: timeColumn(({ created }) => created),
    MESSAGE_SOURCE: ({ source }) => source,
    INTEGRATION_NAME: ({ integration }) => integration,
    STATUS: () => "SUCCESS",
    ERROR_MESSAGE: () => null,
    ID: ({ id }) => id,
    ATTEMPT: numberColumn(() => 1),
    RECIPIENTS: ({ recipients }) => recipients,
    SUBJECT: ({ subject }) => subject,
    MESSAGE: ({ message }) => message,
  },
  async ({ account }, args) => {
    const end = (await args.time("END_TIME")) ?? account.now();
    const start = (await args.time("START_TIME")) ?? end - DAY;
    const given = args.text("INTEGRATION_NAME");
    const name = given ? parseName(given).join(".") : undefined;
    const recorded = await account.history.read<Recorded>(LOG, start);
    const wanted = recorded.filter(
      ({ created, integration }) => created <= end && integration === (name ?? integration),
    );
    return wanted.reverse().slice(0, args.limit(100));
  },
);
