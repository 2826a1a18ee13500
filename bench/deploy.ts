// Compares deployments with what the engine alone needs.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { dv, node, printRatio } from "./deployment/commands";
import { inFolder, withLoaders } from "./deployment/models";

const TARGET = 1.5;

function resourceCount(folder: string): number {
  const state = readFileSync(join(folder, ".dv/state/.pulumi/stacks/datavault/local.json"), "utf8");
  return (JSON.parse(state) as { checkpoint: { latest: { resources: unknown[] } } }).checkpoint.latest.resources.length;
}

export function benchDeploy(loaders = 400): void {
  inFolder(withLoaders(loaders), (folder) => {
    const firstPreview = dv(folder, ["preview"]);
    const up = dv(folder, ["up", "--yes"]);
    const laterPreview = dv(folder, ["preview", "--json"]);
    deepStrictEqual((JSON.parse(laterPreview.stdout) as { changes: unknown }).changes, []);

    const resources = resourceCount(folder);
    console.log(`${loaders} loaders are ${resources} Pulumi resources.`);
    const compare = (work: string, seconds: number, command: "preview" | "up"): void => {
      const idle = node(folder, [join(__dirname, "deployment/idle-program.js"), command, String(resources)]);
      printRatio(work, seconds, "resources that do nothing", idle.seconds, TARGET);
    };
    compare("First preview", firstPreview.seconds, "preview");
    compare("First up", up.seconds, "up");
    compare("Preview without changes", laterPreview.seconds, "preview");
  });
}
