// A dbt project's values come in any shape.
import { parse } from "yaml";
import { storedName } from "../../compiler/model/identifiers";
import { isMapping } from "../../compiler/model/places";

export type Data = Readonly<Record<string, unknown>>;

/** Why a model is not imported, and what to do. */
export class Unsupported extends Error {}

export function mapOf(value: unknown): Data {
  return isMapping(value) ? value : {};
}

/** Only what the project itself has put there, and nothing that every object has. */
export function member(value: unknown, key: string): unknown {
  return Object.hasOwn(mapOf(value), key) ? mapOf(value)[key] : undefined;
}

/** One value, several or none. */
export function listOf(value: unknown): unknown[] {
  return [value].flat(Infinity).filter((each) => each !== undefined && each !== null && each !== "");
}

export function textOf(value: unknown): string | undefined {
  return ["string", "number", "boolean"].includes(typeof value) && value !== "" ? String(value).trim() : undefined;
}

/** Names as Snowflake stores them. AutomateDV may give one as `{source_column, alias}`. */
export function namesOf(value: unknown): string[] {
  return listOf(value).map((each) => {
    const name = textOf(each) ?? textOf(mapOf(each).source_column);
    if (name === undefined)
      throw new Unsupported(`${JSON.stringify(each)} is not a column's name. Write its name alone.`);
    return storedName(name);
  });
}

export function isTrue(value: unknown): boolean {
  return /^(true|yes|on)$/i.test(textOf(value) ?? "");
}

/** As dbt reads YAML: a repeated key replaces the earlier one. */
export function readYaml(text: string): unknown {
  return parse(text, { merge: true, uniqueKeys: false, logLevel: "error" });
}
