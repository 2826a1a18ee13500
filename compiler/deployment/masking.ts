// A deployment's part in masking, beyond the tables' own steps.
import { EARLIER_ROWS } from "../editions/editions";
import { VARCHAR } from "../../syntax/data-types";
import { storedParts } from "../model/identifiers";
import { inUtilities } from "../names";
import { createObject, dropObject, typeOf, type Objects } from "../objects";
import { maskedColumns, readMasks, reportUnmasked, setMask, type LiveMasks } from "../objects/masking-policy/attached";
import type { Plan } from "../plan";
import { clearSightTable, createClearSight, seesClear } from "../privacy/clear-sight";
import type { Retained } from "../privacy/people";
import { POLICY_PREFIX, policyName } from "../privacy/policies";
import type { Settings } from "../settings";
import { immediate, objectId, sql, text, type Sql } from "../sql";
import type { Content, Deployment } from "./assess";
import { NO_SUCH_OBJECT, POLICY_IS_ATTACHED, statements, unlessGone } from "./blocks";
import type { Drift } from "./drift";
import { Notes, objectLabel } from "./findings";
import type { Live } from "./live";
import { objectKey, tableEntry, type Manifest, type ObjectKey } from "./manifest";
import type { Inquiry } from "./probes";

const UNSUPPORTED_FEATURE = 2;

/** The personal columns that the manifest knows and the model no longer has. They stay personal. */
export function retainedColumns(tables: Plan["tables"], manifest: Manifest): Retained {
  const planned = new Map(tables.map((table) => [tableEntry(table), table]));
  const entries = [...manifest.tables].map(([entry, { facts }]) => {
    const names = planned.get(entry)?.columns.flatMap(({ name, renamedFrom }) => [name, renamedFrom]);
    return [
      entry,
      facts.personal?.filter(({ column, hubs }) => hubs.length > 0 && !names?.includes(column)) ?? [],
    ] as const;
  });
  return new Map(entries.filter(([, columns]) => columns.length > 0));
}

/** Reads the policies of those of the existing objects that have one of the vault's, or are to get one. */
export function inspectMasks(
  plan: Plan,
  manifest: Manifest,
  existing: readonly ObjectKey[],
): Inquiry<Map<string, LiveMasks>> {
  const names = new Set([
    ...plan.tables.flatMap((table) => (maskedColumns(table).length > 0 ? table.name.name : [])),
    ...[...manifest.tables].flatMap(([entry, { facts }]) =>
      maskedColumns(facts).length > 0 ? entry.replace(/^.*?\/.*?\//, "") : [],
    ),
    ...manifest.objects.flatMap(({ name, masks }) => (masks ? name : [])),
  ]);
  const bearers = existing.filter((object) => names.has(object.name) && typeOf(object).additions.policies);
  return readMasks(plan.vault.settings.database, bearers);
}

/** The views and dynamic tables that have lost a policy, and so have to be written again. The provider cannot tell. */
export function findUnmasked({ manifest, objects }: Live, planned: ReadonlySet<string>): Drift {
  const damaged = new Set<string>();
  const findings = manifest.objects.flatMap(({ masks = {}, ...object }) => {
    const key = objectKey(object);
    const found = objects.get(key);
    const notes = new Notes(objectLabel(object));
    for (const [column, policy] of planned.has(key) ? Object.entries(masks) : []) {
      if (found?.masks?.get(column) === policy) continue;
      damaged.add(key);
      if (found) reportUnmasked(column, notes);
    }
    return notes.findings;
  });
  return { findings, damaged };
}

/** Matches, in an object's DDL, the clauses that attach a policy of the model's. A deployment puts those back itself. */
export function ownMaskClauses({ tables, records, live: { manifest } }: Deployment): string | undefined {
  const names = new Set([
    ...[...tables.map(({ plan }) => plan), ...[...manifest.tables.values()].map(({ facts }) => facts)]
      .flatMap(maskedColumns)
      .flatMap(({ policy }) => policy?.name ?? []),
    ...[...records, ...manifest.objects].flatMap(({ masks = {} }) =>
      Object.values(masks).flatMap((label) => storedParts(label).slice(-1)),
    ),
  ]);
  const own = [...names].filter((name) => !name.startsWith(POLICY_PREFIX)).map((name) => name.replace(/\W/g, "."));
  return names.size === 0
    ? undefined
    : `WITH MASKING POLICY [^ ,)\n]*[.]"?(${[`${POLICY_PREFIX}[A-Z0-9_]+`, ...own.sort()].join("|")})"?[ ,)\n]`;
}

/** The provider cannot give a dynamic table a policy from its first moment. */
export function maskedTableStep({ foundation }: Content, table: Objects["dynamicTables"][number]): string {
  return `-- Revision ${foundation.revision}\n${createObject(table)}`;
}

/** It comes before the gate, so that a vault goes on loading if the account has no policies, or one hides too much. */
export function policiesStep({ plan, objects, foundation }: Content): string | undefined {
  const { settings } = plan.vault;
  const trial = objectId(inUtilities(settings, "DV_CLEAR_SIGHT_TRIAL"));
  const isClear = seesClear(plan, trial);
  if (!isClear) return undefined;
  const noPolicies =
    "Masking policies need Snowflake's Enterprise Edition. On Standard Edition, set vault.privacy to {masking: views}.";
  const masked =
    "A masking policy hides values from the deploying role, whose loaders would store the mask. Let that role through each policy that the model names in mask.";
  return immediate(sql`
    -- Revision ${foundation.revision}, repair ${Math.max(...objects.maskingPolicies.map(({ record }) => record.repair ?? 0))}
    DECLARE
      no_policies EXCEPTION (-20108, ${text(noPolicies)});
      is_masked EXCEPTION (-20109, ${text(masked)});
    BEGIN
      BEGIN
        ${statements(objects.maskingPolicies.map((policy) => createObject(policy)))}
      EXCEPTION WHEN STATEMENT_ERROR THEN
        IF (SQLCODE = ${UNSUPPORTED_FEATURE}) THEN
          RAISE no_policies;
        END IF;
        RAISE;
      END;
      ${createClearSight(plan, trial, true)};
      IF (NOT ${isClear}) THEN
        DROP TABLE ${trial};
        RAISE is_masked;
      END IF;
      DROP TABLE ${trial};
      ${createClearSight(plan, clearSightTable(plan), false)};
      ${unlessGone([maskEarlierRows(settings)])};
    END`);
}

/** A hash of a whole row confirms a guess at its personal values. */
export function maskEarlierRows(settings: Settings): Sql {
  const hash = { column: "ROW_HASH", type: VARCHAR, hubs: [], policy: policyName(settings, VARCHAR) };
  return setMask("table", inUtilities(settings, EARLIER_ROWS), hash);
}

/** After the tables have let go of them. One that somebody has attached elsewhere stays. */
export function dropPolicies({ plan, entry }: Deployment): Sql[] {
  const leaving = entry.facts.drops.filter((object) => typeOf(object).drops.last);
  if (leaving.length === 0) return [];
  return [
    ...(plan.policies.length === 0 ? [sql`DROP TABLE IF EXISTS ${clearSightTable(plan)}`] : []),
    ...leaving.map((policy) =>
      unlessGone([dropObject(plan.vault.settings.database, policy)], [NO_SUCH_OBJECT, POLICY_IS_ATTACHED]),
    ),
  ];
}
