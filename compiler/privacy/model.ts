// The model's `personal` and `mask` keys, resolved.
import { names } from "../layout";
import { withInputs } from "../lineage/user-sql";
import { storedName, storedParts, tableLabel } from "../model/identifiers";
import type { Path, Problems } from "../model/problems";
import type { SourceEntry } from "../model/sources";
import type { ObjectName, Source, Vault } from "../vault";
import { distinctPeople, occurrencesOf, type Declaration, type Personal } from "./people";

export function resolveDeclarations(vault: Vault, sources: readonly SourceEntry[], problems: Problems): Declaration[] {
  const maskTypes = new Map<string, string>();
  return sources.flatMap(({ source, path, given, columns }) => {
    const written = [
      ...Object.entries(typeof given.columns === "object" ? given.columns : {}).map(
        (entry) => ["columns", ...entry] as const,
      ),
      ...Object.entries(given.derive ?? {}).map((entry) => ["derive", ...entry] as const),
    ];
    return written.flatMap(([section, name, value]): Declaration | never[] => {
      if (typeof value === "string") return [];
      const at = [...path, section, name];
      if (value.personal === undefined) {
        if (value.mask !== undefined && !problems.isUnreadable([...at, "personal"])) {
          problems.add("misplaced-key", [...at, "mask"], "`mask` is only for a personal column.", "Add `personal`.");
        }
        return [];
      }
      const mask = value.mask === undefined ? undefined : readMask(value.mask, vault, [...at, "mask"], problems);
      const landed = section === "columns" ? source.columns.find((each) => each.name === storedName(name)) : undefined;
      const { name: column = storedName(name), type } = landed ?? columns.get(name) ?? {};
      const kind = type?.kind ?? "";
      const before = (mask && maskTypes.get(tableLabel(mask))) ?? kind;
      if (mask) maskTypes.set(tableLabel(mask), before);
      if (before !== kind) {
        const cause = `A policy is for one type, and ${value.mask} is also named for a ${before} column.`;
        problems.add("invalid-type", [...at, "mask"], cause, `Name a policy for ${kind}.`);
      }
      const whose = findPerson(vault, source, column, value.personal, [...at, "personal"], problems);
      return whose ? { ...whose, source, column, mask } : [];
    });
  });
}

function readMask(written: string, { settings }: Vault, path: Path, problems: Problems): ObjectName | undefined {
  if (settings.privacy.masking === "views") {
    problems.add("misplaced-key", path, "With `masking: views` no policy is attached.", "Remove it.");
  }
  const [name = "", schema, database = settings.database, ...more] = storedParts(written).reverse();
  if (schema !== undefined && more.length === 0) return { database, schema, name };
  const fix = "Write DATABASE.SCHEMA.POLICY, or SCHEMA.POLICY for one in the vault's database.";
  problems.add("invalid-name", path, `"${written}" does not name a policy with its schema.`, fix);
  return undefined;
}

/** A role says more than a hub, so it counts first. */
function findPerson(
  vault: Vault,
  source: Source,
  column: string,
  written: string,
  path: Path,
  problems: Problems,
): Personal | undefined {
  const [name, linkName] = storedParts(written).reverse();
  const all = occurrencesOf(vault, source);
  const hub = vault.hubs.find((each) => linkName === undefined && each.name === name);
  const asRole = all.filter(({ role, link }) => role === name && (linkName ?? link?.name) === link?.name);
  const feed = hub?.feeds.find((each) => each.source === source && !each.inferred);
  const declared = hub && feed ? feed.keys.slice(0, feed.declared).map((key) => ({ hub, key })) : [];
  const candidates = [asRole, declared, all.filter((each) => each.hub === hub)];
  const possible = distinctPeople(candidates.find(({ length }) => length > 0) ?? []);
  // Of several keys, each is its own person's.
  const own = possible.filter(({ key }) => withInputs(source, names(key.columns)).has(column));
  const people = own.length > 0 ? own : possible;
  const roles = [
    ...new Set(all.flatMap(({ link, role }) => (link && role ? `${link.label}.${role.toLowerCase()}` : []))),
  ];
  if (people.length > 1) {
    const cause = `Source "${source.label}" holds several keys for "${written}", so it is unclear whose value this is.`;
    const fix =
      roles.length > 0
        ? `Name the role: ${roles.join(", ")}.`
        : "Add a link with a role for each key, and name the role.";
    problems.add("key-mismatch", path, cause, fix);
  }
  const found = people[0]?.hub ?? hub;
  if (found) return { hubs: [found], people };
  const fix = problems.suggest(written, [...vault.hubs.map(({ label }) => label), ...roles], "Name the person's hub.");
  problems.add("unknown-name", path, `"${written}" is no hub, and no role of a link that this source feeds.`, fix);
  return undefined;
}
