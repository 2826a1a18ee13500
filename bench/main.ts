// Usage: npm run bench [-- NAME[=SIZE]…]. Without a name it runs them all, which takes about 20 minutes on two cores.
import { cpus, totalmem } from "node:os";
import { inMemory } from "../operations/scenarios/in-memory";
import type { TestAccount } from "../operations/scenarios/sandbox";
import { benchDeploy } from "./deploy";
import { benchDimension } from "./dimension";
import { benchFleet } from "./fleet";
import { benchLand } from "./land";
import { benchCompiler, benchManyLoaders, benchWideHub } from "./large-vaults";
import {
  FULL_SIZE,
  LOAD_BENCHMARKS,
  formatFigure,
  type Figure,
  type LoadBenchmark,
} from "../operations/verify/benchmarks";
import { benchStatements } from "./statements";
import { Profile } from "./profile";
import { benchStartup } from "./startup";

type Benchmark = (size?: number) => void | Promise<void>;

const print = (figure: Figure): void => console.log(formatFigure(figure));

/** Follows a figure with the profile of the load that it is about. */
function profiled(bench: LoadBenchmark): Benchmark {
  const profile = new Profile();
  const openAccount = async (): Promise<TestAccount> => profile.watch(await inMemory());
  const report = (figure: Figure): void => {
    print(figure);
    for (const line of profile.take()) console.log(line);
  };
  return (keys = FULL_SIZE) => bench({ openAccount, keys, report });
}

const BENCHMARKS = new Map<string, Benchmark>([
  ["satellite", profiled(LOAD_BENCHMARKS.satellite)],
  ["keys", profiled(LOAD_BENCHMARKS.keys)],
  ["pit", profiled(LOAD_BENCHMARKS.pit)],
  ["dimension", (keys = FULL_SIZE) => benchDimension({ openAccount: inMemory, keys, report: print })],
  ["growth", (keys = FULL_SIZE) => LOAD_BENCHMARKS.growth({ openAccount: inMemory, keys, report: print })],
  ["statements", benchStatements],
  ["startup", benchStartup],
  ["land", benchLand],
  ["deploy", benchDeploy],
  ["compiler", benchCompiler],
  ["hub", benchWideHub],
  ["loaders", benchManyLoaders],
  ["fleet", benchFleet],
]);

async function main(requests: readonly string[]): Promise<void> {
  const chosen = requests.map((request) => {
    const [name = "", size] = request.split("=");
    const bench = BENCHMARKS.get(name);
    if (!bench) throw new Error(`There is no benchmark "${name}". Choose from ${[...BENCHMARKS.keys()].join(", ")}.`);
    return { name, run: () => bench(Number(size) || undefined) };
  });
  console.log(`${cpus().length} cores, ${Math.round(totalmem() / 2 ** 30)} GB, Node.js ${process.version}.`);
  console.log("These are times on the local target, and say nothing of times on Snowflake.");
  for (const { name, run } of chosen) {
    console.log(`\n${name}`);
    await run();
  }
}

const requests = process.argv.slice(2);
main(requests.length > 0 ? requests : [...BENCHMARKS.keys()]).catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
