import * as z from "zod";
import { constants, hashedAs, hashedColumns, nullKeys, period, periodColumns } from "../../adopted/schema";
import {
  COLUMN_NAMES,
  attributes,
  hashKey,
  linkMapping,
  orphans,
  renamedFrom,
  storedTable,
} from "../../model/schema-tables";
import { listOf, names, optional, percentage, text } from "../../model/schema-values";
import { systemColumns } from "../../model/schema-vault";
import { SATELLITE_KINDS } from "..";

export function kindKey<Name extends string>(
  kinds: Readonly<Record<Name, unknown>>,
): z.ZodOptional<z.ZodEnum<{ [Each in Name]: Each }>> {
  return optional(
    z.enum(Object.keys(kinds) as Name[]),
    "What the satellite stores. Default: standard, a row for each change.",
  );
}

const keys = optional(
  z.union([names, linkMapping]),
  "The parent's key columns, shaped like its own mapping. Default: that mapping, else columns named like the keys.",
);

const track = z.strictObject({
  source: text.describe("The source of its rows."),
  keys,
  hashedColumns,
  hashedAs,
  constants,
});

export const satelliteSchema = z.strictObject({
  kind: kindKey(SATELLITE_KINDS),
  hub: optional(text, "The parent, if it is a hub."),
  link: optional(text, "The parent, if it is a link."),
  source: text.describe("The one source that feeds the satellite."),
  keys,
  attributes,
  hashedColumns,
  hashedAs,
  nullKeys,
  period,
  alsoTracks: optional(
    listOf(track),
    "For kind recordTracking: further sources or hashdiffs, told apart by their constants.",
  ),
  renamedFrom,
  splitFrom: optional(
    text,
    "The deployed satellite that has these attributes so far. dv migrate brings their history.",
  ),
  childKeys: optional(names, "The columns that tell the children of one parent apart, for kind dependentChild."),
  drivingKey: optional(names, "The roles that have one partner at a time, for kind effectivity. Default: all."),
  partners: optional(
    z.enum(["one", "many"]),
    "many if the rows of one driving key and instant list all its partners, for kind effectivity. Default: one.",
  ),
  lateRows: optional(
    z.enum(["keep", "repair"]),
    "repair stores a version again when a late row would otherwise hide it. Default: keep.",
  ),
  maxDeletes: optional(percentage, "The share of keys that one full extract may delete. Default: the source's."),
  orphans,
  columnNames: optional(
    z.strictObject({
      hashKey,
      isActive: optional(text, "For kind status: a boolean column in place of dv_status."),
      ...periodColumns,
      ...systemColumns,
    }),
    COLUMN_NAMES,
  ),
  ...storedTable,
});
