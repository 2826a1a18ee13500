// Somebody else's policy on a table that loaders read. Masked, they would hash and store the mask. Filtered, they would
// miss rows and store keys twice. Snowflake does not say what a policy does for a role, so that is tried out.
import { DataTypeError, parseDataType } from "../../syntax/data-types";
import { quoteName } from "../../syntax/quoting";
import { ruleLevel } from "../model/rules";
import { unquoted } from "../objects/ddl";
import { maskedColumns } from "../objects/masking-policy/attached";
import type { Plan } from "../plan";
import { sampleOf } from "../privacy/clear-sight";
import { expression, id, objectId, raw, sql, text, unionAll, type Sql } from "../sql";
import type { ObjectName } from "../vault";
import { chunks } from "./blocks";
import { objectLabel, type Finding } from "./findings";
import type { Live } from "./live";
import { keyOf, objectKey, tableEntry } from "./manifest";
import { OBJECTS_PER_QUERY, type Answer, type Inquiry } from "./probes";

interface Input {
  readonly name: ObjectName;
  /** Those that loaders read, and that have no policy of the model's. */
  readonly columns: readonly string[];
}

/** Undefined where nothing tells. */
type IsClear = boolean | undefined;

const NAME = String.raw`(?:"(?:[^"]|"")*"|[^\s",.()]+)`;
const MASKED_COLUMN = new RegExp(String.raw`^\s*(${NAME}).*? WITH MASKING POLICY (${NAME}(?:\.${NAME})*)`, "gm");
const ROWS_SAMPLED = 1000;

function inputsOf({ vault, tables, graphs }: Plan, live: Live): Input[][] {
  if (graphs.length === 0) return [];
  const stored = tables.filter((table) => live.tables.has(objectKey(keyOf("table", table))));
  const own = stored.map((table) => {
    const recorded = live.manifest.tables.get(tableEntry(table))?.facts ?? {};
    const modelled = [table, recorded].flatMap(maskedColumns).map(({ column }) => column);
    return {
      name: table.name,
      columns: table.columns.map(({ name }) => name).filter((name) => !modelled.includes(name)),
    };
  });
  // Each is asked about alone, since it may not be there yet.
  const foreign = vault.sources.flatMap(({ origin, columns }) =>
    origin.kind === "table" && !origin.owned && !vault.settings.readOnly
      ? [[{ name: origin.table, columns: columns.map(({ name }) => name) }]]
      : [],
  );
  return [...chunks(own, OBJECTS_PER_QUERY), ...foreign];
}

export function* guardSight(plan: Plan, live: Live): Inquiry<Finding[]> {
  const level = ruleLevel("masked-input", plan.vault.settings.rules);
  const groups = level === "off" ? [] : inputsOf(plan, live);
  if (groups.length === 0) return [];
  const definition = ({ name }: Input, index: number): Sql =>
    sql`SELECT '${index}' AS "place", GET_DDL('TABLE', ${text(String(objectId(name)))}) AS "ddl"`;
  const answers = yield groups.map((inputs, index) => {
    const query = sql`SELECT * FROM (${unionAll(inputs.map(definition))}) WHERE CONTAINS("ddl", ' POLICY ')`;
    return { name: `definitions-${index + 1}`, query: String(query), mayFail: true };
  });

  const findings: Finding[] = [];
  let asked = 0;
  const tryOut = function* (query: Sql): Inquiry<Answer[number] | undefined> {
    const [[row] = []] = yield [{ name: `sight-${++asked}`, query: String(query), mayFail: true }];
    return row;
  };
  const report = ({ name }: Input, isClear: IsClear, policy: string, harm: string): void => {
    if (isClear) return;
    const reason =
      isClear === false
        ? `${policy} holds for the deploying role, whose loaders would ${harm}. Have its owner let that role through.`
        : `${policy} cannot be tried out. Unless it lets the deploying role through, loaders will ${harm}.`;
    const severity = isClear === false && level === "error" ? "refusal" : "warning";
    findings.push({ action: "update", object: objectLabel(name), reason: `${reason} [masked-input]`, severity });
  };
  for (const [index, answer] of answers.entries()) {
    for (const { place, ddl } of answer) {
      const input = groups[index]?.[Number(place)];
      if (!input || !ddl) continue;
      if (ddl.includes(" WITH ROW ACCESS POLICY ")) {
        report(
          input,
          yield* seesAllRows(input.name, tryOut),
          "Its row access policy",
          "miss rows and store keys twice",
        );
      }
      for (const [, written = "", policy = ""] of ddl.matchAll(MASKED_COLUMN)) {
        const column = unquoted(written);
        if (!input.columns.includes(column)) continue;
        const isClear = (yield* passesSample(policy, tryOut)) ?? (yield* showsValues(input.name, column, tryOut));
        report(input, isClear, `The masking policy on ${column}`, "hash and store the mask");
      }
    }
  }
  return findings;
}

type TryOut = (query: Sql) => Inquiry<Answer[number] | undefined>;

const verdict = (row: Answer[number] | undefined): IsClear => (row?.clear ? row.clear === "true" : undefined);

/** A policy does not filter the count that Snowflake keeps. A view has none, and an empty table proves nothing. */
function* seesAllRows(table: ObjectName, tryOut: TryOut): Inquiry<IsClear> {
  return verdict(
    yield* tryOut(sql`
      SELECT TO_VARCHAR((SELECT COUNT(*) FROM ${objectId(table)}) >= NULLIF(ROW_COUNT, 0)) AS "clear"
      FROM ${id(table.database)}.INFORMATION_SCHEMA.TABLES
      WHERE TABLE_SCHEMA = ${text(table.schema)} AND TABLE_NAME = ${text(table.name)}`),
  );
}

/** Runs the policy's body on a known value, where the role may read it and it takes no other column. */
function* passesSample(policy: string, tryOut: TryOut): Inquiry<IsClear> {
  const described = yield* tryOut(sql`DESCRIBE MASKING POLICY ${raw(policy)}`);
  const [, parameter, type] = /^\((\w+) (\w+)\)$/.exec(described?.signature ?? "") ?? [];
  if (!described?.body || !parameter || !type) return undefined;
  let value: Sql;
  try {
    ({ value } = sampleOf(parseDataType(type)));
  } catch (error) {
    if (error instanceof DataTypeError) return undefined;
    throw error;
  }
  return verdict(
    yield* tryOut(sql`
      SELECT TO_VARCHAR(EQUAL_NULL(${expression(described.body)}, ${value})) AS "clear"
      FROM (SELECT ${value} AS ${raw(quoteName(parameter))})`),
  );
}

/** One value in many rows is a mask. Several may be too, as where the mask is a hash. */
function* showsValues(table: ObjectName, column: string, tryOut: TryOut): Inquiry<IsClear> {
  return verdict(
    yield* tryOut(sql`
      SELECT IFF(COUNT(*) > 1 AND COUNT(DISTINCT HASH(v)) = 1, 'false', NULL) AS "clear"
      FROM (SELECT ${id(column)} AS v FROM ${objectId(table)} LIMIT ${ROWS_SAMPLED})`),
  );
}
