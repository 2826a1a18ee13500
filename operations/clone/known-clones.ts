// A clone's comment names the databases that it descends from. So the original knows its clones, and is never written to.
import type { Plan } from "../../compiler/plan";
import { records, type Connection } from "../../syntax/connection";
import { parseJson } from "../format";
import type { Elsewhere } from "../privacy/holdings";

const OPENING = "Made by dv clone from ";

export const cloneComment = (ancestors: readonly string[]): string => `${OPENING}${JSON.stringify(ancestors)}`;

/** Every database that the role can see, with those that it was cloned from, the nearest first. */
export async function readAncestors(connection: Connection): Promise<Map<string, string[]>> {
  return new Map(
    records(await connection.execute("SHOW DATABASES")).map(({ name, comment }) => {
      const listed = comment?.startsWith(OPENING) ? parseJson(comment.slice(OPENING.length)) : undefined;
      return [name ?? "", Array.isArray(listed) ? listed.map(String) : []];
    }),
  );
}

/** For an erasure, which leaves them as they are. With the clones of its clones, and those that are half made. */
export async function listClones(connection: Connection, { vault }: Plan): Promise<Elsewhere[]> {
  const { database } = vault.settings;
  const reason = "This database is a clone, and keeps its own copy of every row. Erase there too, or drop it.";
  return [...(await readAncestors(connection))].flatMap(([name, ancestors]) =>
    name !== database && ancestors.includes(database) ? { table: name, reason } : [],
  );
}
