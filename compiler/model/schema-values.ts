import * as z from "zod";

// Variables and stack config supply only text, so a flag or a number may arrive as text.
const FLAGS = new Map([
  ["true", true],
  ["false", false],
]);

export const flag = z.preprocess(
  (value: boolean) => FLAGS.get(String(value).toLowerCase()) ?? value,
  z.boolean(),
) as z.ZodType<boolean, boolean>;

function numeric(schema: z.ZodNumber): z.ZodType<number, number> {
  return z.preprocess((value: number) => (/^-?\d+(\.\d+)?$/.test(String(value)) ? Number(value) : value), schema);
}

export function whole(least: number, most = 1_000_000): z.ZodType<number, number> {
  return numeric(z.int().min(least).max(most));
}

export const text = z.string().min(1);

export function listOf<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).min(1).readonly();
}

export function mapOf<Value extends z.ZodType>(value: Value): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value);
}

/** A key that may be left out, with the words that editors show for it. */
export function optional<Value extends z.ZodType>(value: Value, description: string): z.ZodOptional<Value> {
  return value.optional().describe(description);
}

export const names = listOf(text);
export const description = optional(z.string(), "What this is, in your words. It becomes a Snowflake comment.");
export const orphanPolicy = z.enum(["infer", "pass", "sentinel", "quarantine", "fail"]);
export const badRowPolicy = z.enum(["fail", "quarantine"]);
export const percentage = z.string().regex(/^(100|\d{1,2}(\.\d+)?) ?%$/, 'a share from 0% to 100%, such as "20%"');
