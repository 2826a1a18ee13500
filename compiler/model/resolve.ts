import type { SatelliteKinds } from "../kinds";
import { resolveBridge } from "../kinds/bridge/model";
import { isCalendar, resolveCalendar } from "../kinds/calendar/model";
import { resolveDimension } from "../kinds/dimension/model";
import { resolveFact } from "../kinds/fact/model";
import { resolveHub } from "../kinds/hub/model";
import { resolveLink } from "../kinds/link/model";
import { resolvePit } from "../kinds/pit/model";
import { resolveReference } from "../kinds/reference/model";
import { resolveSatellite } from "../kinds/satellite/model";
import type { FactTable } from "../marts/types";
import { resolveDeclarations } from "../privacy/model";
import type { Bridge, Pit, Vault } from "../vault";
import { advise } from "./advice";
import { checkObjectNames } from "./collisions";
import { checkCycles, resolveAfter } from "./dependencies";
import { resolveQueries } from "./derived";
import { checkExpressions } from "./expressions";
import { checkFormerNames } from "./former-names";
import { Registry } from "./identifiers";
import { Naming } from "./naming";
import type { Path, Problems } from "./problems";
import type { Scope } from "./scope";
import { resolveSettings } from "./settings";
import type { ModelDraft } from "./shape";
import { resolveSource, type HarvestedColumns } from "./sources";
import { StoredTypes } from "./types";

/** Resolves as much as it can. The result is a sound vault only if no error was added to `problems`. */
export function resolveVault(
  draft: ModelDraft,
  problems: Problems,
  satelliteKinds: SatelliteKinds,
  harvest?: HarvestedColumns,
): Vault {
  const settings = resolveSettings(draft.vault, problems, draft.dimensions.length + draft.facts.length > 0);
  const scope: Scope = {
    problems,
    settings,
    satelliteKinds,
    defaults: draft.vault,
    naming: new Naming(draft.vault.naming ?? {}, problems),
    types: new StoredTypes(draft.vault.types ?? {}, problems),
    sources: new Registry(problems, "source", ["sources"]),
    hubs: new Registry(problems, "hub", ["hubs"]),
    links: new Registry(problems, "link", ["links"]),
    satellites: new Registry(problems, "satellite", ["satellites"]),
    references: new Registry(problems, "reference table", ["references"]),
    dimensions: new Registry(problems, "dimension", ["dimensions"]),
  };

  const sources = declareAll(draft.sources, scope.sources, (source) => resolveSource(source, { ...scope, harvest }));
  const hubs = declareAll(draft.hubs, scope.hubs, (hub) => resolveHub(hub, scope));
  const links = declareAll(draft.links, scope.links, (link) => resolveLink(link, scope));
  const satellites = declareAll(draft.satellites, scope.satellites, (satellite) => resolveSatellite(satellite, scope));
  const vault: Vault = {
    settings,
    sources: sources.map(({ source }) => source),
    hubs: hubs.map(({ hub, feeds }) => Object.assign(hub, { feeds: [...feeds.values()] })),
    links: links.map(({ link, feeds }) => Object.assign(link, { feeds: [...feeds.values()] })),
    satellites,
    references: declareAll(draft.references, scope.references, (reference) => resolveReference(reference, scope)),
    pits: declareAll(draft.pits, new Registry<Pit | null>(problems, "PIT", []), (pit) => resolvePit(pit, scope)),
    bridges: declareAll(draft.bridges, new Registry<Bridge | null>(problems, "bridge", []), (bridge) =>
      resolveBridge(bridge, satellites, scope),
    ),
    dimensions: declareAll(draft.dimensions, scope.dimensions, (dimension) =>
      (isCalendar(dimension) ? resolveCalendar : resolveDimension)(dimension, scope),
    ),
    facts: declareAll(draft.facts, new Registry<FactTable | null>(problems, "fact", []), (fact) =>
      resolveFact(fact, scope),
    ),
  };

  for (const source of sources) checkExpressions(source, problems);
  checkFormerNames(sources, problems);
  resolveQueries(vault, draft, scope);
  resolveAfter(vault, draft, problems);
  checkCycles(vault, problems);
  checkObjectNames(vault, problems);
  advise(vault, draft, scope);
  const personal = resolveDeclarations(vault, sources, problems);
  return personal.length > 0 ? { ...vault, personal } : vault;
}

function declareAll<Written extends { readonly label: string; readonly path: Path }, Thing>(
  drafts: readonly Written[],
  registry: Registry<Thing>,
  resolve: (draft: Written) => Thing,
): NonNullable<Thing>[] {
  for (const draft of drafts) registry.declare(draft.label, draft.path, resolve(draft));
  return registry.things.filter((thing) => thing !== null && thing !== undefined);
}
