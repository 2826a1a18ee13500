import type { CatalogObject, ObjectKind } from "../catalog";
import { DATABASE, ROLE, SCHEMA, type Container } from "../objects";
import { readSettings, RETENTION } from "../settings";
import { cloneContents, readCloned } from "./clone";
import { pathOf, readCreateHead, type Handler } from "./grammar";
import { alterStatement, COMMENT, create, define } from "./lifecycle";

function createContainer(kind: ObjectKind<Container>): Handler {
  return {
    starts: [`CREATE ${kind.name}`],
    ddl: true,
    parse(cursor) {
      const head = readCreateHead(cursor, kind, "TRANSIENT");
      const cloned = readCloned(cursor);
      const managedAccess = kind === SCHEMA && cursor.accept("WITH", "MANAGED", "ACCESS");
      const { COMMENT: comment, ...settings } = readSettings(cursor, { ...COMMENT, ...RETENTION });
      const transient = head.modifier === "TRANSIENT";
      return (session, binds) =>
        create(session, binds, kind, { ...head, comment }, async (base, remove) => {
          const container: Container = { ...base, settings, transient, managedAccess };
          const path = kind === DATABASE ? [...base.path, "PUBLIC"] : base.path;
          const id = session.account.store.nextId();
          const schema: Container = { ...container, kind: SCHEMA.name, path, id, comment: null, settings: {} };
          const original = cloned && session.require(kind, pathOf(cloned, session, binds));
          if (original) {
            const inherited = { settings: { ...original.settings, ...settings }, comment: comment ?? original.comment };
            await cloneContents(session, original, { ...container, ...inherited }, remove);
          } else await define(session, { remove, put: kind === DATABASE ? [container, schema] : [container] });
          session.use({ database: path[0], schema: path[1] });
        });
    },
  };
}

const createRole: Handler = {
  starts: ["CREATE ROLE"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, ROLE);
    const { COMMENT: comment } = readSettings(cursor, COMMENT);
    return (session, binds) =>
      create(session, binds, ROLE, { ...head, comment }, (role, remove) => define(session, { remove, put: [role] }));
  },
};

export const CONTAINER_STATEMENTS: readonly Handler[] = [
  createContainer(DATABASE),
  createContainer(SCHEMA),
  createRole,
  alterStatement(DATABASE, { settings: RETENTION }),
  alterStatement(SCHEMA, {
    settings: RETENTION,
    readAction(cursor) {
      const verb = cursor.acceptAny("ENABLE", "DISABLE");
      if (!verb) return undefined;
      cursor.expect("MANAGED", "ACCESS");
      return (schema) => ({ put: [{ ...schema, managedAccess: verb === "ENABLE" }] });
    },
  }),
  alterStatement<CatalogObject>(ROLE),
];
