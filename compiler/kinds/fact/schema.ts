import * as z from "zod";
import { martTable, shownColumns } from "../../marts/schema";
import { mapOf, names, optional, text } from "../../model/schema-values";

const way = z.strictObject({
  dimension: text.describe("The dimension."),
  role: optional(text, "The role that leads to it, where the key is to have another name."),
  through: optional(names, "The links that lead to the role, or their effectivity satellites. Default: the only one."),
});

export const factSchema = z.strictObject({
  satellite: text.describe("The satellite whose current rows, or whose events, are the fact's rows."),
  measures: optional(shownColumns, "The attributes to show: a list, or each column with its attribute."),
  at: optional(text, "The date or timestamp attribute that says when a row happened. Default: its applied time."),
  dimensions: optional(mapOf(z.union([text, way])), "For each role, its dimension. Each adds the column <role>_key."),
  ...martTable,
});
