// A variable inside a literal of a source's SQL may be a secret, such as a salt, and a diff is shown to many.
import type { Deployment } from "../../compiler/deployment";
import type { SourceFacts } from "../../compiler/deployment/manifest";
import type { Variables } from "../../compiler/model";
import { childOf } from "../../compiler/model/places";
import { quoteText } from "../../syntax/quoting";
import { tokenize } from "../../syntax/tokens";
import type { DiffChange } from "./change";

/** Values by the names of their variables. */
export type Secrets = ReadonlyMap<string, string>;

const REFERENCE = /\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;
/** A shorter value is no secret, and would be found in other words. */
const SHORTEST = 4;

const valueOf = (variables: Variables, name: string): string | undefined =>
  childOf(variables, name) as string | undefined;

/** A `Vault.definition` leaves exactly these variables unfilled. */
export function secretsOf(definition: string | undefined, variables: Variables): Secrets {
  const names = [...(definition ?? "").matchAll(REFERENCE)].map(([, name = ""]) => name);
  return new Map(names.map((name) => [name, valueOf(variables, name) ?? ""]));
}

export function withSecrets(definition: string, variables: Variables): string {
  return definition.replace(REFERENCE, (written, name: string, fallback?: string) => {
    const value = valueOf(variables, name);
    return value ? JSON.stringify(value).slice(1, -1) : (fallback ?? value ?? written);
  });
}

/**
 * The literals, as written, by which the account reads or has read rows, and which neither model gives with today's
 * variables. Any of them may be a secret's earlier value.
 */
export function formerLiterals(before: Deployment | undefined, after: Deployment): string[] {
  const today = [...(before?.sources ?? []), ...after.sources].flatMap(({ entry }) => presentSql(entry.facts));
  const known = new Set(today.flatMap(literalsIn));
  const recorded = [...after.live.manifest.sources.values()].flatMap(({ facts }) => [
    ...presentSql(facts),
    ...Object.values(facts.tables).flatMap(({ earlier }) => earlier.flatMap(({ reading }) => Object.values(reading))),
    ...facts.editions.flatMap(({ where, checks = "" }) => [where, checks]),
  ]);
  return [...new Set(recorded.flatMap(literalsIn))].filter((literal) => !known.has(literal));
}

const presentSql = ({ where, checks = "", rule, tables }: SourceFacts): string[] => [
  where,
  checks,
  rule?.query ?? "",
  ...Object.values(tables).flatMap(({ reading }) => Object.values(reading)),
];

const literalsIn = (sql: string): string[] =>
  tokenize(sql).flatMap(({ kind, value, start, end }) =>
    kind === "string" && value.length >= SHORTEST ? sql.slice(start, end) : [],
  );

/** Puts each variable back in the place of its value. SQL is indented, so that goes line by line. */
export function concealer(all: readonly Secrets[], literals: readonly string[] = []): (text: string) => string {
  const parts = [
    ...all.flatMap((secrets) => [...secrets].map(([name, value]) => [`\${${name}}`, value] as const)),
    ...literals.map((literal) => ["'…'", literal] as const),
  ]
    .flatMap(([shown, value]) => value.split("\n").map((line) => [shown, line.trim()] as const))
    .filter(([, line]) => line.length >= SHORTEST)
    .flatMap(([shown, line]) => spellingsOf(line).map((spelling) => [shown, spelling] as const))
    .sort(([, a], [, b]) => b.length - a.length);
  return (text) => parts.reduce((soFar, [shown, line]) => soFar.replaceAll(line, () => shown), text);
}

/** SQL may stand in a literal, as a procedure's body does, and that in another. */
function spellingsOf(line: string): string[] {
  const escaped = (text: string): string[] => [text, text.replace(/[\\']/g, "$&$&"), quoteText(text).slice(1, -1)];
  return [...new Set(escaped(line).flatMap(escaped))];
}

export function secretChanges(before: Secrets, after: Secrets): DiffChange[] {
  return [...after].flatMap(([name, value]) => {
    if ((before.get(name) ?? value) === value) return [];
    const reason = "It has another value, which is not shown, since it stands in a literal and may be a secret.";
    return { part: "model", action: "update", object: `\${${name}}`, reason, diff: "" };
  });
}
