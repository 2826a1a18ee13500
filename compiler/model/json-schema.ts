import * as z from "zod";
import { modelSchema } from "./schema";

const VARIABLE = { type: "string", pattern: "\\$\\{" };

/** The model's schema for editors. It fits an included file too, in which `vault` may be partial or absent. */
export function modelJsonSchema(): object {
  const file = modelSchema.extend({
    vault: modelSchema.shape.vault
      .partial()
      .optional()
      .describe(modelSchema.shape.vault.description ?? ""),
  });
  const schema = z.toJSONSchema(file, { io: "input", target: "draft-7" });
  return { title: "A pulumi-data-vault model", ...(allowVariables(schema) as object) };
}

/** Any scalar may be a variable, and text may be written as a number. */
function allowVariables(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(allowVariables);
  if (typeof node !== "object" || node === null) return node;
  const entries = Object.entries(node).filter(
    ([key, value]) => !(key === "readOnly" && value === true) && key !== "propertyNames",
  );
  const copy = Object.fromEntries(entries.map(([key, value]) => [key, allowVariables(value)]));
  const { description, ...constraints } = copy;
  const isNarrow = ["boolean", "integer"].includes(copy.type as string) || "enum" in copy || "pattern" in copy;
  if (isNarrow) return { description, anyOf: [constraints, VARIABLE] };
  return copy.type === "string" && !("const" in copy) ? { ...copy, type: ["string", "number"] } : copy;
}
