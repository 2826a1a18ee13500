import * as z from "zod";
import { hashedColumns } from "../../adopted/schema";
import { COLUMN_NAMES, attributes, renamedFrom, storedTable } from "../../model/schema-tables";
import { flag, mapOf, names, optional, text } from "../../model/schema-values";
import { systemColumns } from "../../model/schema-vault";

export const referenceSchema = z.strictObject({
  source: text.describe("The one source that feeds the code list."),
  keys: z
    .union([names, mapOf(text)])
    .describe("The code: a list of source columns, or each key column with its source column."),
  attributes,
  hashedColumns,
  renamedFrom,
  history: optional(flag, "true keeps a row for each change; false (the default) keeps one row for each code."),
  columnNames: optional(z.strictObject(systemColumns), COLUMN_NAMES),
  ...storedTable,
});
