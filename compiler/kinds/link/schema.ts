import * as z from "zod";
import { nullKeys } from "../../adopted/schema";
import { COLUMN_NAMES, hashKey, linkMapping, orphans, storedTable } from "../../model/schema-tables";
import { listOf, mapOf, names, optional, text } from "../../model/schema-values";
import { systemColumns } from "../../model/schema-vault";

export const linkSchema = z.strictObject({
  hubs: z
    .union([z.array(text).readonly(), mapOf(text)])
    .describe("Two or more hubs, in hashing order: a list, or each role with its hub."),
  childKeys: optional(names, "Further parts of the link's key that are no hub, such as a line number."),
  sources: optional(
    mapOf(z.union([linkMapping, listOf(linkMapping)])),
    "For each source, the columns of each role and child key, or a list of such mappings.",
  ),
  hashedColumns: optional(
    mapOf(names),
    "For each source, the columns that the hash key covers, in order, where they are not the roles and child keys.",
  ),
  payload: optional(names, "Source columns that a transactional link stores beside its keys. They never change."),
  nullKeys,
  orphans,
  columnNames: optional(
    z.strictObject({
      hashKey,
      roles: optional(mapOf(text), "For each role, the name of its column."),
      ...systemColumns,
    }),
    COLUMN_NAMES,
  ),
  ...storedTable,
});
