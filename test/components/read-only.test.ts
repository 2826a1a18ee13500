// A read-only vault on top of another of ours, in the same account.
import { deploymentStatements } from "../../compiler/deployment";
import type { Model } from "../../compiler/model";
import { splitStatements } from "../../syntax/statements";
import { freshDeployer, planOf, shop, SHOP_ROWS, withPit, withTier, type Edit } from "../support/deployer";
import { inFullRun } from "../support/depth";
import { type EngineStack, stepsOf } from "../support/engine";
import { program, RUN, scratchStacks, values } from "./on-engine";

const newStack = scratchStacks();
const vault = freshDeployer();

const onTop: Edit = (model) => {
  Object.assign(model.vault, { name: "top", readOnly: true, schemas: { utilities: "top" } });
  model.sources.loud = {
    query:
      "SELECT h.no, UPPER(p.name) AS loud FROM HUB_CUSTOMER h JOIN VC_SAT_PROFILE p USING (dv_hashkey_hub_customer)",
    columns: { no: "varchar", loud: "varchar" },
  };
  model.satellites.loud = { hub: "customer", source: "loud", attributes: ["loud"] };
};
/** The owner stores an attribute that the vault on top does not know. */
const owner = shop(withTier);
const RUN_TOP = "EXECUTE TASK SHOP.TOP.TASK_DV_LOAD_ROOT AWAIT";
const FUNCTIONS = "SELECT function_name FROM SHOP.INFORMATION_SCHEMA.FUNCTIONS ORDER BY 1";
const LOUD = "SELECT loud FROM SHOP.VAULT.VC_SAT_LOUD";

/** A stack without state, on an account in which a script has deployed and loaded the model. */
async function stackAbove(model: Model): Promise<EngineStack> {
  const top = await newStack();
  await top.sql([...deploymentStatements(planOf(model)), ...splitStatements(SHOP_ROWS), RUN]);
  return top;
}

it("leaves its owner's views and functions through an up and a destroy", async () => {
  const top = await stackAbove(owner);
  await top.up(program(shop(onTop)));
  expect(await values(top, RUN_TOP, LOUD)).toEqual(["ANN"]);
  expect(stepsOf(await top.preview(program(shop(onTop))))).toEqual([]);
  await top.destroy();

  expect(await values(top, "SELECT tier FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual(["gold"]);
  expect(await values(top, FUNCTIONS)).toEqual(["AT_SAT_HOLDING", "AT_SAT_PROFILE"]);
});

inFullRun("leaves them also if it had deployed them itself while their owner was away", async () => {
  const top = await stackAbove(shop());
  await top.sql("UPDATE SHOP.UTILITIES.DV_GATE SET state = 'destroyed'");
  expect(stepsOf(await top.up(program(shop(onTop))))).toContain("create shop-view-VC_SAT_PROFILE");
  await top.sql("UPDATE SHOP.UTILITIES.DV_GATE SET state = 'open'");
  await top.up(program(shop(onTop)));
  await top.destroy();

  expect(await values(top, "SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual(["Ann"]);
  expect(await values(top, FUNCTIONS)).toEqual(["AT_SAT_HOLDING", "AT_SAT_PROFILE"]);
});

inFullRun("leaves them in a script too, and in the deployment that takes over from it", async () => {
  await vault().loaded(owner);
  await vault().script(shop(onTop));
  await vault().sql(RUN_TOP);
  expect(await vault().sql(LOUD)).toEqual([["ANN"]]);
  expect(await vault().preview(owner)).toEqual([]);

  const { leftovers, records } = await vault().prepare(shop(onTop));
  expect([...leftovers, ...records].filter(({ name }) => /SAT_(PROFILE|HOLDING)/.test(name))).toEqual([]);
});

it("drops no dynamic table of the other vault", async () => {
  const pit = (name: string) => withPit(undefined, undefined, name);
  const [below, above] = [shop(pit("below")), shop(onTop, pit("above"))];
  const dropped = async (model: Model) => (await vault().prepare(model)).entry.facts.drops.map(({ name }) => name);
  await vault().up(below);
  expect(await dropped(above)).toEqual([]);
  await vault().script(above);
  expect(await dropped(below)).toEqual([]);
  expect(await dropped(shop())).toEqual(["PIT_BELOW_DAILY"]);
});

it("sends a missing view back to its owner, and makes its own once the owner is destroyed", async () => {
  await vault().loaded(owner);
  await vault().sql("DROP VIEW SHOP.VAULT.VH_SAT_HOLDING");
  await expect(vault().up(shop(onTop))).rejects.toThrow(/VH_SAT_HOLDING.*belongs to the vault SHOP/i);

  await vault().sql("UPDATE SHOP.UTILITIES.DV_GATE SET state = 'destroyed'");
  await expect(vault().up(shop(onTop))).rejects.toThrow(/VC_SAT_PROFILE.*same attributes/);
  await vault().sql("DROP VIEW SHOP.VAULT.VC_SAT_PROFILE; DROP VIEW SHOP.VAULT.VH_SAT_PROFILE");
  await vault().up(shop(onTop));
  expect(await vault().sql("SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([["Ann"]]);
});
