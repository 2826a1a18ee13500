import { sampled } from "../../support/depth";
import { scratchFolders } from "../../support/dv";
import { MODES } from "../../support/vault";
import { loadWillibald, willibaldTest } from "../../support/willibald";
import { expectTurnoverByCustomer, willibaldWithStar } from "../marts/willibald-star";

const folder = scratchFolders();

// The full model includes the core one, which goes through the Pulumi engine and the driver in the tests of dv.
const model = "full.yaml";

for (const mode of sampled(MODES, { first: 1 })) {
  willibaldTest(`Willibald's ${model} matches after each period in ${mode} mode, and its audit is clean`, async () => {
    const flags = ["--var", `MODE=${mode}`];
    const project = await folder(willibaldWithStar()).deploy(...flags);
    await loadWillibald(project, model, mode);
    expect((await project.json("run", ...flags)).totals).toEqual({
      inserted: 0,
      updated: 0,
      quarantined: 0,
      errors: 0,
    });
    expect((await project.json("audit", ...flags)).findings).toEqual([]);
    await expectTurnoverByCustomer(project);
  });
}
