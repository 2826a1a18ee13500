import { z } from "zod";
import { quoteName } from "../../syntax/quoting";

export interface SchemaObject {
  readonly database: string;
  readonly schema: string;
  readonly name: string;
}

const PART = /"((?:[^"]|"")*)"|([^".]+)/g;

/** The parts of a dotted name. As in the real provider, quotes are optional and letter case always counts. */
export function nameParts(text: string): string[] {
  return [...text.matchAll(PART)].map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare ?? "");
}

export function parseName(text: string): SchemaObject {
  const [database = "", schema = "", name = ""] = nameParts(text);
  return { database, schema, name };
}

export const fullName = ({ database, schema, name }: SchemaObject): string => quoteName(database, schema, name);

/** A name with every part quoted, which is how two names are compared. */
export const canonical = (text: string): string => quoteName(...nameParts(text));

/** The real provider's comparison of SQL: blind to case and spacing, even inside a literal. */
export const looseSql = (text: string): string => text.trim().replace(/\s+/g, " ").toLowerCase();

export const identifier = z
  .string()
  .min(1)
  .max(255)
  .refine((text) => !text.includes('"'), "the provider cannot handle a name with a double quote");

export const threePartName = z.string().refine((text) => nameParts(text).length === 3, "expected DATABASE.SCHEMA.NAME");

/** The provider's three-valued booleans are strings. */
export const stringBoolean = z.enum(["true", "false"]);

export const schemaObject = { database: identifier, schema: identifier, name: identifier };
