// SHOW stops at 10,000 rows, so a schema's objects are read a page at a time.
// https://docs.snowflake.com/en/sql-reference/sql/show-views#usage-notes
import { quoteName } from "../../syntax/quoting";
import { raw, sql, text, type Sql } from "../sql";
import { ofShown, together, type Fields, type Inquiry } from "../deployment/probes";

export const MOST_SHOWN = 10_000;

export interface Named {
  schema: string;
  name: string;
}

export const NAMED = { schema: sql`"schema_name"`, name: sql`"name"` };

interface Page {
  readonly schema: string;
  /** The last name of the page before. */
  readonly after?: string;
}

/** Every object of a kind, such as `VIEWS`, in these schemas. */
export function* listAll<Row extends Named>(
  kinds: string,
  database: string,
  schemas: readonly string[],
  fields: Fields<Row>,
  subject = kinds.toLowerCase().replace(" ", "-"),
): Inquiry<Row[]> {
  const show = ({ schema, after }: Page): Sql => {
    const from = after !== undefined && sql` FROM ${text(after)}`;
    return sql`SHOW ${raw(kinds)} IN SCHEMA ${raw(quoteName(database, schema))} LIMIT ${MOST_SHOWN}${from}`;
  };
  const found = new Map<string, Row>();
  let pages: Page[] = [...new Set(schemas)].map((schema) => ({ schema }));
  for (let round = 1; pages.length > 0; round++) {
    const parts = pages.map((page) => ({ show: show(page), fields }));
    const { rows } = yield* together({ rows: ofShown<Row>(round === 1 ? subject : `${subject}-${round}`, parts) });
    for (const row of rows) found.set(quoteName(row.schema, row.name), row);
    pages = pages.flatMap(({ schema }) => {
      const names = rows.flatMap((row) => (row.schema === schema ? row.name : []));
      return names.length < MOST_SHOWN ? [] : { schema, after: names.sort().at(-1) };
    });
  }
  return [...found.values()];
}
