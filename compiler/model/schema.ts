import * as z from "zod";
import { fileSchema } from "./schema-file";
import {
  badRowPolicy,
  description,
  flag,
  listOf,
  mapOf,
  names,
  optional,
  orphanPolicy,
  percentage,
  text,
  whole,
} from "./schema-values";
import { omittedColumns, systemColumns, vaultSchema } from "./schema-vault";

const column = z.union([
  text,
  z.strictObject({
    type: text.describe("A Snowflake type."),
    description,
    renamedFrom: optional(text, "The column's old name. The rows that have landed keep their values."),
  }),
]);

const derivedColumn = z.strictObject({
  type: text.describe("The Snowflake type of the result."),
  sql: text.describe("One expression over the source's columns."),
  description,
});

const sourceSchema = z.strictObject({
  description,
  renamedFrom: optional(text, "The source's old name. It keeps its landing table and its unread rows."),
  columns: z
    .union([mapOf(column), z.literal("harvest")])
    .describe('Each column with its Snowflake type, or "harvest" for those that `dv harvest` saved.'),
  harvest: optional(text, "The id of the harvest that the columns come from. Default: the latest."),
  table: optional(text, "Somebody else's table, as DATABASE.SCHEMA.TABLE. Left out, a landing table is created."),
  capture: optional(
    z.enum(["append", "scan"]),
    "append if rows are only ever added; scan to read the table whole on each run. Kappa mode needs it with `table`.",
  ),
  file: optional(fileSchema, "How its files are written: defaults for the flags of `dv land` and `dv backload`."),
  query: optional(text, "A SELECT over vault tables and views. It makes this a derived source."),
  version: optional(whole(1), "The version of a derived source's rule, stored in the record source. Default: 1."),
  waitFor: optional(
    z.enum(["all", "any"]),
    "Whether a derived source loads after all the tables that it reads (the default), or after each of them.",
  ),
  group: optional(text, "A name under which `dv run --group` loads this source."),
  recordSource: optional(text, "Stored in dv_recordsource. Default: the source's name, in upper case."),
  derive: optional(mapOf(derivedColumn), "Columns computed by hard rules, usable wherever a column is."),
  where: optional(text, "A condition. Other rows are not read."),
  appliedAt: optional(text, "The timestamp or date column that says when a row was true. Default: the load time."),
  extractedAt: optional(
    text,
    "The timestamp or date column that says when the delivery was taken. It tells full extracts apart, and a later one wins.",
  ),
  maxFuture: optional(text, "How long after its load time a row may be applied. Default: the vault's setting."),
  orderBy: optional(text, "A column. Among rows of one key and one instant, the greatest wins."),
  extract: optional(
    z.enum(["delta", "full"]),
    "full if the rows of one `extractedAt`, or else of one applied time, are the whole source.",
  ),
  deletedWhen: optional(text, "A condition that marks a row as a delete."),
  maxDeletes: optional(percentage, "The share of keys that one full extract may delete. Default: the vault's."),
  collisionCodes: optional(mapOf(text), 'For each hub, the code that keeps these keys apart. Default: "default".'),
  badRows: optional(badRowPolicy, "What happens to bad rows. Default: the vault's setting."),
});

const after = optional(z.array(text).readonly(), "Tables to wait for, beyond those that this one depends on.");
const load = optional(flag, "false deploys the table without a task. Default: true.");
const orphans = optional(orphanPolicy, "What happens to a row whose parent is missing. Default: the vault's setting.");
const hashKey = optional(text, "The name of the hash key column.");
const renamedFrom = optional(mapOf(text), "For each renamed attribute, its old name. The column keeps its history.");

const storedTable = {
  description,
  table: optional(text, "The table's name, in place of the pattern's."),
  omit: optional(omittedColumns, "Audit columns that this table does not have. Default: `vault.naming.omit`."),
  load,
  after,
};

const COLUMN_NAMES = "Names for the columns that the vault adds, in place of the patterns'.";

const hubSchema = z.strictObject({
  keys: names.describe("The parts of the business key, in hashing order. Fixed once rows are stored."),
  sources: optional(mapOf(names), "Each source with its key columns, in key order. They load in this order."),
  columnNames: optional(z.strictObject({ hashKey, ...systemColumns }), COLUMN_NAMES),
  ...storedTable,
});

/** For each role its key columns, and for each child key its column. */
const linkMapping = mapOf(names);

