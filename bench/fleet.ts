// Compares a fleet with one a fifth of its size, in time and in memory.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../operations/installation";
import { checkRows, landRows, node, printRatio } from "./deployment/commands";
import { generate, inFolder } from "./deployment/models";

interface Measured {
  readonly seconds: number;
  /** The most that all its processes held at one time. */
  readonly megabytes: number;
}

function measureCommand(folder: string, tenants: number, ...command: string[]): Measured {
  const watched = [join(__dirname, "deployment/peak-memory.js"), packageFile("dist/cli/main.js"), "fleet", ...command];
  const { seconds, stdout } = node(folder, watched);
  console.log(`fleet ${command[0]} of ${tenants}: ${seconds.toFixed(1)} s, in ${Number(stdout)} MB.`);
  return { seconds, megabytes: Number(stdout) };
}

function measure(tenants: number): Record<"up" | "run", Measured> {
  const vault = generate(1, 2);
  const names = Array.from({ length: tenants }, (_, index) => `t${index}`);
  const databases = names.map((name) => `BENCH_${name}`);
  return inFolder(vault, (folder) => {
    const fleet = { tenants: Object.fromEntries(names.map((name) => [name, {}])) };
    writeFileSync(join(folder, "tenants.yaml"), JSON.stringify(fleet));
    const up = measureCommand(folder, tenants, "up", "--yes");
    landRows(folder, vault, databases);
    const run = measureCommand(folder, tenants, "run");
    checkRows(folder, vault, databases);
    return { up, run };
  });
}

export function benchFleet(tenants = 50): void {
  const few = Math.ceil(tenants / 5);
  const [small, large] = [measure(few), measure(tenants)];
  for (const command of ["up", "run"] as const) {
    const [ours, baseline] = [large[command], small[command]];
    printRatio(
      `fleet ${command} of ${tenants} tenants`,
      ours.seconds,
      `${few} tenants`,
      baseline.seconds,
      tenants / few,
    );
    console.log(`  Its memory is ${(ours.megabytes / baseline.megabytes).toFixed(2)} times theirs.`);
  }
}
