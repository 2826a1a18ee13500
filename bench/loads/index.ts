// The load benchmark. `dv verify --bench` runs it on an account, and `npm run bench` on the local target.
import type { Contest, Figure } from "./arena";
import { benchGrowth } from "./growth";
import { benchKeys } from "./keys";
import { benchPit } from "./pit";
import { benchSatellite } from "./satellite";

export type { Contest, Figure };

export const LOAD_BENCHMARKS = { satellite: benchSatellite, keys: benchKeys, pit: benchPit, growth: benchGrowth };

export function formatFigure({ work, seconds, baseline, baselineSeconds, target }: Figure): string {
  const ratio = seconds / baselineSeconds;
  const verdict = target === undefined ? "" : ` Target: at most ${target}, ${ratio <= target ? "met" : "MISSED"}.`;
  return `${work}: ${ratio.toFixed(2)} times ${baseline} (${seconds.toFixed(2)} s and ${baselineSeconds.toFixed(2)} s).${verdict}`;
}
