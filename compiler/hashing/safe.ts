// The recipe `safe`: two different inputs never give the same text.
import { isSemiStructured } from "../../syntax/data-types";
import { join, sql, text, type Sql } from "../sql";
import type { Recipe } from "./recipe";
import { valueText, type Value } from "./value-text";

export function safeRecipe(hashedTenant: string | undefined): Recipe {
  const prefix = (code: string): Sql =>
    text([hashedTenant, code].flatMap((word) => (word === undefined ? [] : escapeLiteral(word))).join("||"));

  return {
    stable: true,
    ignoresCase: true,
    partText: valueText,
    isMissing: (part) =>
      mayBeBlank(part) ? sql`COALESCE(TRIM(${valueText(part)}), '') = ''` : sql`${part.sql} IS NULL`,
    keyText: (hubs, childKeys) => {
      const words = hubs.flatMap((hub) => [prefix(hub.collisionCode), ...hub.parts.map(keyPart)]);
      return sql`
        UPPER(CONCAT_WS('||',
          ${join([...words, ...childKeys.map(keyPart)], ",\n")}))`;
    },
    hashdiffText: (attributes) => {
      const terms = attributes
        .toSorted((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)))
        .map((value) => sql`COALESCE(${text(`${value.name}=`)} || ${escaped(value, valueText(value))} || '|', '')`);
      if (terms.length <= 1) return terms[0] ?? text("");
      return sql`
        CONCAT(
          ${join(terms, ",\n")})`;
    },
  };
}

function keyPart(part: Value): Sql {
  const trimmed = mayBeBlank(part) ? sql`TRIM(${valueText(part)})` : valueText(part);
  return sql`CASE COALESCE(${trimmed}, '') WHEN '' THEN '-1' WHEN '-1' THEN '\\-1' ELSE ${escaped(part, trimmed)} END`;
}

function mayBeBlank({ type }: Value): boolean {
  return type.kind === "VARCHAR" || type.kind === "BINARY";
}

/** The text of a number or a time holds neither character, so it needs no work. */
function escaped({ type }: Value, words: Sql): Sql {
  if (type.kind !== "VARCHAR" && !isSemiStructured(type)) return words;
  return sql`REPLACE(REPLACE(${words}, '\\', '\\\\'), '|', '\\|')`;
}

function escapeLiteral(word: string): string {
  return word.replace(/[\\|]/g, "\\$&");
}
