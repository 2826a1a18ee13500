import * as z from "zod";
import { mapOf, optional, text } from "../model/schema-values";

const check = z.strictObject({
  sql: text.describe("A condition on the row's columns, derived ones included. Null passes."),
  onFail: optional(
    z.enum(["warn", "quarantine", "fail"]),
    "What happens to a row that breaks it. Default: the source's `badRows`.",
  ),
  description: optional(z.string(), "What the rule is for, in your words."),
});

export const qualityKeys = {
  checks: optional(mapOf(check), "Rules on each row, by name. Every table of the source treats a row alike."),
  freshness: optional(
    z.strictObject({
      warn: optional(text, 'After this long, such as "6 hours", the source is late.'),
      fail: optional(text, 'After this long, such as "1 day", it has failed.'),
    }),
    "How long ago the last load that brought rows may be. `dv status` shows it, and `vault.alerts` are sent.",
  ),
};
