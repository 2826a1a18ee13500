// What databases and schemas have in common.
import { z } from "zod";
import type { Client, Row } from "../client";
import { asText, asWord, sqlKey } from "../properties";

const days = z.number().int().nonnegative().optional();

export const containerInputs = {
  comment: z.string().optional(),
  dataRetentionTimeInDays: days,
  maxDataExtensionTimeInDays: days,
};

export const CONTAINER_PROPERTIES = {
  dataRetentionTimeInDays: asWord,
  maxDataExtensionTimeInDays: asWord,
  comment: asText,
};

export async function readContainer(
  client: Client,
  kind: "DATABASE" | "SCHEMA",
  name: string,
  row: Row,
): Promise<z.infer<z.ZodObject<typeof containerInputs>>> {
  const own = await client.ownParameters(kind, name);
  const parameter = (input: string): number | undefined =>
    own.has(sqlKey(input)) ? Number(own.get(sqlKey(input))) : undefined;
  return {
    comment: row.comment || undefined,
    dataRetentionTimeInDays: parameter("dataRetentionTimeInDays"),
    maxDataExtensionTimeInDays: parameter("maxDataExtensionTimeInDays"),
  };
}
