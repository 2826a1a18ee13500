import * as z from "zod";
import { snapshotTable } from "../../model/schema-tables";
import { names, text } from "../../model/schema-values";

export const pitSchema = z.strictObject({
  hub: text.describe("The hub whose keys have a row in each snapshot."),
  satellites: names.describe("The hub's satellites to point into."),
  ...snapshotTable,
});
