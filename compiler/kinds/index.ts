// Every kind of table. docs/kinds.md says how to add one.
import type { LoadedTable, VaultTable } from "../vault";
import { BRIDGE } from "./bridge";
import { DEPENDENT_CHILD } from "./dependent-child";
import { DIMENSION } from "./dimension";
import { EFFECTIVITY } from "./effectivity";
import { FACT } from "./fact";
import { HUB } from "./hub";
import type { TableKind } from "./kind";
import { LINK } from "./link";
import { MULTI_ACTIVE } from "./multi-active";
import { NON_HISTORIZED } from "./non-historized";
import { PIT } from "./pit";
import { RECORD_TRACKING } from "./record-tracking";
import { REFERENCE } from "./reference";
import { STANDARD } from "./standard";
import { STATUS_TRACKING } from "./status";

/** By the name that a model gives as a satellite's `kind`. */
export const SATELLITE_KINDS = {
  standard: STANDARD,
  nonHistorized: NON_HISTORIZED,
  multiActive: MULTI_ACTIVE,
  dependentChild: DEPENDENT_CHILD,
  status: STATUS_TRACKING,
  recordTracking: RECORD_TRACKING,
  effectivity: EFFECTIVITY,
};

export type SatelliteKinds = Readonly<typeof SATELLITE_KINDS>;

/** For each type of table, the kind that it has unless the model chooses another. */
export const TABLE_KINDS: Readonly<Record<VaultTable["type"], TableKind>> = {
  hub: HUB,
  link: LINK,
  satellite: STANDARD,
  reference: REFERENCE,
  pit: PIT,
  bridge: BRIDGE,
  dimension: DIMENSION,
  fact: FACT,
};

/** The parts of a model, and of a vault, that hold tables. */
export type TableSection = `${VaultTable["type"]}s`;
export type LoadedSection = `${LoadedTable["type"]}s`;

export const TABLE_SECTIONS = Object.keys(TABLE_KINDS).map((type) => `${type}s` as TableSection);
export const LOADED_SECTIONS = Object.entries(TABLE_KINDS).flatMap(([type, kind]) =>
  "loader" in kind ? (`${type}s` as LoadedSection) : [],
);
