// SQL is built from fragments. A bare string does not fit into one, so a name or a value cannot go in unquoted.
import { formatDataType, type DataType } from "../syntax/data-types";
import { quoteBlock, quoteName, quoteText } from "../syntax/quoting";
import type { ObjectName } from "./vault";

/** Stands for a line break that is part of a user's text, and so must not be indented. */
const KEPT_BREAK = "\0";

export class Sql {
  constructor(readonly layout: string) {}

  toString(): string {
    return this.layout.replaceAll(KEPT_BREAK, "\n");
  }
}

/** `false` and `undefined` are left out, and so is a line that holds nothing else. */
export type Part = Sql | number | false | undefined;

const dedented = new WeakMap<TemplateStringsArray, readonly string[]>();

/** Removes the template's own margin, and indents each fragment as deep as the line that it stands on. */
export function sql(template: TemplateStringsArray, ...parts: readonly Part[]): Sql {
  let pieces = dedented.get(template);
  if (!pieces) dedented.set(template, (pieces = dedent(template.raw)));

  let layout = "";
  let indent = "";
  for (const [index, piece] of pieces.entries()) {
    const lastLine = piece.includes("\n") ? piece.slice(piece.lastIndexOf("\n") + 1) : undefined;
    if (lastLine !== undefined) indent = lastLine.slice(0, lastLine.length - lastLine.trimStart().length);
    const part = parts[index];
    const inserted = part instanceof Sql ? part.layout : typeof part === "number" ? String(part) : "";
    const next = pieces[index + 1];
    const aloneOnLine = lastLine === indent && (next?.startsWith("\n") || (next === "" && index === parts.length - 1));
    if (inserted === "" && aloneOnLine) layout += piece.slice(0, piece.lastIndexOf("\n"));
    else layout += piece + (indent ? inserted.replace(/\n(?!\n)/g, `\n${indent}`) : inserted);
  }
  return new Sql(layout.replace(/^\n+/, ""));
}

function dedent(pieces: readonly string[]): readonly string[] {
  const margin = /^\n( *)/.exec(pieces[0] ?? "")?.[1];
  return margin === undefined ? pieces : pieces.map((piece) => piece.replaceAll(`\n${margin}`, "\n"));
}

/** SQL that the user wrote, or that is already quoted. Its lines stay as they are. */
export function raw(text: string): Sql {
  return new Sql(text.replaceAll("\n", KEPT_BREAK));
}

/** A user's expression in brackets. A comment at its end must not swallow the closing one. */
export function expression(text: string): Sql {
  return raw(/--|\/\//.test(text) ? `(${text.trim()}\n)` : `(${text.trim()})`);
}

export function id(name: string): Sql {
  return raw(quoteName(name));
}

export function objectId({ database, schema, name }: ObjectName): Sql {
  return raw(quoteName(database, schema, name));
}

export function text(value: string | undefined): Sql {
  return new Sql(value === undefined ? "NULL" : quoteText(value));
}

export function typeName(type: DataType): Sql {
  return new Sql(formatDataType(type));
}

export function join(parts: readonly Part[], separator: string): Sql {
  const layouts = parts.flatMap((part) => (part instanceof Sql ? part.layout : typeof part === "number" ? part : []));
  return new Sql(layouts.filter((layout) => layout !== "").join(separator));
}

const SHORT_LINE = 90;

/** On one line if that is short, and otherwise one part to a line. */
function fitted(parts: readonly Part[], inline: string, broken: string): Sql {
  const line = join(parts, inline);
  return line.layout.length <= SHORT_LINE && !line.layout.includes("\n") ? line : join(parts, broken);
}

/** Separated by commas, with as many to a line as fit. */
export function list(parts: readonly Part[]): Sql {
  const rows: string[] = [];
  for (const part of parts) {
    const { layout } = join([part], "");
    const last = rows.at(-1);
    const fits = last !== undefined && last.length + layout.length < SHORT_LINE && !`${last}${layout}`.includes("\n");
    if (layout === "") continue;
    if (fits) rows[rows.length - 1] = `${last}, ${layout}`;
    else rows.push(last === undefined ? layout : layout.replaceAll("\n", "\n  "));
  }
  return new Sql(rows.join(",\n  "));
}

/** The condition that keeps every row. `and` and `where` leave it out. */
export const ALWAYS = new Sql("TRUE");

export function and(parts: readonly Part[]): Sql {
  const all = fitted(
    parts.filter((part) => part !== ALWAYS),
    " AND ",
    "\n  AND ",
  );
  return all.layout === "" ? ALWAYS : all;
}

export function where(condition: Sql | undefined): Sql | undefined {
  return condition === undefined || condition === ALWAYS ? undefined : sql`WHERE ${condition}`;
}

/** Unlike `COUNT_IF`, which Snowflake lets give null, this is 0 where no row counts. */
export function countWhere(condition: Sql): Sql {
  return sql`COUNT(IFF(${condition}, 1, NULL))`;
}

export function or(parts: readonly Part[]): Sql {
  return fitted(parts, " OR ", "\n  OR ");
}

export function lines(parts: readonly Part[]): Sql {
  return join(parts, "\n");
}

export function paragraphs(parts: readonly Part[]): Sql {
  return join(parts, "\n\n");
}

export function ifThen(condition: Sql, steps: Part): Sql {
  return sql`
    IF (${condition}) THEN
      ${steps}
    END IF;`;
}

export function unionAll(queries: readonly Part[]): Sql {
  return join(queries, "\nUNION ALL\n");
}

/** A one-line comment. A name in it may hold a line break, which would end the comment. */
export function comment(words: string): Sql {
  return new Sql(`-- ${words.replace(/[\p{Cc}\u2028\u2029]/gu, " ")}`);
}

/** A column of the table with this alias. */
export function columnOf(alias: string, name: string): Sql {
  return raw(`${alias}.${quoteName(name)}`);
}

/** A scripting block as one statement that every client can send. */
export function immediate(block: Sql | string): string {
  return `EXECUTE IMMEDIATE ${quoteBlock(`\n${String(block)}\n`)}`;
}
