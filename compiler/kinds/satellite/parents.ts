// A satellite's hub or link, and where its source holds that parent's key.
import type { Feed, HubKey, LinkKey, Parent } from "../../vault";
import { hubKey, hubKeyByName, linkKey } from "../../model/keys";
import { isList } from "../../model/places";
import type { Path } from "../../model/problems";
import type { HubEntry, LinkEntry, Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { SourceEntry } from "../../model/sources";

/** `subject` is what hangs on it, such as `Satellite "profile"`. */
export function findParent(
  subject: string,
  { path, given }: Draft<"satellites" | "pits">,
  { hubs, links, problems }: Scope,
): HubEntry | LinkEntry | undefined {
  if (given.hub !== undefined && given.link !== undefined) {
    problems.add("misplaced-key", [...path, "link"], `${subject} names both a hub and a link.`, "Keep one parent.");
    return undefined;
  }
  if (["hub", "link"].every((key) => !(key in given) && !problems.isUnreadable([...path, key]))) {
    problems.add("missing-key", path, `${subject} has no parent.`, "Name its `hub` or its `link`.");
  }
  return hubs.find(given.hub, [...path, "hub"]) ?? links.find(given.link, [...path, "link"]);
}

export function hubParent(hub: HubEntry, from: SourceEntry, draft: Draft<"satellites">, scope: Scope): Parent {
  const at = [...draft.path, "keys"];
  const { keys } = draft.given;
  const parent = (key: HubKey): Parent => ({ type: "hub", table: hub.hub, key });
  if (keys && !isList(keys)) {
    const fix = "Write a list of columns, in key order.";
    scope.problems.add("key-mismatch", at, "`keys` is not shaped like the mapping of a hub.", fix);
  } else if (isMappingReadable(hub, from, draft, scope)) {
    if (keys) return parent(hubKey(hub, from, keys, at, scope));
    return parent(declaredKey(hub.feeds.get(from.source), at, scope) ?? hubKeyByName(hub, from, at, scope));
  }
  return parent({ columns: [], collisionCode: "" });
}

export function linkParent(link: LinkEntry, from: SourceEntry, draft: Draft<"satellites">, scope: Scope): Parent {
  const at = [...draft.path, "keys"];
  const { keys } = draft.given;
  const parent = (key: LinkKey): Parent => ({ type: "link", table: link.link, key });
  if (keys && isList(keys)) {
    const fix = "Write each role with its columns, as in {role: [column]}.";
    scope.problems.add("key-mismatch", at, "`keys` is not shaped like the mapping of a link.", fix);
  } else if (isMappingReadable(link, from, draft, scope)) {
    if (keys) return parent(linkKey(link, from, keys, at, scope));
    return parent(declaredKey(link.feeds.get(from.source), at, scope) ?? linkKey(link, from, undefined, at, scope));
  }
  return parent({ roles: [], childKeys: [] });
}

/** The key as the parent's own `sources` maps it. */
function declaredKey<Key>(feed: Feed<Key> | undefined, path: Path, { problems }: Scope): Key | undefined {
  if (feed && feed.declared > 1) {
    const cause = `Source "${feed.source.label}" has ${feed.declared} mappings to the parent, so it is unclear which key this describes.`;
    problems.add("key-mismatch", path, cause, "Say which columns hold the key, with `keys`.");
  }
  return feed?.inferred === false ? feed.keys[0] : undefined;
}

function isMappingReadable(
  parent: HubEntry | LinkEntry,
  { source }: SourceEntry,
  { path }: Draft<"satellites">,
  { problems }: Scope,
): boolean {
  return !problems.isUnreadable([...path, "keys"]) && !problems.isUnreadable([...parent.path, "sources"], source.name);
}
