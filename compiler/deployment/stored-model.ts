// A deployment stores its model in the manifest, for commands that have no model file, or one that says something else.
import { SqlError, type Connection } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { checkDefinition, checkModel, requireVault } from "../model";
import type { Vault } from "../vault";
import { NO_SUCH_OBJECT } from "./blocks";
import { originOf, type Origin } from "./copies";
import { manifestQuestion } from "./inspect";
import { withReadOnly } from "./left-tables";
import { parseManifest, type Place } from "./manifest";
import { definitionIn } from "./model-entries";
import { ask, together } from "./probes";

export interface StoredVault extends Origin {
  /** Only its name, database and schemas, unless `isWhole`. */
  readonly vault: () => Vault;
  /** False if the version that deployed it stored no model. */
  readonly isWhole: boolean;
  /** As it is stored. That of `vault` has the database in which it was found. */
  readonly definition?: string;
  readonly tables: readonly string[];
  /** Those that wait for their adoption. */
  readonly left: ReadonlySet<string>;
  readonly name: string;
  readonly place: Place;
  /** The Pulumi URN of the vault. A script leaves none. */
  readonly owner?: string;
}

/** Gives `undefined` where no deployment has finished, or the role may not read the manifest. */
export async function readStoredVault(connection: Connection, place: Place): Promise<StoredVault | undefined> {
  const { rows } = await ask(connection, together({ rows: manifestQuestion(place) })).catch((error: unknown) => {
    if (error instanceof SqlError && Number(error.code) === NO_SUCH_OBJECT) return { rows: [] };
    throw error;
  });
  const manifest = parseManifest(place, rows);
  const { foundation, deployment, objects, left } = manifest;
  if (!foundation || !deployment) return undefined;
  const { database } = place;
  const { vault: name, schemas } = foundation.facts;
  const definition = definitionIn(rows, deployment.revision);
  const quoted = Object.entries(schemas).map(([purpose, schema]) => [purpose, quoteName(schema)]);
  // Where it was found counts, since the database may be a clone, or have a secret name.
  const here = { database: quoteName(database) };
  const outline = { vault: { name, ...here, schemas: Object.fromEntries(quoted) } };
  return {
    ...originOf(place, manifest, rows),
    vault: () => withReadOnly(requireVault(definition ? checkDefinition(definition, here) : checkModel(outline)), left),
    left,
    isWhole: definition !== undefined,
    definition,
    tables: objects.flatMap((object) => (object.kind === "table" ? object.name : [])),
    name,
    place: { database, schemas },
    owner: deployment.facts.owner,
  };
}
