import { z } from "zod";
import { quoteName } from "../../../syntax/quoting";
import { type Client, quietly, type Row } from "../client";
import { queryOf } from "../definition";
import { canonical, fullName, identifier, looseSql, schemaObject, stringBoolean, threePartName } from "../names";
import { alterProperties, assignments, asText, COMMENT, readFlag, unless } from "../properties";
import { type Change, readBack, type ResourceType } from "../resource";

const column = z.strictObject({
  columnName: identifier,
  comment: z.string().optional(),
  maskingPolicy: z.strictObject({ policyName: threePartName, usings: z.array(identifier).min(1) }).optional(),
});

type Column = z.infer<typeof column>;

/** The provider overlooks a list of mere names that it reads and was not given. */
const saysMore = (columns: readonly Column[]): boolean => columns.some((each) => each.comment ?? each.maskingPolicy);

const inputs = z.strictObject({
  ...schemaObject,
  statement: z.string().min(1),
  columns: z.array(column).refine(saysMore, "the stand-in takes columns only with a policy or a comment").optional(),
  copyGrants: z.boolean().optional(),
  isSecure: stringBoolean.optional(),
  changeTracking: stringBoolean.optional(),
  comment: z.string().optional(),
});

/** What the provider reads of a view and the stand-in takes no input for. Whatever it finds there is a change. */
type Readings = {
  readonly rowAccessPolicy?: string;
  readonly aggregationPolicy?: string;
  readonly dataMetricFunctions?: readonly string[];
};

type Inputs = z.infer<typeof inputs> & Readings;

async function readAttached(client: Client, name: string): Promise<Readings & Pick<Inputs, "columns">> {
  const references = (listing: string): Promise<Row[]> =>
    client.rows(
      `SELECT * FROM TABLE (SNOWFLAKE.INFORMATION_SCHEMA.${listing} ` +
        `(REF_ENTITY_NAME => ${asText(name)}, REF_ENTITY_DOMAIN => 'VIEW'))`,
    );
  const policies = await references("POLICY_REFERENCES");
  const metrics = await references("DATA_METRIC_FUNCTION_REFERENCES");
  const described = (await quietly(client.rows(`DESCRIBE VIEW ${name}`))) ?? [];
  const nameIn = (row: Row, ...parts: string[]): string => quoteName(...parts.map((part) => row[part] ?? ""));
  const policy = (kind: string): string | undefined => {
    const row = policies.find(({ POLICY_KIND }) => POLICY_KIND === kind);
    return row && nameIn(row, "POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME");
  };
  const columns = described.map(({ name, comment }): Column => {
    const columnName = name ?? "";
    const mask = policies.find(({ REF_COLUMN_NAME }) => REF_COLUMN_NAME === columnName);
    const maskingPolicy = mask && {
      policyName: nameIn(mask, "POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME"),
      usings: [columnName, ...(JSON.parse(mask.REF_ARG_COLUMN_NAMES ?? "[]") as string[])],
    };
    return { columnName, ...(comment && { comment }), ...(maskingPolicy && { maskingPolicy }) };
  });
  return {
    columns: saysMore(columns) ? columns : [],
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

function columnText({ columnName, maskingPolicy: mask, comment }: Column): string {
  const using = mask?.usings.map((name) => quoteName(name)).join(", ");
  const clauses = [
    mask && `MASKING POLICY ${canonical(mask.policyName)} USING (${using})`,
    comment && `COMMENT ${asText(comment)}`,
  ];
  return [quoteName(columnName), ...clauses].filter(Boolean).join(" ");
}

async function define(client: Client, view: Inputs, replace: boolean): Promise<Inputs> {
  await client.run(
    replace ? "CREATE OR REPLACE" : "CREATE",
    view.isSecure === "true" && "SECURE",
    `VIEW ${fullName(view)}`,
    !!view.columns?.length && `(${view.columns.map(columnText).join(", ")})`,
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
  comparedAs: {
    statement: looseSql,
    columns: (all: Column[]) => all.map(columnText),
    isSecure: unless("false"),
    changeTracking: unless("false"),
  },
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
