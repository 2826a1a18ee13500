import * as z from "zod";
import { bridgeSchema } from "../kinds/bridge/schema";
import { dimensionSchema } from "../kinds/dimension/schema";
import { factSchema } from "../kinds/fact/schema";
import { hubSchema } from "../kinds/hub/schema";
import { linkSchema } from "../kinds/link/schema";
import { pitSchema } from "../kinds/pit/schema";
import { referenceSchema } from "../kinds/reference/schema";
import { satelliteSchema } from "../kinds/satellite/schema";
import { qualityKeys } from "../quality/schema";
import { fileSchema } from "./schema-file";
import { badRowPolicy, description, flag, mapOf, optional, percentage, text, whole } from "./schema-values";
import { vaultSchema } from "./schema-vault";

const personal = {
  personal: optional(
    text,
    "The hub, or a link's role, of the person whose data this is. It is masked, and can be erased.",
  ),
  mask: optional(text, "A masking policy of your own for it, as DATABASE.SCHEMA.POLICY. Default: one that gives null."),
};

const column = z.union([
  text,
  z.strictObject({
    type: text.describe("A Snowflake type."),
    description,
    renamedFrom: optional(text, "The column's old name. The rows that have landed keep their values."),
    ...personal,
  }),
]);

const derivedColumn = z.strictObject({
  type: text.describe("The Snowflake type of the result."),
  sql: text.describe("One expression over the source's columns and the derived ones before it."),
  description,
  ...personal,
});

const stage = z.strictObject({
  location: text.describe("As @DATABASE.SCHEMA.STAGE/path/."),
  format: text.describe("The file format, as DATABASE.SCHEMA.FORMAT."),
  pattern: optional(text, "A regular expression for the whole path of each file to copy."),
  fileColumn: optional(text, "The column that takes each file's path. The files do not have it."),
});

const flatten = z.strictObject({
  column: text.describe("The column that holds the JSON."),
  path: optional(text, "Where the array is in it, such as order.lines. Default: the column is the array."),
  as: text.describe("The element's name for `derive`. Its place, from 0, has that name with _index."),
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
    z.enum(["append", "changes", "scan"]),
    "append if rows are only ever added; changes if the table is updated in place; scan to read it whole on each run. Kappa mode needs it with `table`.",
  ),
  stage: optional(stage, "Each run first copies the new files of this stage into the landing table."),
  flatten: optional(flatten, "Reads one row for each element of a JSON array."),
  file: optional(fileSchema, "How its files are written: defaults for the flags of `dv land` and `dv backload`."),
  query: optional(text, "A SELECT over vault tables and views. It makes this a derived source."),
  version: optional(whole(1), "The version of a derived source's rule, stored in the record source. Default: 1."),
  waitFor: optional(
    z.enum(["all", "any"]),
    "Whether a derived source loads after all the tables that it reads (the default), or after each of them.",
  ),
  group: optional(text, "A name under which `dv run --group` loads this source."),
  recordSource: optional(
    z.union([text, z.strictObject({ column: text.describe("The column in which each row brings its own.") })]),
    "Stored in dv_recordsource. Default: the source's name, in upper case.",
  ),
  derive: optional(
    mapOf(derivedColumn),
    "Columns computed by hard rules, usable wherever a column is. One that is named like a column replaces it.",
  ),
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
  keepDeleted: optional(flag, "Whether such a row also feeds the satellites with attributes. Default: false."),
  maxDeletes: optional(percentage, "The share of keys that one full extract may delete. Default: the vault's."),
  collisionCodes: optional(mapOf(text), 'For each hub, the code that keeps these keys apart. Default: "default".'),
  badRows: optional(badRowPolicy, "What happens to bad rows. Default: the vault's setting."),
  ...qualityKeys,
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
  dimensions: dimensionSchema,
  facts: factSchema,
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
  dimensions: optional(mapOf(dimensionSchema), "For reports: a hub's keys with their attributes, or a calendar."),
  facts: optional(mapOf(factSchema), "For reports: a satellite's rows with the keys of their dimensions."),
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
export type DimensionModel = z.input<typeof dimensionSchema>;
export type FactModel = z.input<typeof factSchema>;
