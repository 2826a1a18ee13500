// The load benchmark. `dv verify --bench` runs it on an account, and `npm run bench` on the local target.
import type { Contest, Figure } from "./arena";
import { benchGrowth } from "./growth";
import { benchKeys } from "./keys";
import { benchPit } from "./pit";
import { benchSatellite } from "./satellite";

export type { Contest, Figure };

/** The size that the targets are set for. */
export const FULL_SIZE = 1_000_000;

export type LoadBenchmark = (contest: Contest) => Promise<void>;

function judgedAtFullSize(bench: LoadBenchmark): LoadBenchmark {
  return (contest) =>
    contest.keys === FULL_SIZE
      ? bench(contest)
      : bench({ ...contest, report: (figure) => contest.report({ ...figure, target: undefined }) });
}

export const LOAD_BENCHMARKS = {
  satellite: judgedAtFullSize(benchSatellite),
  keys: judgedAtFullSize(benchKeys),
  pit: judgedAtFullSize(benchPit),
  growth: judgedAtFullSize(benchGrowth),
};

export function formatFigure({ work, seconds, baseline, baselineSeconds, target }: Figure): string {
  const ratio = seconds / baselineSeconds;
  const verdict = target === undefined ? "" : ` Target: at most ${target}, ${ratio <= target ? "met" : "MISSED"}.`;
  return `${work}: ${ratio.toFixed(2)} times ${baseline} (${seconds.toFixed(2)} s and ${baselineSeconds.toFixed(2)} s).${verdict}`;
}
