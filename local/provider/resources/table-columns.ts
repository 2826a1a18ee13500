import { z } from "zod";
import { formatDataType, parseDataType } from "../../../syntax/data-types";
import { quoteName, quoteText } from "../../../syntax/quoting";
import type { Client } from "../client";
import { identifier } from "../names";

function spelledOut(type: string): string | undefined {
  try {
    return formatDataType(parseDataType(type));
  } catch {
    return undefined;
  }
}

export const column = z.strictObject({
  name: identifier,
  type: z.string().refine(spelledOut, "expected a type that the local target has"),
  nullable: z.boolean().optional(),
  comment: z.string().optional(),
});

export type Column = z.infer<typeof column>;

/** With every default filled in, which is how two columns are compared. */
export const complete = ({ name, type, nullable = true, comment = "" }: Column): Required<Column> => ({
  name,
  type: spelledOut(type) ?? type,
  nullable,
  comment,
});

export function definition(given: Column): string {
  const { name, type, nullable, comment } = complete(given);
  return [quoteName(name), type, !nullable && "NOT NULL", comment && `COMMENT ${quoteText(comment)}`]
    .filter(Boolean)
    .join(" ");
}

export async function readColumns(client: Client, table: string): Promise<Column[]> {
  return (await client.rows(`DESCRIBE TABLE ${table}`)).map((row) => ({
    name: row.name ?? "",
    type: row.type ?? "",
    nullable: row["null?"] === "Y",
    comment: row.comment ?? "",
  }));
}

/** Columns are matched by name, so the real provider drops a renamed one with its values, and so does this. */
export async function alterColumns(client: Client, table: string, olds: Column[], news: Column[]): Promise<void> {
  const alter = (...parts: string[]): Promise<unknown> => client.run("ALTER TABLE", table, ...parts);
  const before = new Map(olds.map((old) => [old.name, complete(old)]));
  const removed = olds.filter((old) => !news.some(({ name }) => name === old.name));
  if (removed.length > 0) await alter("DROP COLUMN", removed.map(({ name }) => quoteName(name)).join(", "));
  for (const added of news.filter(({ name }) => !before.has(name))) await alter("ADD COLUMN", definition(added));
  for (const { name, type, nullable, comment } of news.map(complete)) {
    const old = before.get(name);
    if (!old) continue;
    const target = `ALTER COLUMN ${quoteName(name)}`;
    if (type !== old.type) await alter(target, "SET DATA TYPE", type);
    if (nullable !== old.nullable) await alter(target, nullable ? "DROP NOT NULL" : "SET NOT NULL");
    if (comment !== old.comment) await alter(target, comment ? `COMMENT ${quoteText(comment)}` : "UNSET COMMENT");
  }
}
