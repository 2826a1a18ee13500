import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import { type Client, quietly, type Row } from "../client";
import { queryOf } from "../definition";
import { fullName, looseSql, schemaObject, stringBoolean } from "../names";
import { alterProperties, assignments, asText, COMMENT, readFlag, unless } from "../properties";
import { type Change, readBack, type ResourceType } from "../resource";

const inputs = z.strictObject({
  ...schemaObject,
  statement: z.string().min(1),
  copyGrants: z.boolean().optional(),
  isSecure: stringBoolean.optional(),
  changeTracking: stringBoolean.optional(),
  comment: z.string().optional(),
});

/** What the provider reads of a view and the stand-in takes no input for. Whatever it finds there is a change. */
type Readings = {
  /** Those with a comment or a policy. */
  readonly columns?: readonly string[];
  readonly rowAccessPolicy?: string;
  readonly aggregationPolicy?: string;
  readonly dataMetricFunctions?: readonly string[];
};

type Inputs = z.infer<typeof inputs> & Readings;

async function readAttached(client: Client, name: string): Promise<Readings> {
  const references = (listing: string): Promise<Row[]> =>
    client.rows(
      `SELECT * FROM TABLE (SNOWFLAKE.INFORMATION_SCHEMA.${listing} ` +
        `(REF_ENTITY_NAME => ${asText(name)}, REF_ENTITY_DOMAIN => 'VIEW'))`,
    );
  const policies = await references("POLICY_REFERENCES");
  const metrics = await references("DATA_METRIC_FUNCTION_REFERENCES");
  const columns = (await quietly(client.rows(`DESCRIBE VIEW ${name}`))) ?? [];
  const nameIn = (row: Row, ...parts: string[]): string => quoteName(...parts.map((part) => row[part] ?? ""));
  const policy = (kind: string): string | undefined => {
    const row = policies.find(({ POLICY_KIND }) => POLICY_KIND === kind);
    return row && nameIn(row, "POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME");
  };
  return {
    columns: columns
      .filter((column) => column.comment || policies.some(({ REF_COLUMN_NAME }) => REF_COLUMN_NAME === column.name))
      .map((column) => column.name ?? ""),
    rowAccessPolicy: policy("ROW_ACCESS_POLICY"),
    aggregationPolicy: policy("AGGREGATION_POLICY"),
    dataMetricFunctions: metrics.map((row) => {
      const on = (JSON.parse(row.REF_ARGUMENTS ?? "[]") as { name: string }[]).map((column) => quoteName(column.name));
      return `${nameIn(row, "METRIC_DATABASE_NAME", "METRIC_SCHEMA_NAME", "METRIC_NAME")} ON (${on.join(", ")})`;
    }),
  };
}

async function detach(client: Client, { olds, news, changed }: Change<Inputs>): Promise<void> {
  const alter = `ALTER VIEW ${fullName(news)}`;
  for (const metric of changed.has("dataMetricFunctions") ? (olds.dataMetricFunctions ?? []) : []) {
    await client.run(alter, "DROP DATA METRIC FUNCTION", metric);
  }
  if (changed.has("rowAccessPolicy")) await client.run(alter, "DROP ROW ACCESS POLICY", olds.rowAccessPolicy);
  if (changed.has("aggregationPolicy")) await client.run(alter, "UNSET AGGREGATION POLICY");
}

async function read(client: Client, state: Inputs): Promise<Inputs | undefined> {
  const row = await client.show("VIEWS", state);
  if (!row) return undefined;
  return {
    ...state,
    ...(await readAttached(client, fullName(state))),
    statement: queryOf(row.text ?? "", fullName(state)),
    isSecure: readFlag(state.isSecure, row.is_secure === "true"),
    changeTracking: readFlag(state.changeTracking, row.change_tracking === "ON"),
    comment: row.comment || undefined,
  };
}

const setTracking = (client: Client, view: Inputs): Promise<unknown> =>
  client.run("ALTER VIEW", fullName(view), "SET CHANGE_TRACKING =", view.changeTracking ?? "false");

async function define(client: Client, view: Inputs, replace: boolean): Promise<Inputs> {
  await client.run(
    replace ? "CREATE OR REPLACE" : "CREATE",
    view.isSecure === "true" && "SECURE",
    `VIEW ${fullName(view)}`,
    replace && view.copyGrants && "COPY GRANTS",
    ...assignments(COMMENT, view),
    `AS ${view.statement}`,
  );
  if (view.changeTracking) await setTracking(client, view);
  return readBack(read(client, view));
}

export const view: ResourceType<Inputs> = {
  inputs,
  autoNamed: true,
  replacedBy: ["database", "schema"],
  comparedAs: { statement: looseSql, isSecure: unless("false"), changeTracking: unless("false") },
  id: fullName,
  read,
  create: (client, news) => define(client, news, false),

  async update(client, change) {
    const { olds, news, changed } = change;
    const name = fullName(news);
    if (changed.has("name")) await client.run("ALTER VIEW", fullName(olds), "RENAME TO", name);
    // Pulumi shows an update, but the view is replaced, and that breaks its streams.
    if (changed.has("statement") || changed.has("columns")) return define(client, news, true);
    await alterProperties(client, `VIEW ${name}`, COMMENT, change);
    if (changed.has("isSecure"))
      await client.run("ALTER VIEW", name, news.isSecure === "true" ? "SET" : "UNSET", "SECURE");
    if (changed.has("changeTracking")) await setTracking(client, news);
    await detach(client, change);
    return readBack(read(client, news));
  },

  delete: (client, state) => client.drop("VIEW", fullName(state)),
};
