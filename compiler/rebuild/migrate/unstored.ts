// A version that was sighted and never stored, as a conflict's or a held row's, has its values only in the source's
// table or the quarantine. Each query here gives its hash under both models, as `dv_old` and `dv_new`.

import { QUARANTINE } from "../../bookkeeping";
import { editionsOf } from "../../deployment/source-edits";
import type { Value } from "../../hashing";
import { convert } from "../../hashing/value-text";
import { hashedAttributes, hasHashKey, type Versioned } from "../../layout";
import { inUtilities, stagingView } from "../../names";
import { stagedFromQuarantine } from "../../replay";
import { id, objectId, raw, sql, text, typeName, unionAll, type Sql } from "../../sql";
import { holdsRowsForLater } from "../../streams";
import type { Column, HubKey } from "../../vault";
import type { ColumnMap } from "./columns";
import { tryConvert } from "./conversions";
import type { Pair, Pairs } from "./pairs";

/** The staged rows that wait in the quarantine. */
function heldRows({ before, live }: Pairs, old: Versioned): Sql {
  const editions = editionsOf([...live.manifest.sources].map(([name, { facts }]) => [name, facts]));
  const isIts = String(sql`TARGET = ${text(old.table)}`);
  return sql`(${raw(stagedFromQuarantine(before.vault, old.source, isIts, { editions, target: old }))})`;
}

const mayHold = (pairs: Pairs, { source }: Versioned): boolean =>
  source.origin.kind === "table" && (pairs.find(inUtilities(pairs.before.settings, QUARANTINE))?.loaded ?? false);

function mapping(old: Column, now: Sql, from: readonly Sql[]): Sql {
  const each = from.map((rows) => sql`SELECT ${id(old.name)} AS dv_old, ${now} AS dv_new FROM ${rows}`);
  return sql`SELECT dv_old, MIN(dv_new) AS dv_new FROM (${unionAll(each)}) GROUP BY dv_old`;
}

export function unstoredHashdiffs(pairs: Pairs, columns: ColumnMap): Sql | undefined {
  const { before, after } = pairs;
  const { table, old } = columns.pair as Pair<Versioned>;
  if (table.kind.storesSets || old.source.origin.kind !== "table") return undefined;
  const mayLack = !table.kind.keepsHistory || old.source.badRows === "quarantine" || holdsRowsForLater(old.source, old);
  const from = [
    ...(mayLack ? [objectId(stagingView(before.settings, old.source))] : []),
    ...(mayHold(pairs, old) ? [heldRows(pairs, old)] : []),
  ];
  if (from.length === 0) return undefined;
  const values = hashedAttributes(table).map(({ name, type }) => {
    const origin = hashedAttributes(old).find((each) => each.name === columns.origins.get(name)?.name);
    const stored = origin && {
      sql: convert({ sql: id(origin.from.name), type: origin.from.type }, origin.type),
      type: origin.type,
    };
    return { name, type, sql: stored ? tryConvert(stored, type) : sql`NULL::${typeName(type)}` };
  });
  return mapping(before.staging(old.source).hashdiff(old), after.hashing.hashdiff(values), from);
}

/** The parent's key of each held row, which the parent may lack. */
export function unstoredKeys(pairs: Pairs, { table, old }: Pair<Versioned>): Sql | undefined {
  const { before, after } = pairs;
  if (!hasHashKey(table) || !hasHashKey(old) || !mayHold(pairs, old)) return undefined;
  const { key } = table.parent;
  if ("hashedColumns" in key && key.hashedColumns) return undefined;
  const had = [...old.source.columns, ...old.source.derived];
  const valueOf = ({ name, type }: Column): Value => {
    const from = had.find((column) => column.name === name);
    return { type, sql: from ? tryConvert({ sql: id(name), type: from.type }, type) : sql`NULL::${typeName(type)}` };
  };
  const businessKey = ({ columns, collisionCode }: HubKey): { parts: Value[]; collisionCode: string } => ({
    parts: columns.map(valueOf),
    collisionCode,
  });
  const now =
    "roles" in key
      ? after.hashing.linkKey(key.roles.map(businessKey), key.childKeys.map(valueOf))
      : after.hashing.hubKey(businessKey(key));
  const { parent } = old;
  const staged = parent.table.kind.stagedKey(before.staging(old.source), parent.table, parent.key);
  return mapping(staged, now, [heldRows(pairs, old)]);
}
