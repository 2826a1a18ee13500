// A variable inside a literal of a source's SQL may be a secret, such as a salt, and a diff is shown to many.
import type { Variables } from "../../compiler/model";
import { childOf } from "../../compiler/model/places";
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

/** Puts each variable back in the place of its value. SQL is indented, so that goes line by line. */
export function concealer(...all: Secrets[]): (text: string) => string {
  const parts = all
    .flatMap((secrets) => [...secrets])
    .flatMap(([name, value]) => value.split("\n").map((line) => [name, line.trim()] as const))
    .filter(([, line]) => line.length >= SHORTEST)
    .sort(([, a], [, b]) => b.length - a.length);
  return (text) => parts.reduce((soFar, [name, line]) => soFar.replaceAll(line, () => `\${${name}}`), text);
}

export function secretChanges(before: Secrets, after: Secrets): DiffChange[] {
  return [...after].flatMap(([name, value]) => {
    if ((before.get(name) ?? value) === value) return [];
    const reason = "It has another value, which is not shown, since it stands in a literal and may be a secret.";
    return { part: "model", action: "update", object: `\${${name}}`, reason, diff: "" };
  });
}
