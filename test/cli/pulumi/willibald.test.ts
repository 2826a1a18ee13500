import { scratchFolders } from "../../support/dv";
import { loadWillibald, willibaldFiles, willibaldTest } from "../../support/willibald";
import { changesOf } from "./shop";

const folder = scratchFolders();

for (const [model, mode] of [
  ["core.yaml", "standard"],
  ["full.yaml", "kappa"],
] as const) {
  willibaldTest(`Willibald's ${model} matches in ${mode} mode, deployed by the engine`, async () => {
    const project = folder(willibaldFiles(model));
    const flags = ["--var", `MODE=${mode}`];
    expect(await changesOf(project, ["up", "--yes", ...flags])).toContain("create VAULT.HUB_CUSTOMER");
    await loadWillibald(project, model, mode);
    expect((await project.json("run", ...flags)).totals.inserted).toBe(0);
    expect(await changesOf(project, ["preview", "--expect-no-changes", ...flags])).toEqual([]);
  });
}
