import { assess } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import { stepsOf } from "../../../compiler/deployment/steps";
import { sessionOn } from "../../support/account";
import { freshDeployer, kappa, planOf, shop, type Edit } from "../../support/deployer";

const vault = freshDeployer();
const withReader: Edit = (model) => (model.vault.roles = { reader: "analyst" });
const gate = () => vault().sql("SELECT state FROM SHOP.UTILITIES.DV_GATE");
const names = () => vault().sql("SELECT name FROM SHOP.VAULT.SAT_PROFILE WHERE name IS NOT NULL");

it("lists each step once, after all that it needs", () => {
  const steps = stepsOf(assess(planOf(shop(kappa, withReader)), NOTHING_DEPLOYED));
  expect(new Set(steps.map(({ name }) => name)).size).toBe(steps.length);
  const early = steps.filter(({ needs }, index) => !needs.every((need) => steps.slice(0, index).includes(need)));
  expect(early).toEqual([]);
});

it("drops what has left the model, revokes a role that has, and only then opens the gate", async () => {
  await vault().loaded(shop(withReader));
  const reader = sessionOn(vault().account, { role: "ANALYST", warehouse: "SHOP_SHOP_HUBS_WH" });
  const read = () => reader("SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE");
  expect(await read()).toEqual([["Ann"]]);

  const sent: string[] = [];
  vault().account.observe({ beforeStatement: ({ sql }) => void sent.push(sql) });
  await vault().up(shop((model) => delete model.satellites.holding));
  expect(sent.filter((sql) => /^(DROP TASK|ALTER TASK .*ROOT" RESUME)/.test(sql))).toEqual([
    expect.stringMatching(/^DROP TASK .*TASK_LOAD_SAT_HOLDING/),
    expect.stringMatching(/RESUME$/),
  ]);
  expect(await gate()).toEqual([["open"]]);
  await expect(read()).rejects.toThrow(/not authorized|No active warehouse/);
});

it("adopts a vault whose state is lost, and destroys it but for its rows", async () => {
  await vault().loaded(shop(kappa));
  vault().state.clear();
  await vault().up(shop(kappa));
  expect(await vault().preview(shop(kappa))).toEqual([]);
  await vault().run();

  await vault().destroy();
  expect(await gate()).toEqual([["destroyed"]]);
  for (const objects of ["TASKS", "STREAMS", "USER FUNCTIONS"]) {
    expect(await vault().sql(`SHOW ${objects} IN DATABASE SHOP`)).toEqual([]);
  }
  expect(await names()).toEqual([["Ann"]]);
});
