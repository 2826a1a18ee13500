// Other tools' recipes, byte for byte, faults included, so that their vaults need no rehashing.
import type { HashSettings } from "../settings";
import { and, join, sql, text, type Sql } from "../sql";
import type { BusinessKey, Recipe } from "./recipe";
import type { Value } from "./value-text";

/** They all cast, so dates and times follow the account's output formats, as they did under those tools. */
const cast = (value: Value): Sql => sql`CAST(${value.sql} AS VARCHAR)`;
const trimmed = (value: Value): Sql => sql`TRIM(${cast(value)})`;
const isBlank = (value: Value): Sql => sql`COALESCE(${trimmed(value)}, '') = ''`;
const isNull = (value: Value): Sql => sql`${value.sql} IS NULL`;

const allParts = (hubs: readonly BusinessKey[], childKeys: readonly Value[]): Value[] => [
  ...hubs.flatMap((hub) => hub.parts),
  ...childKeys,
];

function joined(words: readonly Sql[], separator = "||"): Sql {
  if (words.length <= 1) return words[0] ?? text("");
  return sql`
    CONCAT_WS(${text(separator)},
      ${join(words, ",\n")})`;
}

export function automateDvRecipe({
  separator,
  nullText = "^^",
  upperCase = ["keys", "hashdiffs"],
}: HashSettings): Recipe {
  const line = (values: readonly Value[], inUpperCase: boolean): Sql => {
    const cased = values.map((value) => (inUpperCase ? sql`UPPER(${trimmed(value)})` : trimmed(value)));
    return joined(
      cased.map((word) => sql`COALESCE(NULLIF(${word}, ''), ${text(nullText)})`),
      separator,
    );
  };
  const sortKey = (name: string): Buffer => Buffer.from(name.toLowerCase());
  return {
    stable: false,
    ignoresCase: upperCase.includes("keys"),
    partText: cast,
    isMissing: isBlank,
    keyText: (hubs, childKeys) => line(allParts(hubs, childKeys), upperCase.includes("keys")),
    hashdiffText: (attributes) =>
      line(
        attributes.toSorted((a, b) => Buffer.compare(sortKey(a.name), sortKey(b.name))),
        upperCase.includes("hashdiffs"),
      ),
  };
}

export function datavault4dbtRecipe(settings: HashSettings): Recipe {
  const { version, separator = "||", nullText = "^^", upperCase = [version === 1 ? "hashdiffs" : "keys"] } = settings;
  const replacements: readonly (readonly [string, string])[] =
    version === 1
      ? [
          ["\\", "\\\\"],
          [nullText, "--"],
        ]
      : [
          ["\\", "\\\\"],
          ['"', "dv4dbt-quote-replacement"],
          [nullText, "dv4dbt-null-replacement"],
          [separator, "dv4dbt-concat-replacement"],
        ];
  const word = (value: Sql): Sql => {
    const replaced = replacements.reduce(
      (inner, [from, to]) => sql`REPLACE(${inner}, ${text(from)}, ${text(to)})`,
      value,
    );
    return sql`COALESCE('"' || ${replaced} || '"', ${text(nullText)})`;
  };
  const line = (values: readonly Sql[], inUpperCase: boolean): Sql => {
    const words = joined(values.map(word), separator);
    return sql`TRANSLATE(${inUpperCase ? sql`UPPER(${words})` : words}, '\n\t\x0B\r', '')`;
  };
  return {
    stable: false,
    ignoresCase: upperCase.includes("keys"),
    partText: cast,
    isMissing: isNull,
    keyText: (hubs, childKeys) => line(allParts(hubs, childKeys).map(trimmed), upperCase.includes("keys")),
    hashdiffText: (attributes) =>
      line(attributes.map(settings.trimHashdiffs === false ? cast : trimmed), upperCase.includes("hashdiffs")),
    isEmpty: (attributes) => and(attributes.map(isNull)),
  };
}

export function dvosRecipe(hashedTenant: string | undefined): Recipe {
  const word = (value: Value): Sql => sql`COALESCE(NULLIF(${trimmed(value)}, ''), '-1')`;
  const hubWords = ({ collisionCode, parts }: BusinessKey): Sql[] => [
    text(hashedTenant === undefined ? collisionCode : `${hashedTenant}||${collisionCode}`),
    ...parts.map(word),
  ];
  return {
    stable: false,
    ignoresCase: true,
    partText: cast,
    isMissing: isBlank,
    keyText: (hubs, childKeys) => sql`UPPER(${joined([...hubs.flatMap(hubWords), ...childKeys.map(word)])})`,
    hashdiffText: (attributes) => joined(attributes.map((value) => sql`COALESCE(${trimmed(value)}, '')`)),
  };
}
