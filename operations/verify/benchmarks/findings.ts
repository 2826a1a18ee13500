import { type BenchOptions, formatFigure, LOAD_BENCHMARKS } from ".";
import { describeFailure } from "../../errors";
import type { Finding } from "../report";
import type { ScratchDatabase } from "../scratch-database";

export interface Benchmark {
  readonly name: string;
  /** It fails if the loaders and their baselines store different rows, and not for being slow. */
  run(scratch: ScratchDatabase, keys: number): Promise<Finding>;
}

export const BENCHMARKS: readonly Benchmark[] = Object.entries(LOAD_BENCHMARKS).map(([key, measure]) => {
  const finding = { kind: "benchmark", name: `Benchmark ${key}`, mode: null, source: null } as const;
  return {
    name: finding.name,
    async run(scratch, keys) {
      const figures: string[] = [];
      const report: BenchOptions["report"] = (figure) => figures.push(formatFigure(figure));
      try {
        await measure({ openAccount: () => scratch.create(), keys, report });
        return { ...finding, status: "passed", message: figures.join("\n") };
      } catch (error) {
        return { ...finding, status: "failed", message: [describeFailure(error).message, ...figures].join("\n") };
      }
    },
  };
});
