import { nameOf, type CatalogObject, type ObjectKind } from "../catalog";
import { displayName } from "../errors";
import { ADMIN, isTemporary, OFFSET, ROLE } from "../objects";
import { tabulate, timeColumn, type Layout } from "../results";
import { inNameOrder } from "../show";
import type { Handler } from "../statements/grammar";
import { objectsOf, readContainer, readTarget } from "../statements/grants";

type Grant = [object: CatalogObject, privilege: string, role: string];

function granted(object: CatalogObject, grants = object.grants): Grant[] {
  return Object.entries(grants ?? {}).flatMap(([role, held]) =>
    held.map((privilege): Grant => [object, privilege, role]),
  );
}

const withOwnership = (object: CatalogObject): Grant[] => [[object, "OWNERSHIP", object.owner], ...granted(object)];

function layout(on: string, to: string, name: (object: CatalogObject) => string): Layout<Grant> {
  return {
    created_on: timeColumn(({ createdOn }) => createdOn),
    privilege: (_object, privilege) => privilege,
    [on]: ({ kind }) => kind.replace(" ", "_"),
    name,
    [to]: () => "ROLE",
    grantee_name: (_object, _privilege, role) => role,
    grant_option: (_object, privilege) => privilege === "OWNERSHIP",
  };
}

const GRANTS: Layout<Grant> = {
  ...layout("granted_on", "granted_to", ({ path }) => displayName(path)),
  granted_by: ({ owner }) => owner,
};

const MEMBERS: Layout<Grant> = {
  created_on: timeColumn(({ createdOn }) => createdOn),
  role: nameOf,
  granted_to: () => "ROLE",
  grantee_name: (_object, _privilege, role) => role,
  granted_by: () => ADMIN,
};

export function showGrants(kinds: readonly ObjectKind<CatalogObject>[]): Handler {
  return {
    starts: ["SHOW GRANTS"],
    parse(cursor) {
      cursor.expect("SHOW", "GRANTS");
      const direction = cursor.expectAny("ON", "TO", "OF");
      if (direction === "ON") {
        const target = readTarget(cursor, kinds);
        return async (session) => tabulate(GRANTS, objectsOf(session, target).flatMap(withOwnership));
      }
      cursor.expect("ROLE");
      const name = cursor.identifier();
      return async (session) => {
        const role = session.require(ROLE, [name]);
        if (direction === "OF") return tabulate(MEMBERS, granted(role));
        const objects = session.account.catalog
          .contents([])
          .filter((object) => object.kind !== OFFSET.name && !isTemporary(object));
        return tabulate(
          GRANTS,
          inNameOrder(objects)
            .flatMap(withOwnership)
            .filter(([, , holder]) => holder === name),
        );
      };
    },
  };
}

export const showFutureGrants: Handler = {
  starts: ["SHOW FUTURE GRANTS"],
  parse(cursor) {
    cursor.expect("SHOW", "FUTURE", "GRANTS");
    const { within, name } = readContainer(cursor);
    const columns = layout(
      "grant_on",
      "grant_to",
      ({ path, kind }) => `${displayName(path)}.<${kind.replace(" ", "_")}>`,
    );
    return async (session) => {
      const container = session.require(within, name);
      const byKind = Object.entries(container.futureGrants ?? {});
      return tabulate(
        columns,
        byKind.flatMap(([kind, grants]) => granted({ ...container, kind }, grants)),
      );
    };
  },
};
