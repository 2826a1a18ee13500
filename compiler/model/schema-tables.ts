// The model keys that several kinds of table have.
import * as z from "zod";
import { constants, timeTypes } from "../adopted/schema";
import { description, flag, listOf, mapOf, names, optional, orphanPolicy, text, whole } from "./schema-values";
import { omittedColumns } from "./schema-vault";

const after = optional(z.array(text).readonly(), "Tables to wait for, beyond those that this one depends on.");
const load = optional(flag, "false deploys the table without a task. Default: true.");
export const orphans = optional(
  orphanPolicy,
  "What happens to a row whose parent is missing. Default: the vault's setting.",
);
export const hashKey = optional(text, "The name of the hash key column.");
export const renamedFrom = optional(
  mapOf(text),
  "For each renamed attribute, its old name. The column keeps its history.",
);

export const storedTable = {
  description,
  table: optional(text, "The table's name, in place of the pattern's."),
  omit: optional(omittedColumns, "Audit columns that this table does not have. Default: `vault.naming.omit`."),
  timeTypes: optional(timeTypes, "The types of this table's time columns. Default: `vault.naming.timeTypes`."),
  constants,
  load,
  after,
};

export const COLUMN_NAMES = "Names for the columns that the vault adds, in place of the patterns'.";

/** For each role its key columns, and for each child key its column. */
export const linkMapping = mapOf(names);

const attribute = z.union([
  text,
  z.strictObject({
    column: optional(text, "The source column. Default: the one named like the attribute."),
    description,
    renamedFrom: optional(text, "The attribute's old name. The column keeps its history."),
  }),
]);

export const attributes = optional(
  z.union([
    z.array(text).readonly(),
    mapOf(attribute),
    z.strictObject({
      except: z
        .array(text)
        .readonly()
        .describe("The columns to leave out, besides keys, times, order and record source."),
    }),
  ]),
  "The columns to store: a list, each attribute with its source column, or {except: […]} for all the others.",
);

const snapshots = z.strictObject({
  from: text.describe("The first snapshot date, as YYYY-MM-DD."),
  to: optional(text, "The last snapshot date. Default: yesterday in UTC."),
  every: listOf(z.enum(["day", "week", "month"])).describe("A table for each: days, Sundays, last days of months."),
  keep: optional(
    z.strictObject({
      day: optional(whole(1, 100_000), "The number of daily snapshots to keep."),
      week: optional(whole(1, 10_000), "The number of weekly snapshots to keep."),
      month: optional(whole(1, 5_000), "The number of monthly snapshots to keep."),
    }),
    "How many of the latest snapshots to keep, by cadence. Default: all.",
  ),
});

export const snapshotTable = {
  description,
  snapshots: snapshots.describe("The dates to take snapshots for."),
  targetLag: optional(text, 'A time such as "1 hour". It makes the tables dynamic tables, which need no task.'),
  schedule: optional(text, 'When to build the tables, such as "1 hour" or "0 3 * * * UTC". Default: in every run.'),
  table: optional(text, "The tables' name before the cadence, in place of the pattern's."),
  load,
  after,
};
