import * as z from "zod";
import { martTable, shownColumns } from "../../marts/schema";
import { mapOf, names, optional, text, whole } from "../../model/schema-values";

const lookup = z.strictObject({
  reference: optional(text, "The reference table. Default: the one named like the lookup."),
  by: optional(names, "The dimension's columns that hold the code. Default: those named like the code's columns."),
  attributes: shownColumns.describe("The labels to show: a list, or each column with its attribute."),
});

export const dimensionSchema = z.strictObject({
  hub: optional(text, "The hub whose keys are its members. A date dimension has `from` and `to` instead."),
  type: optional(whole(1, 2), "1 (the default) has a row for each key; 2 has one for each change of its attributes."),
  attributes: optional(
    mapOf(shownColumns),
    "For each satellite, the attributes to show: a list, or each column with its attribute.",
  ),
  status: optional(text, "A status satellite of the hub. It adds the column is_deleted."),
  lookups: optional(mapOf(lookup), "Labels from reference tables, as they are now."),
  from: optional(text, "The first day of a date dimension, as YYYY-MM-DD."),
  to: optional(text, "The last day of a date dimension."),
  ...martTable,
});
