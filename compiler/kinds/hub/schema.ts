import * as z from "zod";
import { COLUMN_NAMES, hashKey, storedTable } from "../../model/schema-tables";
import { listOf, mapOf, names, optional } from "../../model/schema-values";
import { systemColumns } from "../../model/schema-vault";

export const hubSchema = z.strictObject({
  keys: names.describe("The parts of the business key, in hashing order. Fixed once rows are stored."),
  sources: optional(
    mapOf(z.union([names, listOf(names)])),
    "Each source with its key columns, in key order, or with a list of such lists. They load in this order.",
  ),
  payload: optional(names, "Source columns to store beside the keys, from the row that first brings a key."),
  columnNames: optional(z.strictObject({ hashKey, ...systemColumns }), COLUMN_NAMES),
  ...storedTable,
});
