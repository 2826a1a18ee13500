import { allTables } from "../compiler/graph/dependencies";
import type { Vault, VaultTable } from "../compiler/vault";
import { describeKind, type Kind, KINDS, pageOf, type Root, slug } from "./addresses";
import { diagram, type Line, type Shape, type Stack } from "./diagram";
import { type Html, html } from "./html";

/** A larger family is drawn on its parent's page only. */
const MOST_SIBLINGS = 30;

/** The table that another is drawn under. */
function holderOf(table: VaultTable): VaultTable {
  return table.kind.drawing(table).under ?? table;
}

export function modelDiagram(vault: Vault): Html {
  return draw(allTables(vault), "");
}

/** A table's hub or link with all that hangs under it, and the hubs and links that it touches. */
export function neighbourhood(vault: Vault, table: VaultTable): Html {
  const holder = holderOf(table);
  const touchesHolder = ({ roles }: Vault["links"][number]): boolean => roles.some(({ hub }) => hub === holder);
  const links =
    table.kind.drawing(table).links ?? holder.kind.drawing(holder).links ?? vault.links.filter(touchesHolder);
  const hubs = links.flatMap(({ roles }) => roles.map(({ hub }) => hub));
  const family = allTables(vault).filter((other) => holderOf(other) === holder);
  const shown = table === holder || family.length <= MOST_SIBLINGS ? family : [holder, table];
  return draw([...new Set([...shown, ...links, ...hubs])], "../", table);
}

function draw(tables: readonly VaultTable[], root: Root, current?: VaultTable): Html {
  const shape = (table: VaultTable): Shape => ({
    label: table.table,
    style: table === current ? `${table.type} current` : table.type,
    href: root + pageOf(table),
    key: slug(table.table),
    tooltip: [table.table, describeKind(table), table.description ?? ""].join("\n").trim(),
  });
  const stacks = new Map<VaultTable, Stack & { members: Shape[] }>();
  for (const table of tables) {
    const { note } = table.kind.drawing(table);
    if (holderOf(table) === table) stacks.set(table, { ...shape(table), note, members: [] });
  }
  for (const table of tables) if (!stacks.has(table)) stacks.get(holderOf(table))?.members.push(shape(table));
  const lines = [...stacks].flatMap(([table, to]) =>
    (table.kind.drawing(table).roles ?? []).flatMap(({ hub, name }, _, roles): Line[] => {
      const from = stacks.get(hub);
      const isTelling =
        roles.some((other) => other.hub === hub && other.name !== name) || (current && name !== hub.name);
      return from
        ? [{ from, to, label: isTelling ? name.toLowerCase() : undefined, tooltip: `${table.table}: ${name}` }]
        : [];
    }),
  );
  const kinds = new Set<Kind>(tables.map(({ type }) => type));
  const legend = [...kinds].map((kind) => html`<span class="key ${kind}">${KINDS[kind].title}</span>`);
  return diagram({ title: "The model", stacks: [...stacks.values()], lines, legend });
}
