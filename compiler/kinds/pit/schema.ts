import * as z from "zod";
import { snapshotTable } from "../../model/schema-tables";
import { names, optional, text } from "../../model/schema-values";

export const pitSchema = z.strictObject({
  hub: optional(text, "The hub whose keys have a row in each snapshot."),
  link: optional(text, "The link whose keys do, in place of a hub."),
  satellites: names.describe("Its satellites to point into."),
  ...snapshotTable,
});
