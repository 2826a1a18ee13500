import type { Cursor } from "../../syntax/cursor";
import { readObjectName } from "../../syntax/parse";
import { type CatalogObject, nameOf, type ObjectKind } from "../account/catalog";
import { compilationError } from "../account/errors";
import type { Session } from "../account/extension";
import { status, tabulate } from "../account/results";
import { changed } from "../account/settings";
import { type Handler, pathOf } from "../account/statements/grammar";
import { create, findToChange } from "../account/statements/lifecycle";

export interface Integration extends CatalogObject {
  readonly type: string;
  readonly enabled: boolean;
  /** A list is kept with commas between its items. */
  readonly properties: Readonly<Record<string, string>>;
}

export const INTEGRATION: ObjectKind<Integration> = { name: "INTEGRATION", depth: 1 };

/** By type: the properties that it needs, and those that it may have. */
const TYPES: Readonly<Record<string, { needs: readonly string[]; takes: RegExp }>> = {
  EMAIL: { needs: [], takes: /^(ALLOWED_RECIPIENTS|DEFAULT_RECIPIENTS|DEFAULT_SUBJECT)$/ },
  WEBHOOK: { needs: ["WEBHOOK_URL"], takes: /^WEBHOOK_(SECRET|BODY_TEMPLATE|HEADERS)$/ },
  QUEUE: { needs: ["NOTIFICATION_PROVIDER"], takes: /^(DIRECTION$|AWS_SNS_|AZURE_|GCP_PUBSUB_)/ },
};

export function listOf(text = ""): string[] {
  return text.split(",").flatMap((item) => item.trim() || []);
}

export function requireEnabledIntegration(session: Session, name: string): Integration {
  const integration = session.require(INTEGRATION, [name]);
  session.requirePrivilege("USAGE", integration);
  if (!integration.enabled) throw compilationError(`Integration '${name}' is not enabled.`, "394207");
  return integration;
}

export function requireQueueIntegration(session: Session, name: string): void {
  const integration = session.require(INTEGRATION, [name]);
  session.requirePrivilege("USAGE", integration);
  if (integration.type === "QUEUE") return;
  throw compilationError(`Integration '${name}' is of type ${integration.type}. A task reports only to a cloud queue.`);
}

function readProperties(cursor: Cursor): Record<string, string> {
  const single = (): string => {
    if (cursor.peek().kind === "string") return cursor.string();
    return cursor.peek().kind === "word" && cursor.keyword(1) !== "." ? cursor.take("word") : cursor.name().join(".");
  };
  const item = (): string => {
    const value = single();
    return cursor.accept("=") ? `${value}=${cursor.string()}` : value;
  };
  const properties: Record<string, string> = {};
  while (cursor.keyword(1) === "=") {
    const name = cursor.take("word");
    cursor.expect("=");
    properties[name] = cursor.accept("(", ")") ? "" : cursor.at("(") ? cursor.parenthesized(item).join(",") : item();
    cursor.accept(",");
  }
  return properties;
}

function integrationOf(base: CatalogObject, properties: Readonly<Record<string, string>>): Integration {
  const type = properties.TYPE?.toUpperCase() ?? "";
  const rules = TYPES[type];
  if (!rules) throw compilationError(`A notification integration needs a TYPE: ${Object.keys(TYPES).join(", ")}.`);
  const needed = ["TYPE", "ENABLED", ...rules.needs];
  const missing = needed.find((name) => !(name in properties));
  if (missing) throw compilationError(`Missing option(s): ${missing}`, "002029", "42601");
  const unknown = Object.keys(properties).find(
    (name) => ![...needed, "COMMENT"].includes(name) && !rules.takes.test(name),
  );
  if (unknown) throw compilationError(`invalid property '${unknown}' for 'INTEGRATION - ${type}'`, "001420", "22023");
  return {
    ...base,
    type,
    properties,
    enabled: properties.ENABLED?.toUpperCase() === "TRUE",
    comment: properties.COMMENT ?? null,
  };
}

const createIntegration: Handler = {
  starts: ["CREATE NOTIFICATION INTEGRATION"],
  ddl: true,
  parse(cursor) {
    cursor.expect("CREATE");
    const orReplace = cursor.accept("OR", "REPLACE");
    cursor.expect("NOTIFICATION", "INTEGRATION");
    const ifNotExists = !orReplace && cursor.accept("IF", "NOT", "EXISTS");
    const creation = { name: readObjectName(cursor), orReplace, ifNotExists, modifier: undefined };
    const properties = readProperties(cursor);
    return (session, binds) =>
      create(session, binds, INTEGRATION, creation, (base) => session.save({ put: [integrationOf(base, properties)] }));
  },
};

type Action = (integration: Integration, session: Session) => ReturnType<Session["run"]>;

/** A statement about one integration, in which the word NOTIFICATION may be left out. */
function onIntegration(verb: "ALTER" | "DROP" | "DESCRIBE", read: (cursor: Cursor) => Action): Handler {
  return {
    starts: [`${verb} INTEGRATION`, `${verb} NOTIFICATION INTEGRATION`],
    ddl: verb !== "DESCRIBE",
    parse(cursor) {
      cursor.next();
      cursor.accept("NOTIFICATION");
      cursor.expect("INTEGRATION");
      const ifExists = cursor.accept("IF", "EXISTS");
      const name = readObjectName(cursor);
      const action = read(cursor);
      return async (session, binds) => {
        const integration = findToChange(session, INTEGRATION, pathOf(name, session, binds), ifExists);
        if (integration && verb !== "DESCRIBE") session.requirePrivilege("OWNERSHIP", integration);
        return integration ? action(integration, session) : status();
      };
    },
  };
}

export const INTEGRATION_STATEMENTS: readonly Handler[] = [
  createIntegration,
  onIntegration("ALTER", (cursor) => {
    const isSet = cursor.expectAny("SET", "UNSET") === "SET";
    const changes = isSet ? readProperties(cursor) : Object.fromEntries(cursor.list(() => [cursor.take("word"), null]));
    return async (integration, session) => {
      await session.save({ put: [integrationOf(integration, changed(integration.properties, changes))] });
      return status();
    };
  }),
  onIntegration("DROP", () => async (integration, session) => {
    await session.save({ remove: [integration] });
    return status(`${nameOf(integration)} successfully dropped.`);
  }),
  onIntegration(
    "DESCRIBE",
    () =>
      async ({ properties }) =>
        tabulate<[string, string]>(
          { property: (name) => name, property_value: (_name, value) => value },
          Object.entries(properties),
        ),
  ),
];
