// The model keys that dimensions and facts share.
import * as z from "zod";
import { description, mapOf, optional, text } from "../model/schema-values";

const shown = z.strictObject({
  column: optional(text, "The attribute that it shows. Default: the one of its own name."),
  description,
});

/** A list of attributes, or each column with the attribute that it shows. */
export const shownColumns = z.union([z.array(text).readonly(), mapOf(z.union([text, shown]))]);

export const martTable = {
  description,
  table: optional(text, "Its name in Snowflake, in place of the pattern's."),
  targetLag: optional(text, 'A time such as "1 hour". It makes this a dynamic table in place of a view.'),
};
