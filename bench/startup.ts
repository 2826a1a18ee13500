// Compares dv check and dv test on the example with a Node.js that does nothing.
import { deepStrictEqual } from "node:assert";
import { packageFile } from "../operations/installation";
import { dv, node, printRatio, quickestOf } from "./deployment/commands";

export function benchStartup(): void {
  const example = packageFile("stacks/example");
  // Reading certificates would slow the baseline, and flatter the ratios.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const nothing = quickestOf(20, () => node(example, ["-e", "0"]));

  deepStrictEqual(JSON.parse(dv(example, ["check", "--json"]).stdout), { problems: [] });
  const check = quickestOf(20, () => dv(example, ["check"]));
  printRatio("dv check", check, "node -e 0", nothing, 5);
  const test = quickestOf(3, () => dv(example, ["test", "scenarios.yaml"]));
  printRatio("dv test", test, "node -e 0", nothing, 30);
}
