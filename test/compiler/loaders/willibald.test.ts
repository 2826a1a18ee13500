import { scratchFolders } from "../../support/dv";
import { loadWillibald, willibaldFiles, willibaldTest } from "../../support/willibald";

const folder = scratchFolders();

// The core model in standard mode goes through the Pulumi engine, in the tests of deployments.
for (const [model, mode] of [
  ["core.yaml", "kappa"],
  ["full.yaml", "standard"],
  ["full.yaml", "kappa"],
] as const) {
  willibaldTest(`Willibald's ${model} matches after each period in ${mode} mode, and its audit is clean`, async () => {
    const flags = ["--var", `MODE=${mode}`];
    const project = await folder(willibaldFiles(model)).deploy(...flags);
    await loadWillibald(project, model, mode);
    expect((await project.json("run", ...flags)).totals).toEqual({
      inserted: 0,
      updated: 0,
      quarantined: 0,
      errors: 0,
    });
    expect((await project.json("audit", ...flags)).findings).toEqual([]);
  });
}
