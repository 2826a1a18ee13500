// Hashes a sample of stored rows again, by the model's recipe.
import type { ReadOptions } from "../../compiler/adopted/stored-rows";
import { Scope, type Check, type CheckName, type Codes } from "../../compiler/audit/scope";
import { hasHashKey, SEQUENCE } from "../../compiler/layout";
import type { Plan } from "../../compiler/plan";
import type { HashSettings } from "../../compiler/settings";
import { id, sql, type Sql } from "../../compiler/sql";
import type { Hub, LoadedTable } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { runChecks, type Finding } from "../audit/check";
import { readCodes } from "../audit/collision-codes";
import { inlineYaml } from "../format/yaml";
import type { Candidate } from "./columns";
import { checkAgainstSources, limitsOf, type SourceVerdict } from "./limits";
import { periodProblems, unmetSources } from "./whole-table";

/** Shows one table cut down to its lowest hashes. They are as good as random, and the same in every query. */
class Sample extends Scope {
  constructor(
    plan: Plan,
    codes: Codes,
    private readonly sampled: LoadedTable,
    /** Left out, it shows the whole table. */
    private readonly size?: number,
  ) {
    super(plan, codes, () => ({ adopted: true }));
  }

  /** These columns come with the first deployment. */
  protected override readOptions({ layout, audit }: LoadedTable): ReadOptions {
    return { lacking: [SEQUENCE, ...(layout?.isLoadTimeAdded ? [audit.loaded] : [])] };
  }

  checks(...names: CheckName[]): Check[] {
    return this.sampled.kind.audit(this, this.sampled).filter(({ name }) => names.includes(name));
  }

  override table(table: LoadedTable): Sql {
    const whole = super.table(table);
    if (table !== this.sampled || this.size === undefined) return whole;
    const hash = id(hasHashKey(table) ? table.hashKey : table.hashdiff);
    const lowest = sql`SELECT DISTINCT ${hash} FROM ${whole} WHERE ${this.hashing.isReal(hash)} ORDER BY 1 LIMIT ${this.size}`;
    return sql`(SELECT * FROM ${whole} WHERE ${hash} IN (${lowest}))`;
  }
}

interface Verdict extends SourceVerdict {
  readonly rows: number;
  readonly findings: readonly Finding[];
}

/** A row's pointer to its parent can be checked only by finding the parent, so orphans count too. */
export async function checkSample(
  connection: Connection,
  plan: Plan,
  candidate: Candidate,
  size: number,
): Promise<Verdict> {
  const { table } = candidate;
  const codes = await readCodes(connection, plan.vault, [table]);
  const sample = new Sample(plan, codes, table, size);
  const findings = await runChecks(connection, table.table, [
    ...sample.checks("hash"),
    ...sample.checks("orphan", "duplicate"),
  ]);
  const { rows } = await connection.execute(`SELECT COUNT(*) FROM ${sample.table(table)}`);
  const verdict = { rows: Number(rows[0]?.[0]), findings, problems: [], limits: [] };
  if (findings.some(({ severity }) => severity === "error")) return verdict;
  const isUnchecked = verdict.rows > 0 && sample.checks("hash").length === 0;
  const { problems, limits } = isUnchecked ? await checkAgainstSources(connection, sample, table) : verdict;
  const whole = new Sample(plan, codes, table);
  return {
    ...verdict,
    problems: [...problems, ...("parent" in table ? await periodProblems(connection, whole, table) : [])],
    limits: [
      ...limits,
      ...(verdict.rows > 0 ? await unmetSources(connection, whole, table, size) : []),
      ...(await limitsOf(connection, sample, candidate)),
    ],
  };
}

const RECIPES: readonly Partial<HashSettings>[] = [
  { recipe: "automatedv" },
  { recipe: "datavault4dbt", version: 2 },
  { recipe: "datavault4dbt", version: 1 },
  { recipe: "safe" },
  { recipe: "dvos" },
];

const ALGORITHMS = ["md5", "sha1", "sha256"] as const;

/** The `vault.hash` settings, if any, under which a hub's stored keys come out. */
export async function matchingRecipe(
  connection: Connection,
  plan: Plan,
  hub: Hub,
  size: number,
): Promise<string | undefined> {
  const { settings } = plan.vault;
  const codes = await readCodes(connection, plan.vault, [hub]);
  const choices = RECIPES.flatMap((recipe) => ALGORITHMS.map((algorithm) => ({ ...recipe, algorithm })));
  for (const format of ["binary", "hex"] as const) {
    for (const choice of choices) {
      const hash = { ...settings.hash, ...choice, format };
      const sample = new Sample(
        { ...plan, vault: { ...plan.vault, settings: { ...settings, hash } } },
        codes,
        hub,
        size,
      );
      const [finding] = await runChecks(connection, hub.table, sample.checks("hash"));
      // The stored type is of the other format.
      if (finding?.check === "unreadable") break;
      if (!finding) return inlineYaml({ ...choice, format });
    }
  }
  return undefined;
}
