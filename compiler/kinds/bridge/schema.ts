import * as z from "zod";
import { snapshotTable } from "../../model/schema-tables";
import { listOf, optional, text } from "../../model/schema-values";

const bridgeStep = z.strictObject({
  link: text.describe("The link."),
  from: optional(text, "The role by which the path enters the link."),
});

export const bridgeSchema = z.strictObject({
  hub: text.describe("The hub at which every path starts."),
  links: listOf(z.union([text, bridgeStep])).describe(
    "The links to follow. Each shares a hub with the path before it.",
  ),
  ...snapshotTable,
});
