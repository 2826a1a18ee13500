import type { ColumnReference, Star } from "../../syntax/ast";
import type { Typed } from "../values";
import type { Field } from "./columns";
import { ambiguousColumn, compilationError, displayName, invalidIdentifier } from "./errors";
import { contains, isRandom } from "./predicates";
import { type Aliases, bind, type Item, type Scope } from "./scope";

type Reference = Pick<ColumnReference, "table" | "name">;

export function bindColumn(reference: Reference, scope: Scope): Typed {
  const { table, name } = reference;
  const value =
    lookUp(reference, scope) ?? (table.length === 0 ? scope.context.environment.argument?.(name) : undefined);
  if (!value) throw invalidIdentifier(...table, name);
  return value;
}

function lookUp(reference: Reference, scope: Scope): Typed | undefined {
  const item = aliasedItem(reference, scope);
  // An alias is bound by repeating its expression, which would draw another value.
  if (item && contains(item.expression, isRandom)) {
    throw compilationError(
      `The local target cannot reuse the random value ${item.name} in its own query. Select it in a subquery.`,
    );
  }
  if (item) return bindItem(item, scope);
  const field = scope.columns.under(reference.table)?.find(reference.name);
  if (field) return bindField(field, scope);
  const { outer } = scope.context;
  const value = outer && lookUp(reference, outer.scope);
  if (value) outer.references++;
  return value;
}

/** The select item that a name means, unless it means a column. */
export function aliasedItem({ table, name }: Reference, { aliases, columns }: Scope): Item | undefined {
  const candidates = table.length === 0 && aliases?.items.get(name)?.filter(({ index }) => index < aliases.before);
  if (!candidates || candidates.length === 0 || (!aliases?.preferred && columns.all.find(name))) return undefined;
  const sources = candidates.map(({ expression }) => {
    if (expression.kind === "column") return columns.under(expression.table)?.find(expression.name) ?? expression;
    return expression.kind === "field" ? expression.field : expression;
  });
  if (new Set(sources).size > 1) throw ambiguousColumn(name);
  return candidates[0];
}

/** A select item sees only the aliases to its left. */
export function itemScope({ index }: Item, scope: Scope): Scope {
  return { ...scope, aliases: scope.aliases && { items: scope.aliases.items, before: index } };
}

export function bindItem(item: Item, scope: Scope): Typed {
  return bind(item.expression, itemScope(item, scope));
}

export function bindField(field: Field, scope: Scope): Typed {
  return scope.groups ? scope.groups.column(field, scope.clause) : field;
}

export function aliasesOf(items: readonly Item[]): Aliases {
  const byName = new Map<string, Item[]>();
  for (const item of items) byName.set(item.name, [...(byName.get(item.name) ?? []), item]);
  return { items: byName, before: items.length };
}

export function expandStar(star: Star, scope: Scope): Omit<Item, "index">[] {
  const columns = scope.columns.under(star.table);
  if (!columns)
    throw compilationError(`Object '${displayName(star.table)}' does not exist or not authorized.`, "002003");
  const changed = [...star.exclude, ...star.replace.map(({ name }) => name), ...star.rename.map(({ from }) => from)];
  for (const name of changed) if (!columns.find(name)) throw invalidIdentifier(name);
  const pattern = star.ilike === undefined ? undefined : likePattern(star.ilike);
  return columns.fields
    .filter(({ name }) => !star.exclude.includes(name) && (pattern?.test(name) ?? true))
    .map((field) => ({
      name: star.rename.find(({ from }) => from === field.name)?.to ?? field.name,
      expression: star.replace.find(({ name }) => name === field.name)?.value ?? { kind: "field", field },
    }));
}

function likePattern(pattern: string): RegExp {
  const literal = pattern.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${literal.replace(/%+/g, ".*").replaceAll("_", ".")}$`, "is");
}
