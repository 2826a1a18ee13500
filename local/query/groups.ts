import type { Expression, Grouping, Select } from "../../syntax/ast";
import { INTEGER } from "../../syntax/data-types";
import { comparable, type Typed } from "../values";
import { type Field, freshName, physicalName, selectList } from "./columns";
import { compilationError, displayName } from "./errors";
import { aliasedItem, bindItem, itemScope } from "./names";
import { contains, isAggregate } from "./predicates";
import { beforeGrouping, bind, type Bindable, type Item, type Scope } from "./scope";

/**
 * The grouping step of a query. It is written as a subquery that computes keys and aggregates, and all that comes
 * after it can only name those, so nothing depends on DuckDB recognising an expression a second time.
 */
export class Groups {
  private readonly alias = freshName("r");
  private readonly computed: Typed[] = [];
  private readonly keys = new Map<string, Typed & { readonly term: string }>();
  private readonly aggregates = new Map<string, Typed>();
  private readonly keyShapes = new Set<string>();
  private readonly terms: string[];
  private readonly hasSubtotals: boolean;

  constructor(
    groupBy: Select["groupBy"],
    private readonly items: readonly Item[],
    scope: Scope,
  ) {
    const keyScope = beforeGrouping(scope, "GROUP BY");
    const { features } = scope.context;
    this.hasSubtotals = groupBy !== "ALL" && (groupBy ?? []).some(({ kind }) => kind === "grouping");
    features.add(groupBy ? "GROUP BY" : "aggregate functions");
    if (this.hasSubtotals) features.add("ROLLUP, CUBE or GROUPING SETS");
    this.terms =
      groupBy === "ALL"
        ? items.filter((item) => !isSummary(item, keyScope)).map((item) => this.addItemKey(item, keyScope))
        : (groupBy ?? []).map((grouping) => this.addGrouping(grouping, keyScope));
  }

  get isSingle(): boolean {
    return this.terms.length === 0;
  }

  /** What follows FROM in the rest of the query. Call it last. */
  source(fromAndWhere: string): string {
    const groupBy = this.isSingle ? "" : ` GROUP BY ${[...new Set(this.terms)].join(", ")}`;
    return `(SELECT ${selectList(this.computed) || "count(*)"}${fromAndWhere}${groupBy}) AS ${this.alias}`;
  }

  column(field: Field, clause: string): Typed {
    const key = this.keys.get(field.sql);
    if (key) return key;
    const name = displayName([field.name]);
    throw compilationError(
      `[${name}] is not a valid group by expression: in ${clause} it is neither an aggregate nor in the group by clause.`,
      "000979",
      "42601",
    );
  }

  hasKeyLike(node: Bindable): boolean {
    return this.keyShapes.has(shape(node));
  }

  matchingKey(node: Bindable, scope: Scope): Typed | undefined {
    if (!this.hasKeyLike(node) || summarizes(node, scope)) return undefined;
    return this.keys.get(bind(node, { ...scope, groups: undefined }).sql);
  }

  aggregate(value: Typed): Typed {
    const reference = this.aggregates.get(value.sql) ?? this.compute(value);
    this.aggregates.set(value.sql, reference);
    return reference;
  }

  grouping(args: readonly Typed[]): Typed {
    if (args.length === 0 || args.some(({ sql }) => !this.keys.has(sql))) {
      throw compilationError("The arguments of GROUPING must be in the group by clause.");
    }
    return { sql: `grouping(${args.map(({ sql }) => sql).join(", ")})`, type: INTEGER };
  }

  private compute({ sql, type, untyped }: Typed): Typed {
    return { sql: `${this.alias}.${physicalName(this.computed.push({ sql, type }) - 1)}`, type, untyped };
  }

  private addGrouping(grouping: Grouping, scope: Scope): string {
    if (grouping.kind === "row") return grouping.items.map((key) => this.addKey(key, scope)).join(", ");
    if (grouping.kind !== "grouping") return this.addKey(grouping, scope);
    const sets = grouping.sets.map((set) => `(${set.map((key) => this.addKey(key, scope)).join(", ")})`);
    return `${grouping.form} (${sets.join(", ")})`;
  }

  private addKey(node: Expression, scope: Scope): string {
    const item = node.kind === "column" ? aliasedItem(node, scope) : itemAtOrdinal(node, this.items, "group by");
    return item ? this.addItemKey(item, scope) : this.register(node, bind(node, scope));
  }

  private addItemKey(item: Item, scope: Scope): string {
    return this.register(item.expression, bindItem(item, scope));
  }

  /** Gives what stands for the key in DuckDB's GROUP BY. */
  private register(node: Bindable, value: Typed): string {
    if (!["column", "field", "literal"].includes(node.kind)) this.keyShapes.add(shape(node));
    const known = this.keys.get(value.sql);
    if (known) return known.term;
    const isExact = this.hasSubtotals || comparable(value) === value.sql;
    const reference = this.compute(isExact ? value : { ...value, sql: `any_value(${value.sql})` });
    const term = isExact ? String(this.computed.length) : comparable(value);
    this.keys.set(value.sql, { ...reference, term });
    return term;
  }
}

/** The select item that a bare number stands for. */
export function itemAtOrdinal<T>(node: Expression, items: readonly T[], clause: string): T | undefined {
  if (node.kind !== "literal" || node.type !== "number") return undefined;
  const item = items[Number(node.value) - 1];
  if (!item) throw compilationError(`[${node.value}] is not a valid ${clause} expression`, "002024", "42601");
  return item;
}

function shape(node: Bindable): string {
  return node.kind === "call" ? node.name.join(".") : node.kind === "binary" ? node.operator : node.kind;
}

function isSummary(item: Item, scope: Scope): boolean {
  return summarizes(item.expression, itemScope(item, scope));
}

/** Whether an expression holds an aggregate or window function, itself or through an alias. */
function summarizes(root: Bindable, scope: Scope): boolean {
  return contains(root, (node) => {
    const item = node.kind === "column" ? aliasedItem(node, scope) : undefined;
    return item ? isSummary(item, scope) : isAggregate(node) || (node.kind === "call" && node.over !== undefined);
  });
}
