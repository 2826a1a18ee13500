// The load benchmark. `dv verify --bench` runs it on an account, and `npm run bench` on the local target.
import type { BenchOptions, Figure } from "./timed-vault";
import { benchGrowth } from "./growth";
import { benchKeys } from "./keys";
import { benchPit } from "./pit";
import { benchSatellite } from "./satellite";

export type { BenchOptions, Figure };

/** The size that the targets are set for. */
export const FULL_SIZE = 1_000_000;

export type LoadBenchmark = (options: BenchOptions) => Promise<void>;

function withTargetsAtFullSize(bench: LoadBenchmark): LoadBenchmark {
  return (options) =>
    options.keys === FULL_SIZE
      ? bench(options)
      : bench({ ...options, report: (figure) => options.report({ ...figure, target: undefined }) });
}

export const LOAD_BENCHMARKS = {
  satellite: withTargetsAtFullSize(benchSatellite),
  keys: withTargetsAtFullSize(benchKeys),
  pit: withTargetsAtFullSize(benchPit),
  growth: withTargetsAtFullSize(benchGrowth),
};

export function formatFigure({ work, seconds, baseline, baselineSeconds, target }: Figure): string {
  const ratio = seconds / baselineSeconds;
  const verdict = target === undefined ? "" : ` Target: at most ${target}, ${ratio <= target ? "met" : "MISSED"}.`;
  return `${work}: ${ratio.toFixed(2)} times ${baseline} (${seconds.toFixed(2)} s and ${baselineSeconds.toFixed(2)} s).${verdict}`;
}