const linkSchema = z.strictObject({
  hubs: z
    .union([z.array(text).readonly(), mapOf(text)])
    .describe("Two or more hubs, in hashing order: a list, or each role with its hub."),
  childKeys: optional(names, "Further parts of the link's key that are no hub, such as a line number."),
  sources: optional(mapOf(linkMapping), "For each source, the columns of each role and child key."),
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

const attribute = z.union([
  text,
  z.strictObject({
    column: optional(text, "The source column. Default: the one named like the attribute."),
    description,
    renamedFrom: optional(text, "The attribute's old name. The column keeps its history."),
  }),
]);

const attributes = optional(
  z.union([z.array(text).readonly(), mapOf(attribute)]),
  "The columns to store: a list, or each attribute with its source column.",
);

const satelliteSchema = z.strictObject({
  kind: optional(
    z.enum(["standard", "nonHistorized", "multiActive", "dependentChild", "status", "recordTracking", "effectivity"]),
    "What the satellite stores. Default: standard, a row for each change.",
  ),
  hub: optional(text, "The parent, if it is a hub."),
  link: optional(text, "The parent, if it is a link."),
  source: text.describe("The one source that feeds the satellite."),
  keys: optional(
    z.union([names, linkMapping]),
    "The parent's key columns, shaped like its own mapping. Default: that mapping, else columns named like the keys.",
  ),
  attributes,
  renamedFrom,
  childKeys: optional(names, "The columns that tell the children of one parent apart, for kind dependentChild."),
  drivingKey: optional(names, "The roles that have one partner at a time, for kind effectivity. Default: all."),
  lateRows: optional(
    z.enum(["keep", "repair"]),
    "repair stores a version again when a late row would otherwise hide it. Default: keep.",
  ),
  maxDeletes: optional(percentage, "The share of keys that one full extract may delete. Default: the source's."),
  orphans,
  columnNames: optional(z.strictObject({ hashKey, ...systemColumns }), COLUMN_NAMES),
  ...storedTable,
});

const referenceSchema = z.strictObject({
  source: text.describe("The one source that feeds the code list."),
  keys: z
    .union([names, mapOf(text)])
    .describe("The code: a list of source columns, or each key column with its source column."),
  attributes,
  renamedFrom,
  history: optional(flag, "true keeps a row for each change; false (the default) keeps one row for each code."),
  columnNames: optional(z.strictObject(systemColumns), COLUMN_NAMES),
  ...storedTable,
});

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

const snapshotTable = {
  description,
  snapshots: snapshots.describe("The dates to take snapshots for."),
  targetLag: optional(text, 'A time such as "1 hour". It makes the tables dynamic tables, which need no task.'),
  table: optional(text, "The tables' name before the cadence, in place of the pattern's."),
  load,
  after,
};

const pitSchema = z.strictObject({
  hub: text.describe("The hub whose keys have a row in each snapshot."),
  satellites: names.describe("The hub's satellites to point into."),
  ...snapshotTable,
});

const bridgeStep = z.strictObject({
  link: text.describe("The link."),
  from: optional(text, "The role by which the path enters the link."),
});

const bridgeSchema = z.strictObject({
  hub: text.describe("The hub at which every path starts."),
  links: listOf(z.union([text, bridgeStep])).describe(
    "The links to follow. Each shares a hub with the path before it.",
  ),
  ...snapshotTable,
});

/** The parts of a model that hold named things, with the schema of one such thing. */
export const SECTIONS = {
  sources: sourceSchema,
  hubs: hubSchema,
  links: linkSchema,
  satellites: satelliteSchema,
  references: referenceSchema,
  pits: pitSchema,
  bridges: bridgeSchema,
};

export type Section = keyof typeof SECTIONS;

export const modelSchema = z.strictObject({
  include: optional(z.array(text).readonly(), "Other model files, or patterns such as sales/*.yaml, to merge in."),
  vault: vaultSchema.describe("Settings for the whole vault."),
  sources: optional(mapOf(sourceSchema), "Where rows come from."),
  hubs: optional(mapOf(hubSchema), "Business keys."),
  links: optional(mapOf(linkSchema), "Relationships between hubs."),
  satellites: optional(mapOf(satelliteSchema), "The history of a hub's or link's attributes."),
  references: optional(mapOf(referenceSchema), "Code lists, keyed by their code without a hash."),
  pits: optional(mapOf(pitSchema), "Point-in-time tables: which version of each satellite held on which date."),
  bridges: optional(mapOf(bridgeSchema), "Paths through links, by date."),
});

export type Model = z.input<typeof modelSchema>;
export type VaultSettings = z.input<typeof vaultSchema>;
export type SourceModel = z.input<typeof sourceSchema>;
export type HubModel = z.input<typeof hubSchema>;
export type LinkModel = z.input<typeof linkSchema>;
export type SatelliteModel = z.input<typeof satelliteSchema>;
export type ReferenceModel = z.input<typeof referenceSchema>;
export type PitModel = z.input<typeof pitSchema>;
export type BridgeModel = z.input<typeof bridgeSchema>;
