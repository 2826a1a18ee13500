// What a table's stored rows depend on, in words. A loaded table refuses a change to any of it.
import { formatDataType } from "../../syntax/data-types";
import { canonical, replaceColumns, widest } from "../editions/user-sql";
import { hasHashKey } from "../layout";
import type { TablePlan } from "../plan";
import type { Settings } from "../settings";
import { expression } from "../sql";
import type { Column, DerivedColumn, HubKey, LoadedTable, Source } from "../vault";
import type { Identity, Traits } from "./manifest";

export const LOAD_TIME = "the load time column";

export const HASHED_COLUMNS = "the hashed columns";

const LAYOUT = "the layout";
const OWN_LAYOUT = { [LAYOUT]: "the vault's own" };

const NO_IDENTITY: Identity = { table: {}, sources: {} };

export function loadedTableOf({ role, owner }: TablePlan): LoadedTable | undefined {
  return role === "vault" && owner !== "vault" && "audit" in owner ? owner : undefined;
}

export function identityOf(plan: TablePlan, settings: Settings): Identity {
  const table = loadedTableOf(plan);
  if (!table) return NO_IDENTITY;
  const own = table.kind.identity(table);
  const { algorithm, recipe, version, format, tenant, separator, nullText, upperCase, trimHashdiffs } = settings.hash;
  const changed = JSON.stringify({ separator, nullText, upperCase: upperCase?.toSorted(), trimHashdiffs });
  const hashed = "source" in table && table.hashedColumns && keyExpression(table.source, table.hashedColumns);
  return {
    table: {
      "the hash algorithm": algorithm,
      "the hash recipe": [recipe, recipe === "datavault4dbt" && version, changed !== "{}" && changed]
        .filter(Boolean)
        .join(" "),
      "the hash encoding": format,
      ...(hasHashKey(table) && { "the hashed tenant": tenant ? `"${settings.tenant}"` : "none" }),
      "the applied time column": table.audit.applied ?? "none",
      [LOAD_TIME]: table.audit.loaded,
      ...(hashed && { [HASHED_COLUMNS]: hashed }),
      ...layoutTraits(table),
      ...own.table,
    },
    sources: own.sources,
  };
}

/** What says how stored rows are read, and does not show in the columns' types. */
function layoutTraits({ layout }: LoadedTable): Traits {
  const parts = [
    layout?.isLoadTimeAdded && "an added load time",
    layout?.lacksHashdiff && "no hashdiff",
    layout?.activeFlag !== undefined && `the status in ${layout.activeFlag}`,
    layout?.hashesAsKey && "a hashdiff that is hashed as a key",
    layout?.period && `the period in ${layout.period.start.name} and ${layout.period.end.name}`,
  ].filter(Boolean);
  const roles = (layout?.period?.roles ?? []).map(
    ({ role, column }) => [`the column of the role ${role}`, column] as const,
  );
  return { ...(parts.length > 0 && { [LAYOUT]: `one with ${parts.join(" and ")}` }), ...Object.fromEntries(roles) };
}

export function hubKeyTraits(source: Source, key: HubKey, role = ""): Traits {
  return {
    [`the collision code${role}`]: key.collisionCode,
    [`the key expression${role}`]: keyExpression(source, key.columns),
  };
}

export function keyExpression(source: Source, columns: readonly Column[]): string {
  return inWords(
    columns.map((column) => {
      const derived = source.derived.find(({ name }) => name === column.name);
      // Text and whole numbers give the same key. A date that becomes a timestamp does not.
      const { type } = column;
      const plain = type.kind === "VARCHAR" || (type.kind === "NUMBER" && type.scale === 0 && !derived);
      return `${derived ? canonical(spelledOut(source, derived)) : column.name}${plain ? "" : ` AS ${type.kind}`}`;
    }),
  );
}

/** A key also changes with the rules under its own. */
function spelledOut(source: Source, rule: DerivedColumn): string {
  const before = source.derived.slice(0, source.derived.indexOf(rule));
  return replaceColumns(rule.sql, (used) => {
    const inner = before.find(({ name }) => name === used);
    return inner && `CAST(${expression(spelledOut(source, inner))} AS ${formatDataType(widest(inner.type))})`;
  });
}

/** The traits of all the mappings that a source has for a table. */
export function ofMappings(mappings: readonly Traits[]): Traits {
  return Object.fromEntries(
    mappings.flatMap((traits, index) =>
      Object.entries(traits).map(([trait, value]) => [index === 0 ? trait : `${trait} (mapping ${index + 1})`, value]),
    ),
  );
}

export function inWords(parts: readonly string[]): string {
  return parts.length === 0 ? "none" : parts.length === 1 ? parts.join("") : `(${parts.join(", ")})`;
}

export interface IdentityChange {
  readonly trait: string;
  readonly source?: string;
  readonly from: string;
  readonly to: string;
}

export function identityChanges(before: Identity, after: Identity): IdentityChange[] {
  const compare = (old: Traits | undefined, traits: Traits, source?: string): IdentityChange[] =>
    Object.entries(traits).flatMap(([trait, to]) => {
      const from = old?.[trait];
      return from === undefined || from === to ? [] : [{ trait, source, from, to }];
    });
  return [
    // A table may give up its hashedColumns, since loaders then compare values.
    ...compare(
      { ...OWN_LAYOUT, [HASHED_COLUMNS]: "its attributes", ...before.table },
      { ...OWN_LAYOUT, ...after.table },
    ),
    ...Object.entries(after.sources).flatMap(([source, traits]) => compare(before.sources[source], traits, source)),
  ];
}

/** A source that leaves the model keeps its traits, since its rows stay and it may come back. */
export function mergedIdentity(before: Identity | undefined, after: Identity): Identity {
  const sources = { ...before?.sources };
  for (const [source, traits] of Object.entries(after.sources)) sources[source] = { ...sources[source], ...traits };
  return { table: after.table, sources };
}

/** Whether the stored rows say what they would have been under the other value. */
export function isMigratable({ trait, source, from, to }: IdentityChange): boolean {
  if (source === undefined)
    return /^the (hash (?!ed)|hashed tenant|applied time column|load time column|layout)/.test(trait);
  const untyped = (expression: string): string => expression.replace(/ AS [A-Z_]+(?=[,)]|$)/g, "");
  return trait.startsWith("the collision code") || untyped(from.replace(/, with the key over .*/s, "")) === untyped(to);
}

export function explainIdentityChange(change: IdentityChange): string {
  const { trait, source, from, to } = change;
  const wayForward = isMigratable(change)
    ? "Change it back, or run dv migrate, which rebuilds the table."
    : source !== undefined
      ? "Change it back, or run dv run and declare the source under a new name, without renamedFrom, so that its keys load as new ones. If only a column's name has changed, give that column renamedFrom."
      : "Change it back, or declare the table under a new name and fill it with dv backload. This one keeps its rows.";
  const subject = source === undefined ? trait : `${trait} in source ${source}`;
  return `It holds rows, so ${subject} cannot change from ${from} to ${to}. ${wayForward}`;
}
