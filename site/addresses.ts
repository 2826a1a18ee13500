// The parts of a model that have a page, and where each page is.
import { createHash } from "node:crypto";
import { allTables } from "../compiler/graph/dependencies";
import { TABLE_KINDS } from "../compiler/kinds";
import type { TableKind } from "../compiler/kinds/kind";
import { columnId, type LineageColumn } from "../compiler/lineage";
import type { PlannedObject } from "../compiler/plan";
import type { ObjectName, Source, Vault, VaultTable } from "../compiler/vault";
import { html, type Html } from "./html";

export type Part = Source | VaultTable;
export type Kind = VaultTable["type"] | "source";
/** The way from a page to the site's top folder. */
export type Root = "" | "../";

export const KINDS: Readonly<Record<Kind, Pick<TableKind, "title" | "plural">>> = {
  ...TABLE_KINDS,
  source: { title: "Source", plural: "Sources" },
};

export const FOLDERS = ["tables", "sources"] as const;
/** Only a model with facts has this page. */
export const STARS = "stars.html";

export const partsOf = (vault: Vault): Part[] => [...allTables(vault), ...vault.sources];
export const kindOf = (part: Part): Kind => ("type" in part ? part.type : "source");
export const titleOf = (part: Part): string => ("type" in part ? part.table : part.name);

/** Such as `Satellite, multi active`. */
export function describeKind(part: Part): string {
  if (!("type" in part)) return part.origin.kind === "query" ? "Derived source" : "Source";
  return part.kind.title;
}

/** Safe in a path and an address, and different for different names even where file names ignore case. */
export function slug(name: string): string {
  if (/^[A-Z0-9_]{1,100}$/.test(name) && !/^(CON|PRN|AUX|NUL|COM\d|LPT\d)$/.test(name)) return name.toLowerCase();
  const readable = name
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, "-")
    .slice(0, 60);
  return `${readable}-${createHash("sha1").update(name).digest("hex").slice(0, 8)}`;
}

export const pageOf = (part: Part): string => `${"type" in part ? "tables" : "sources"}/${slug(titleOf(part))}.html`;
export const columnAnchor = (name: string): string => `column-${slug(name)}`;
export const lineageAnchor = (name: string): string => `lineage-${slug(name)}`;
export const taskRow = (name: string): string => `tasks.html#${slug(name)}`;
export const sqlAnchor = ({ schema, name }: ObjectName): string => `sql-${slug(schema)}-${slug(name)}`;

/** What belongs to no table or source has its SQL under the tasks. */
export function sqlAddress({ owner, name }: PlannedObject): string {
  return `${owner === "vault" ? "tasks.html" : pageOf(owner)}#${sqlAnchor(name)}`;
}

/** Opens a page with its diagram on the box of that name. */
export const showIn = (page: string, name: string): string => `${page}#show=${slug(name)}`;

export function partLink(part: Part, root: Root): Html {
  return html`<a class="name ${kindOf(part)}" href="${root}${pageOf(part)}">${titleOf(part)}</a>`;
}

export function columnLink(column: LineageColumn, root: Root): Html {
  const { owner } = column.dataset;
  return html`<a class="name ${kindOf(owner)}" href="${root}${pageOf(owner)}#${columnAnchor(column.name)}"
    >${columnId(column)}</a
  >`;
}
