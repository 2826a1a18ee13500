import { hashdiffCheck, rowHashdiffChecks } from "../../audit/hashes";
import { duplicates, versionAndLoad } from "../../audit/structure";
import { inWords, keyExpression } from "../../deployment/identity";
import { attributeColumn, names, versionColumns, versionKey } from "../../layout";
import { mapperOf, versionMappings } from "../../lineage/mappings";
import type { Reference } from "../../vault";
import type { VersionedKind } from "../kind";
import { lookupLoader, referenceLoader } from "./loader";

/** One row for each code, which a newer row replaces. */
export const REFERENCE: VersionedKind = {
  name: "reference without history",
  title: "Reference table",
  plural: "Reference tables",
  tablePattern: "REF_{name}",
  workload: "keys",
  foreignColumns: ["lastSeen", "collisionCode"],
  keepsHistory: false,
  ownColumns: [],
  hasAttributes: true,
  hasTimeline: true,
  storesSets: false,
  storesEvents: false,
  recordsPresence: false,
  parents: () => [],
  advise: () => {},
  columns: (table: Reference, hashType) => [
    ...table.keys.map((key) => attributeColumn(table, key)),
    ...versionColumns(table, hashType),
  ],
  seeds: () => [],
  orphanPolicy: () => undefined,
  loader: lookupLoader,
  lineage: (table: Reference) => [
    ...versionMappings(table),
    ...table.keys.map(({ name, from }) => mapperOf(table.source)(name, [from], "copy")),
  ],
  identity: ({ kind, keys, hashdiff, source }: Reference) => ({
    table: { "the kind": kind.name, "the keys": inWords(names(keys)), "the hash columns": hashdiff },
    sources: {
      [source.name]: {
        "the key expression": keyExpression(
          source,
          keys.map(({ from }) => from),
        ),
      },
    },
  }),
  audit: (scope, table: Reference) => [duplicates(scope, table, versionKey(table)), hashdiffCheck(scope, table)],
  facts: ({ kind, keys, source }: Reference) => ({
    Code: { code: names(keys) },
    History: kind.keepsHistory ? "kept" : "not kept",
    "Loaded from": { parts: [source] },
  }),
  drawing: () => ({}),
};

/** Insert-only, as a standard satellite is. */
export const REFERENCE_WITH_HISTORY: VersionedKind = {
  ...REFERENCE,
  name: "reference with history",
  keepsHistory: true,
  loader: referenceLoader,
  audit: (scope, table: Reference) => [
    duplicates(scope, table, versionAndLoad(table)),
    ...rowHashdiffChecks(scope, table),
  ],
};
