// Compares deployments with what the engine alone needs.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { dv, node, printRatio } from "./deployment/commands";
import { inFolder, withLoaders } from "./deployment/models";

function resourceCount(folder: string): number {
  const state = readFileSync(join(folder, ".dv/state/.pulumi/stacks/datavault/local.json"), "utf8");
  return (JSON.parse(state) as { checkpoint: { latest: { resources: unknown[] } } }).checkpoint.latest.resources.length;
}

export function benchDeploy(loaders = 400): void {
  inFolder(withLoaders(loaders), (folder) => {
    const ours = [dv(folder, ["preview"]), dv(folder, ["up", "--yes"]), dv(folder, ["preview", "--json"])];
    deepStrictEqual((JSON.parse(ours[2]?.stdout ?? "") as { changes: unknown }).changes, []);
    const resources = resourceCount(folder);
    console.log(`${loaders} loaders are ${resources} Pulumi resources.`);
    ["First preview", "First up", "Preview without changes"].forEach((work, index) => {
      const args = [join(__dirname, "deployment/idle-program.js"), index === 1 ? "up" : "preview", String(resources)];
      printRatio(work, ours[index]?.seconds ?? NaN, "resources that do nothing", node(folder, args).seconds, 1.5);
    });
  });
}
