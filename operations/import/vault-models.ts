// Sorts a project's models into stages, vault tables and the rest.
import type { DbtModel, Evaluator } from "./evaluate";
import { PACKAGES, type Tool } from "./macros";
import type { Relations } from "./relations";
import { comesFromRow } from "./sources";
import { readStage, type Stage } from "./stage";
import { readTable, STAGING_MACROS, type TableSpec } from "./tables";
import { Unsupported } from "./values";

const NAMES_TOOL = new RegExp(`\\b(${Object.values(PACKAGES).flat().join("|")})\\.\\w+\\s*\\(`);
const VAULT_WORD = /(^|[._])(hub|link|lnk|sat|satellite|pit|bridge|xts)(_|$)/i;

export class VaultModels {
  readonly tool: Tool | undefined;
  readonly tables: TableSpec[] = [];
  readonly stages = new Map<string, Stage>();
  /** The models that cannot be imported, each with the reason. */
  readonly skipped = new Map<string, string>();
  readonly byName: ReadonlyMap<string, DbtModel>;

  constructor(
    all: readonly DbtModel[],
    private readonly relations: Relations,
    readonly evaluator: Evaluator,
  ) {
    const models = all.filter(({ config }) => evaluator.setting(config.enabled)?.toLowerCase() !== "false");
    this.byName = new Map(models.map((model) => [model.name, model]));
    const tools = models.flatMap(({ calls }) => calls.map(({ tool }) => tool));
    this.tool = commonest(tools);
    for (const model of models) this.attempt(model.name, () => this.sort(model));
    for (const { stage } of this.tables.flatMap((table) => ("feeds" in table ? table.feeds : []))) this.follow(stage);
    for (const model of models) this.noteOthers(model);
    for (const { name, calls } of all) {
      if (!this.byName.has(name) && calls.length > 0) this.skipped.set(name, "It is disabled. Enable it to import it.");
    }
  }

  private attempt(name: string, work: () => void): void {
    this.evaluator.requireTimeLeft();
    try {
      work();
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      this.skipped.set(name, error.message);
    }
  }

  private sort(model: DbtModel): void {
    const { name, calls, failure } = model;
    if (
      failure !== undefined &&
      (calls.length > 0 || NAMES_TOOL.test(model.sql) || VAULT_WORD.test(name) || model.sql === "")
    ) {
      throw new Unsupported(`It cannot be evaluated: ${failure.replace(/\.$/, "")}. Simplify it, or model it by hand.`);
    }
    if (calls.some(({ tool }) => tool !== this.tool)) {
      throw new Unsupported(
        "It uses the other package than most models, and one vault has one hash recipe. Import it apart.",
      );
    }
    const [call, second] = calls.filter(({ macro }) => !STAGING_MACROS.includes(macro));
    if (second) throw new Unsupported(`It calls both ${call?.macro}() and ${second.macro}(). Model it by hand.`);
    if (call) {
      this.tables.push(readTable(model, call, this.evaluator));
      this.relations.model(name);
    } else if (calls.length > 0) this.stages.set(name, readStage(model, this.relations, this.evaluator));
  }

  /** A table may read a model in plain SQL. It hands on the hashes of the stages that it reads. */
  private follow(name: string): void {
    if (this.stages.has(name) || this.skipped.has(name) || !this.byName.has(name)) return;
    const upstream = new Set([name]);
    for (const each of upstream)
      if (!this.stages.has(each)) this.byName.get(each)?.refs.forEach((ref) => upstream.add(ref));
    const stages = [...upstream].reverse().flatMap((each) => this.stages.get(each) ?? []);
    const hashes = stages.flatMap((stage) => [...stage.hashes]);
    // Stages that are united may each hash other columns under one name.
    const isDisputed = ([key, { columns }]: (typeof hashes)[number]): boolean =>
      hashes.some(([other, rival]) => other === key && rival.columns.join() !== columns.join());
    const derived = stages.flatMap((stage) => [...stage.derived]);
    const isFromRow = (key: string): boolean =>
      stages.some((stage) => stage.derived.has(key) && comesFromRow(stage, key));
    const differs = (key: string, sql?: string): boolean =>
      derived.some(([other, rival]) => other === key && rival.sql !== sql);
    this.stages.set(name, {
      name,
      view: this.relations.model(name),
      derived: new Map(derived.filter(([key, { sql }]) => !(differs(key, sql) && isFromRow(key)))),
      hashes: new Map(hashes.filter((hash) => !isDisputed(hash))),
      realRows: stages.at(-1)?.realRows,
    });
  }

  /** Models that seem to load a vault table without either package. */
  private noteOthers({ name, calls, unknown, refs, config }: DbtModel): void {
    if (calls.length > 0 || this.skipped.has(name) || this.stages.has(name)) return;
    const isLoaded = config.materialized !== undefined && !["view", "ephemeral"].includes(String(config.materialized));
    const readsStage = config.materialized !== "table" && refs.some((ref) => this.stages.has(ref));
    const foreign = isLoaded && readsStage ? unknown.find((each) => !each.startsWith("dbt")) : undefined;
    const macro = unknown.find((each) => VAULT_WORD.test(each)) ?? foreign;
    if (macro !== undefined) {
      this.skipped.set(name, `It calls ${macro}(), which is of neither package. Model it by hand, or keep it in dbt.`);
    } else if (isLoaded && (VAULT_WORD.test(name) || readsStage)) {
      this.skipped.set(name, "It loads a table with SQL of its own. Model it by hand, or keep it in dbt.");
    }
  }
}

export function commonest<T>(values: readonly T[]): T | undefined {
  const counts = new Map<string, { value: T; count: number }>();
  for (const value of values) {
    const key = JSON.stringify([value]);
    counts.set(key, { value, count: (counts.get(key)?.count ?? 0) + 1 });
  }
  return [...counts.values()].toSorted((a, b) => b.count - a.count)[0]?.value;
}
