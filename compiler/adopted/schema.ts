// The model keys that describe a table as another tool laid it out.
import * as z from "zod";
import { mapOf, names, optional, text } from "../model/schema-values";

const TIME_TYPES = ["timestamp_ntz", "timestamp_tz", "timestamp_ltz", "date"] as const;

export const timeTypes = z.strictObject({
  loadedAt: optional(
    z.enum([...TIME_TYPES, "added"]),
    "The load time's type. added: the table has none yet, and its old rows count as loaded when they were applied.",
  ),
  appliedAt: optional(z.enum(TIME_TYPES), "The applied time's type."),
});

export const constants = optional(mapOf(text), "Further text columns, each with the value that every new row gets.");

export const hashedColumns = optional(
  names,
  "The source columns that the hashdiff covers, where they are not the attributes. Fixed once rows are stored.",
);
