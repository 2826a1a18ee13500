// Each fact between its dimensions.
import { DATE_KEY } from "../compiler/marts/keys";
import type { FactTable, Mart } from "../compiler/marts/types";
import type { Vault, VaultTable } from "../compiler/vault";
import { columnAnchor, describeKind, pageOf, partLink, type Root, slug } from "./addresses";
import { diagram, type Line, type Shape, type Stack } from "./diagram";
import type { Page } from "./frame";
import { type Html, html } from "./html";

/** A mart with more columns shows only its first ones. */
const MOST_COLUMNS = 7;

function joinsOf({ roles, calendars }: FactTable): { key: string; dimension: Mart }[] {
  return [...roles, ...calendars.map((dimension) => ({ key: DATE_KEY.name, dimension }))];
}

export function factsJoining({ facts }: Vault, table: VaultTable): FactTable[] {
  return facts.filter((fact) => joinsOf(fact).some(({ dimension }) => dimension === table));
}

export function starsPage({ facts }: Vault): Page {
  const stars = facts.map(
    (fact) =>
      html`<h2 id="${slug(fact.table)}">${partLink(fact, "")}</h2>
        ${fact.description && html`<p class="description">${fact.description}</p>`} ${star(fact, "")}`,
  );
  return { title: "Stars", root: "", content: [html`<h1>Stars</h1>`, stars] };
}

export function star(fact: FactTable, root: Root): Html {
  const joins = joinsOf(fact);
  const centre = box(
    fact,
    root,
    joins.map(({ key }) => key),
  );
  const dimensions = [...new Set(joins.map(({ dimension }) => dimension))];
  const points = dimensions.map((dimension, index) => {
    const stack = box(dimension, root, "key" in dimension ? [dimension.key] : []);
    // Every other dimension stands on the left.
    const ends = index % 2 === 0 ? { from: stack, to: centre } : { from: centre, to: stack };
    const own = joins.filter((join) => join.dimension === dimension);
    return { stack, lines: own.map(({ key }): Line => ({ ...ends, label: key.toLowerCase() })) };
  });
  return diagram({
    title: `The star of ${fact.table}`,
    stacks: [centre, ...points.map(({ stack }) => stack)],
    lines: points.flatMap(({ lines }) => lines),
    directed: true,
    arrows: false,
    legend: "Each line names the fact's column that holds the dimension's key.",
  });
}

/** The keys are on the lines. */
function box(mart: Mart, root: Root, keys: readonly string[]): Stack {
  const href = root + pageOf(mart);
  const columns = mart.columns
    .filter(({ name }) => !keys.includes(name))
    .map(({ name, description }): Shape => ({
      label: name,
      style: mart.type,
      href: `${href}#${columnAnchor(name)}`,
      tooltip: description ?? name,
    }));
  const rest = columns.length - MOST_COLUMNS;
  const more = { label: `${rest} more`, style: "absent", href: `${href}#columns`, tooltip: "All columns" };
  return {
    label: mart.table,
    note: mart.kind.drawing(mart).note,
    style: mart.type,
    href,
    tooltip: [mart.table, describeKind(mart), mart.description ?? ""].join("\n").trim(),
    members: rest > 1 ? [...columns.slice(0, MOST_COLUMNS), more] : columns,
  };
}
