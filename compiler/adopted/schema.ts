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
  startDate: optional(z.enum(TIME_TYPES), "The type of `columnNames.startDate`."),
  endDate: optional(z.enum(TIME_TYPES), "The type of `columnNames.endDate`."),
});

export const constants = optional(mapOf(text), "Further text columns, each with the value that every new row gets.");

export const nullKeys = optional(
  z.enum(["skip"]),
  "skip passes over a row in which a key is null, as AutomateDV does.",
);

export const hashedAs = optional(
  z.enum(["hashdiff", "key"]),
  "key hashes the hashedColumns in their given order, by the recipe for keys. Default: hashdiff.",
);

export const period = optional(
  z.strictObject({
    start: optional(text, "The source column for the start date. Default: the applied time at which the link opened."),
    end: optional(text, "The source column for the end date. Default: the applied time at which it closed."),
  }),
  "For kind effectivity with `columnNames.startDate`: where the source states the dates.",
);

export const periodColumns = {
  startDate: optional(text, "For kind effectivity in AutomateDV's layout: the start date."),
  endDate: optional(text, "With startDate: the end date, which is in the year 9999 while the link is open."),
  roles: optional(mapOf(text), "With startDate: for each role of the link, the column of its hash key."),
};

export const hashedColumns = optional(
  names,
  "The source columns that the hashdiff covers, where they are not the attributes. Fixed once rows are stored.",
);
