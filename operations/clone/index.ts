// A cloned task or procedure still writes to the original. So the copy is made under a name that no stack deploys to,
// loses those, and only then gets its own name. Whenever this is killed, that name is free, or is that of a safe clone.
import { compile } from "../../compiler/compile";
import { ask } from "../../compiler/deployment";
import { block, chunks } from "../../compiler/deployment/blocks";
import { CLONE, type CloneFacts } from "../../compiler/deployment/copies";
import { gateTable } from "../../compiler/deployment/gate";
import { gateQuestion, manifestQuestion } from "../../compiler/deployment/inspect";
import { parseManifest, rewrite, type Place } from "../../compiler/deployment/manifest";
import { together } from "../../compiler/deployment/probes";
import { readStoredVault } from "../../compiler/deployment/stored-model";
import { dropObject, type ObjectKind } from "../../compiler/objects";
import type { Plan } from "../../compiler/plan";
import { unmaskedColumns, widenedPrivacy } from "../../compiler/privacy/exposure";
import { id, immediate, sql, text, type Sql } from "../../compiler/sql";
import { records, type Connection } from "../../syntax/connection";
import { OperationError } from "../errors";
import { listNames } from "../format";
import { QUIET, type Reporter } from "../reporter";
import { cloneComment, readAncestors } from "./known-clones";
import { isSettled, requireCloneable, unsettled } from "./original";

export interface CloneOptions {
  /** The original's database, as Snowflake stores its name. */
  readonly from: string;
  /** Drops an earlier clone, with all that was loaded into it, and takes a new one. */
  readonly replace?: boolean;
  /** Allows a model that shows personal values which the original masks. */
  readonly unmask?: boolean;
  /** Awaited after all checks, before anything changes. It can destroy the stack of an earlier clone, or reject. */
  readonly beforeCopy?: (earlier: { readonly isReplaced: boolean }) => Promise<void>;
  readonly reporter?: Reporter;
}

export interface Clone {
  readonly database: string;
  readonly from: string;
  /** False if the clone was there already, and is left as it is. */
  readonly copied: boolean;
}

/** What can run, or be read by what runs. A deployment replaces the rest, with what others have put on it. */
const DISARMED: readonly ObjectKind[] = ["task", "procedure", "stream"];
const DROPS_PER_STATEMENT = 200;

/** Makes the plan's database a clone of another vault's, with no task in it. The next deployment gives it its own, paused. */
export async function cloneVault(connection: Connection, plan: Plan, options: CloneOptions): Promise<Clone> {
  const { vault } = plan;
  const { from, replace = false, reporter = QUIET } = options;
  const { database, schemas } = vault.settings;
  const working = `${database}_DV_CLONING`;
  const execute = (statement: Sql): Promise<unknown> => connection.execute(String(statement));
  if (from === database) {
    throw new OperationError(
      `Both stacks deploy to the database ${database}. Give the clone its own, by a variable or datavault:vault in its stack's config.`,
    );
  }
  const ancestors = await readAncestors(connection);
  const exists = ancestors.has(database);
  if (exists) {
    const earlier = await readStoredVault(connection, vault.settings);
    if (earlier?.cloneOf === undefined) throw inTheWay(database);
    if (!replace) {
      if (earlier.cloneOf !== from)
        throw new OperationError(`${database} is a clone of ${earlier.cloneOf}. Pass --replace to give that up.`);
      if (!options.unmask) requireSameMasks(compile(earlier.vault()), plan);
      return { database, from, copied: false };
    }
  }
  if (ancestors.get(working)?.length === 0) throw inTheWay(working);
  const original = await requireCloneable(connection, { database: from, schemas });
  if (!options.unmask) requireSameMasks(original, plan);
  await options.beforeCopy?.({ isReplaced: exists });

  reporter.progress(`Cloning ${from} to ${database}.`);
  const comment = cloneComment([from, ...(ancestors.get(from) ?? [])]);
  await execute(sql`CREATE OR REPLACE DATABASE ${id(working)} CLONE ${id(from)} COMMENT = ${text(comment)}`);
  await disarm(connection, { database: working, schemas }, { from, to: database });
  const others = records(await connection.execute(String(sql`SHOW TASKS IN DATABASE ${id(working)}`)));
  if (exists) await execute(sql`DROP DATABASE ${id(database)}`);
  await execute(sql`ALTER DATABASE ${id(working)} RENAME TO ${id(database)}`);
  if (others.length > 0) {
    const names = listNames(others.map((task) => `${task.schema_name}.${task.name}`));
    reporter.warn(
      `These tasks are not the vault's. They are suspended, and may write to ${from} if they are run: ${names}.`,
    );
  }
  return { database, from, copied: true };
}

/** A stack for development may well let its developers read everything, and now it gets real people's values. */
function requireSameMasks(original: Plan, clone: Plan): void {
  const columns = unmaskedColumns(original, clone);
  const reasons = [
    ...widenedPrivacy(original, clone),
    ...(columns.length > 0 ? [`These are no longer personal: ${listNames(columns)}.`] : []),
  ];
  if (reasons.length === 0) return;
  throw new OperationError(
    [
      "This model would show values that are masked, so nothing was changed. If that is meant, pass --unmask.",
      ...reasons,
    ].join("\n  "),
  );
}

const inTheWay = (database: string): OperationError =>
  new OperationError(
    `The database ${database} exists, and dv clone did not make it, so it is left alone. Choose another name, or drop it yourself.`,
  );

/** Leaves the copy as a destroy would, but for its views, and as no stack's. */
async function disarm(connection: Connection, place: Place, facts: CloneFacts): Promise<void> {
  const { rows, gate } = await ask(connection, together({ rows: manifestQuestion(place), gate: gateQuestion(place) }));
  const { deployment, objects } = parseManifest(place, rows);
  if (!deployment || !isSettled(gate[0]?.state)) {
    await connection.execute(String(sql`DROP DATABASE ${id(place.database)}`));
    throw unsettled(facts.from);
  }
  const drops = DISARMED.flatMap((kind) => objects.filter((object) => object.kind === kind).toReversed()).map(
    (object) => dropObject(place.database, object),
  );
  const notes = [
    sql`UPDATE ${gateTable(place)} SET "STATE" = 'destroyed'`,
    ...rewrite(place, { ...deployment, facts: { ...deployment.facts, owner: undefined } }),
    ...rewrite(place, { entry: CLONE, revision: deployment.revision, facts }),
  ];
  for (const some of [...chunks(drops, DROPS_PER_STATEMENT), notes]) await connection.execute(immediate(block(some)));
}
