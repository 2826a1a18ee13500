import { ask, formatFinding, inspect, refusalOf, type Live } from "../../compiler/deployment";
import { gateQuestion, manifestQuestion } from "../../compiler/deployment/inspect";
import type { Gate } from "../../compiler/deployment/gate";
import { parseManifest, REBUILDS, record, type Manifest } from "../../compiler/deployment/manifest";
import { definitionIn } from "../../compiler/deployment/model-entries";
import { together } from "../../compiler/deployment/probes";
import { guardSight } from "../../compiler/deployment/sight";
import { checkDefinition, requireVault } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import { beside, MANIFEST_BEFORE, type Journal, type RebuildFacts } from "../../compiler/rebuild/journal";
import { Scratch, type Obstacle } from "../../compiler/rebuild/work";
import type { Settings } from "../../compiler/settings";
import { immediate, objectId, sql, type Sql } from "../../compiler/sql";
import { statements } from "../../compiler/deployment/blocks";
import type { ManifestRow } from "../../compiler/deployment/manifest";
import type { Vault } from "../../compiler/vault";
import { records, SqlError, type Cell, type Connection } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { isMissing, OperationError } from "../errors";
import { requireClearSight } from "../privacy/sight";
import type { RunControl } from "../runs/follow";
import { notDeployed, type TargetConnection } from "../session";

/** The vault's stored rows do not allow the rebuild. */
export class RebuildRefused extends OperationError {
  constructor(readonly reasons: readonly string[]) {
    super(["This is refused, and nothing was changed:", ...reasons].join("\n  "), { refusals: reasons });
  }
}

export interface Stored {
  readonly manifest: Manifest;
  /** The model of that deployment, unless its version stored none. */
  readonly vault?: Vault;
}

/** One rebuild's connection to a vault. */
export class RebuildSession {
  readonly scratch: Scratch;

  constructor(
    readonly connection: TargetConnection,
    readonly settings: Settings,
    readonly control: RunControl,
  ) {
    this.scratch = new Scratch(settings, (statement) => connection.execute(String(statement)));
  }

  async run(statement: Sql | string): Promise<Record<string, Cell>[]> {
    return records(await this.connection.execute(String(statement)));
  }

  async value(query: Sql): Promise<string | undefined> {
    return (await this.connection.execute(String(query))).rows[0]?.[0] ?? undefined;
  }

  async count(query: Sql): Promise<number> {
    return Number((await this.value(query)) ?? 0);
  }

  async atomically(steps: readonly Sql[]): Promise<void> {
    await this.run(
      immediate(sql`
        BEGIN
          BEGIN TRANSACTION;
          ${statements(steps)}
          COMMIT;
        EXCEPTION
          WHEN OTHER THEN
            ROLLBACK;
            RAISE;
        END`),
    );
  }

  async requireClear(obstacles: readonly Obstacle[]): Promise<void> {
    const reasons: string[] = [];
    for (const obstacle of obstacles) {
      const found = await this.count(obstacle.count).catch((error: unknown) => {
        if (!(error instanceof SqlError) || obstacle.ifItFails === undefined) throw error;
        reasons.push(`${obstacle.table}: ${obstacle.ifItFails}`);
        return 0;
      });
      if (found > 0) reasons.push(`${obstacle.table}: ${obstacle.explain(found)}`);
    }
    if (reasons.length > 0) throw new RebuildRefused(reasons);
  }

  async deployed(): Promise<Stored & { readonly gate: Gate }> {
    const { settings } = this;
    const questions = together({ rows: manifestQuestion(settings), gate: gateQuestion(settings) });
    const found = await ask(this.connection, questions).catch((error: unknown) => {
      throw isMissing(error) ? notDeployed(settings) : error;
    });
    const [gate] = found.gate;
    if (!gate) throw notDeployed(settings);
    return { ...storedIn(settings, found.rows), gate };
  }

  live(plan: Plan): Promise<Live> {
    return ask(this.connection, inspect(plan));
  }

  /** The tasks of a copy that was made by hand would load into the original, so its graph must not be started. */
  async refuseCopy(plan: Plan): Promise<void> {
    const { copiedFrom } = await this.live(plan);
    if (copiedFrom)
      throw new OperationError("This database is a copy that has not been deployed to yet. Run dv up first.");
  }

  /** A role that a policy hides rows or values from would copy what it sees. */
  async requireSight(plan: Plan, live: Live): Promise<void> {
    await requireClearSight(this.connection, plan);
    const refusal = refusalOf(await ask(this.connection, guardSight(plan, live)));
    if (refusal) throw new RebuildRefused(refusal.findings.map(formatFinding));
  }

  /** Writes the journal's next line, together with what it says has been done. */
  async note(journal: Journal | undefined, facts: RebuildFacts, steps: readonly Sql[] = []): Promise<Journal> {
    const next = { entry: `${REBUILDS}${facts.number}`, revision: (journal?.revision ?? 0) + 1, facts };
    await this.atomically([record(this.settings, [next]), ...steps]);
    return next;
  }
}

function storedIn(settings: Settings, rows: readonly ManifestRow[]): Stored {
  const manifest = parseManifest(settings, rows);
  const definition = manifest.deployment && definitionIn(rows, manifest.deployment.revision);
  if (!definition) return { manifest };
  // Where it was found counts, since the database may be a clone, or have a secret name.
  const { vault } = checkDefinition(definition);
  if (vault?.settings.database === settings.database) return { manifest, vault };
  return { manifest, vault: requireVault(checkDefinition(definition, { database: quoteName(settings.database) })) };
}

/** What was deployed before a rebuild. Undefined once the user has dropped what it kept. */
export async function readBefore(
  connection: Connection,
  settings: Settings,
  number: number,
): Promise<Stored | undefined> {
  const table = objectId(beside(settings, number, MANIFEST_BEFORE));
  const found = await connection
    .execute(String(sql`SELECT "ENTRY", "REVISION", "FORMAT", "FACTS" FROM ${table}`))
    .catch((error: unknown) => (isMissing(error) ? undefined : Promise.reject(error)));
  const rows = found?.rows.map(([entry, revision, format, facts]) => ({
    entry: entry ?? "",
    revision: Number(revision),
    format: Number(format),
    facts: facts ?? "",
  }));
  return rows && storedIn(settings, rows);
}

export function requireModel({ vault }: Stored): Vault {
  if (vault) return vault;
  throw new OperationError(
    "The version that deployed this vault did not store its model. Deploy it once as it is, with dv up.",
  );
}
