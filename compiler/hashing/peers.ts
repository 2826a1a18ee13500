// Other tools' recipes, byte for byte, faults included, so that their vaults need no rehashing.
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

function joined(words: readonly Sql[]): Sql {
  if (words.length <= 1) return words[0] ?? text("");
  return sql`
    CONCAT_WS('||',
      ${join(words, ",\n")})`;
}

export function automateDvRecipe(): Recipe {
  const word = (value: Value): Sql => sql`COALESCE(NULLIF(UPPER(${trimmed(value)}), ''), '^^')`;
  const sortKey = (name: string): Buffer => Buffer.from(name.toLowerCase());
  return {
    stable: false,
    partText: cast,
    isMissing: isBlank,
    keyText: (hubs, childKeys) => joined(allParts(hubs, childKeys).map(word)),
    hashdiffText: (attributes) =>
      joined(attributes.toSorted((a, b) => Buffer.compare(sortKey(a.name), sortKey(b.name))).map(word)),
  };
}

const DATAVAULT4DBT_REPLACEMENTS = {
  1: [
    ["\\", "\\\\"],
    ["^^", "--"],
  ],
  2: [
    ["\\", "\\\\"],
    ['"', "dv4dbt-quote-replacement"],
    ["^^", "dv4dbt-null-replacement"],
    ["||", "dv4dbt-concat-replacement"],
  ],
} as const;

export function datavault4dbtRecipe(version: 1 | 2): Recipe {
  const replacements: readonly (readonly [string, string])[] = DATAVAULT4DBT_REPLACEMENTS[version];
  const word = (value: Value): Sql => {
    const replaced = replacements.reduce(
      (inner, [from, to]) => sql`REPLACE(${inner}, ${text(from)}, ${text(to)})`,
      trimmed(value),
    );
    return sql`COALESCE('"' || ${replaced} || '"', '^^')`;
  };
  const line = (values: readonly Value[], upperCase: boolean): Sql => {
    const words = joined(values.map(word));
    return sql`TRANSLATE(${upperCase ? sql`UPPER(${words})` : words}, '\n\t\x0B\r', '')`;
  };
  return {
    stable: false,
    partText: cast,
    isMissing: isNull,
    keyText: (hubs, childKeys) => line(allParts(hubs, childKeys), version === 2),
    hashdiffText: (attributes) => line(attributes, version === 1),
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
    partText: cast,
    isMissing: isBlank,
    keyText: (hubs, childKeys) => sql`UPPER(${joined([...hubs.flatMap(hubWords), ...childKeys.map(word)])})`,
    hashdiffText: (attributes) => joined(attributes.map((value) => sql`COALESCE(${trimmed(value)}, '')`)),
  };
}
