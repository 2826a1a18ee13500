import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { hubSchema } from "../kinds/hub/schema";
import { modelSchema } from "./schema";
import { dateStyle, decimalStyle } from "./schema-file";
import { attributes, linkMapping, snapshotTable } from "./schema-tables";
import { badRowPolicy, flag, mapOf, names, orphanPolicy, percentage, text, whole } from "./schema-values";
import { omittedColumns, warehouse } from "./schema-vault";

type Node = Record<string, unknown>;

const VARIABLE = { type: "string", pattern: "\\$\\{" };

/** Values that several keys take. Each is written once, under `definitions`, and each key keeps its own description. */
const SHARED = {
  text,
  anyText: z.string(),
  textOrNull: text.nullable(),
  flag,
  count: whole(0),
  list: z.array(text),
  names,
  map: mapOf(text),
  percentage,
  orphanPolicy,
  badRowPolicy,
  dateStyle,
  decimalStyle,
  warehouse,
  omittedColumns,
  columnNames: hubSchema.shape.columnNames,
  keyColumns: linkMapping,
  attributes,
  snapshots: snapshotTable.snapshots,
};

/** The model's schema for editors. It fits an included file too, in which `vault` may be partial or absent. */
export function modelJsonSchema(): object {
  const file = modelSchema.extend({
    vault: modelSchema.shape.vault
      .partial()
      .optional()
      .describe(modelSchema.shape.vault.description ?? ""),
  });
  const shared = {
    variable: VARIABLE,
    ...mapValues(SHARED, (schema) => allowVariables(without(toJson(schema), "$schema", "description"))),
  };
  const refer = (node: Node): Node => {
    const [name] =
      Object.entries(shared).find(([, each]) => isDeepStrictEqual(each, without(node, "description"))) ?? [];
    return name ? { description: node.description, $ref: `#/definitions/${name}` } : mapChildren(node, refer);
  };
  const definitions = mapValues(shared, (node) => mapChildren(node, refer));
  return { title: "A pulumi-data-vault model", ...refer(allowVariables(toJson(file))), definitions };
}

const toJson = (schema: z.ZodType): Node => z.toJSONSchema(schema, { io: "input", target: "draft-7" });

/** Any scalar may be a variable, and text may be written as a number. */
function allowVariables(node: Node): Node {
  const copy = mapChildren(
    without(node, "propertyNames", ...(node.readOnly === true ? ["readOnly"] : [])),
    allowVariables,
  );
  const { description, ...constraints } = copy;
  // A map of properties may have one that is named like a keyword.
  const isNarrow =
    ["boolean", "integer"].includes(copy.type as string) ||
    Array.isArray(copy.enum) ||
    typeof copy.pattern === "string";
  if (isNarrow) return without({ description, anyOf: [constraints, VARIABLE] });
  return copy.type === "string" && !("const" in copy) ? { ...copy, type: ["string", "number"] } : copy;
}

function mapChildren(node: Node, map: (child: Node) => Node): Node {
  const visit = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(visit) : typeof value === "object" && value !== null ? map(value as Node) : value;
  return mapValues(node, visit);
}

function mapValues<From, To>(object: Record<string, From>, map: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));
}

function without(node: Node, ...keys: string[]): Node {
  return Object.fromEntries(Object.entries(node).filter(([key, value]) => value !== undefined && !keys.includes(key)));
}
