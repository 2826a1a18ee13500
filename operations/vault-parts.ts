// What several commands ask of a model.
import type { LoadedSection } from "../compiler/kinds";
import type { Hub, LoadedTable, Vault } from "../compiler/vault";

/** Parents come before what hangs on them. */
export function loadedTables({ hubs, links, references, satellites }: Vault): LoadedTable[] {
  return Object.values({ hubs, links, references, satellites } satisfies Record<LoadedSection, unknown>).flat();
}

/** Whether a model has settings and nothing else. It can only say where a vault is. */
export function isOutline(vault: Vault): boolean {
  return vault.sources.length === 0 && loadedTables(vault).length === 0;
}

/** The collision codes under which the model's sources know this hub. */
export function collisionCodes({ links, satellites }: Vault, hub: Hub): string[] {
  const ofLinks = links.flatMap((link) =>
    link.feeds.flatMap(({ keys }) => keys.flatMap(({ roles }) => roles.filter((_, i) => link.roles[i]?.hub === hub))),
  );
  const ofSatellites = satellites.flatMap(({ parent }) =>
    parent.table === hub && "collisionCode" in parent.key ? parent.key : [],
  );
  const keys = [...hub.feeds.flatMap((feed) => feed.keys), ...ofLinks, ...ofSatellites];
  return [...new Set(keys.length > 0 ? keys.map(({ collisionCode }) => collisionCode) : ["default"])];
}
