import type { CatalogObject, ObjectKind, Path } from "../catalog";
import { invalidIdentifier } from "../errors";
import type { Column } from "../objects";
import { status } from "../results";
import type { LocalSession } from "../session";
import { acceptKind, type Handler } from "./grammar";
import { define, findToChange, readSignature } from "./lifecycle";

function withColumnComment(session: LocalSession, name: Path, comment: string): CatalogObject {
  const object: CatalogObject & { columns?: readonly Column[] } = session.names.relation(name.slice(0, -1));
  const column = object.columns?.find((each) => each.name === name.at(-1));
  if (!column) throw invalidIdentifier(name.at(-1) ?? "");
  const columns = object.columns?.map((each) => (each === column ? { ...each, comment } : each));
  return Object.assign({}, object, { columns });
}

export function commentOn(kinds: readonly ObjectKind<CatalogObject>[]): Handler {
  return {
    starts: ["COMMENT"],
    ddl: true,
    parse(cursor) {
      cursor.expect("COMMENT");
      const ifExists = cursor.accept("IF", "EXISTS");
      cursor.expect("ON");
      const kind = acceptKind(cursor, kinds);
      if (!kind) cursor.expect("COLUMN");
      const name = cursor.name();
      if (kind?.hasSignature) readSignature(cursor);
      cursor.expect("IS");
      const comment = cursor.string();
      return async (session) => {
        const object = kind ? findToChange(session, kind, name, ifExists) : withColumnComment(session, name, comment);
        if (!object) return status();
        session.requirePrivilege("OWNERSHIP", object);
        await define(session, { put: [kind ? { ...object, comment } : object] });
        return status();
      };
    },
  };
}
