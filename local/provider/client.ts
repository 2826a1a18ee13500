import { setImmediate } from "node:timers/promises";
import { type Cell, type Connection, records, type Result, SqlError } from "../../syntax/connection";
import { quoteName, quoteText } from "../../syntax/quoting";
import type { SchemaObject } from "./names";

export type Row = Readonly<Record<string, Cell>>;

const USAGE_COMMENT = '--terraform_provider_usage_tracking {"json_schema_version":"1"}';
const DOES_NOT_EXIST = /does not exist/i;

/** One operation's session. */
export class Client {
  constructor(private readonly connection: Connection) {}

  /** Sends the parts that are text as one statement. Other operations get their turn first, as over a network. */
  async run(...parts: readonly (string | false | undefined)[]): Promise<Result> {
    await setImmediate();
    return this.connection.execute([...parts.filter(Boolean), USAGE_COMMENT].join(" "));
  }

  async rows(statement: string): Promise<Row[]> {
    return records(await this.run(statement));
  }

  async drop(kind: string, name: string): Promise<void> {
    await this.run("DROP", kind, "IF EXISTS", name);
  }

  /** The row of `SHOW` for one object. `LIKE` ignores case and has wildcards, so the name is compared again. */
  async show(kinds: string, object: Partial<SchemaObject> & { readonly name: string }): Promise<Row | undefined> {
    const { database, schema } = object;
    const container =
      database && (schema ? `SCHEMA ${quoteName(database, schema)}` : `DATABASE ${quoteName(database)}`);
    const scope = container ? ` IN ${container}` : "";
    try {
      const rows = await this.rows(`SHOW ${kinds} LIKE ${quoteText(object.name)}${scope}`);
      return rows.find((row) => row.name === object.name);
    } catch (error) {
      if (error instanceof SqlError && DOES_NOT_EXIST.test(error.message)) return undefined;
      throw error;
    }
  }

  /** The parameters that are set on the object itself. */
  async ownParameters(kind: string, name: string): Promise<Map<string, string>> {
    const rows = await this.rows(`SHOW PARAMETERS IN ${kind} ${name}`);
    return new Map(rows.filter(({ level }) => level === kind).map(({ key, value }) => [key ?? "", value ?? ""]));
  }
}

/** Runs a step whose failure the real provider only logs, at a level that users do not see. */
export async function quietly<T>(step: Promise<T>): Promise<T | undefined> {
  try {
    return await step;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}
