// A program that has no model file, on the real engine.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Execute } from "@pulumi/snowflake";
import * as pulumi from "@pulumi/pulumi";
import { LoadDag } from "../../components";
import { dvIn } from "../support/dv";
import { stepsOf, type EngineStack } from "../support/engine";
import { smallVault } from "./mocks";
import { scratchStacks, values } from "./on-engine";

async function program(): Promise<void> {
  const { vault, customer, profile } = smallVault();
  const role = new Execute("role", { execute: "CREATE ROLE BI", revert: "DROP ROLE BI" });
  const grant = (name: string, what: pulumi.Input<string>) =>
    new Execute(
      name,
      { execute: pulumi.interpolate`GRANT ${what} TO ROLE BI`, revert: "SELECT 1" },
      { dependsOn: role },
    );
  const onView = grant("on-view", pulumi.interpolate`SELECT ON VIEW ${profile.currentView}`);
  const dag = new LoadDag("shop", { vault }, { dependsOn: [vault, customer, profile, onView] });
  grant("on-task", pulumi.interpolate`MONITOR ON TASK ${dag.rootTask}`);
}

const newStack = scratchStacks();
let stack: EngineStack;
beforeAll(async () => {
  stack = await newStack();
  await stack.up(program);
  writeFileSync(join(stack.directory, "Pulumi.yaml"), "name: datavault\nruntime: nodejs\n");
});

it("grants on the components' outputs, and then has nothing to change", async () => {
  const grants = await stack.sql("SHOW GRANTS TO ROLE BI");
  expect(grants.map(({ privilege, name }) => `${privilege} ${name}`).sort()).toEqual([
    "MONITOR SHOP.UTILITIES.TASK_DV_LOAD_ROOT",
    "SELECT SHOP.VAULT.VC_SAT_PROFILE",
  ]);
  expect(stepsOf(await stack.preview(program))).toEqual([]);
});

it("is run and read by dv", async () => {
  const json = async (...args: string[]) => {
    const { status, stdout, stderr } = await dvIn(stack.directory, ...args, "--json");
    expect({ status, error: status === 0 ? "" : stderr }).toEqual({ status: 0, error: "" });
    return JSON.parse(stdout);
  };
  writeFileSync(join(stack.directory, "crm.csv"), "no,name,seen\nC1,Ann,2026-01-01\n");
  await json("land", "crm", join(stack.directory, "crm.csv"));
  await json("run");
  expect(await values(stack, "SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual(["Ann"]);
  expect(await json("sql", "SELECT name FROM VC_SAT_PROFILE")).toEqual([{ NAME: "Ann" }]);
  expect((await json("status")).runs).toHaveLength(1);
  expect(JSON.stringify((await json("history", "customer", "C1")).versions)).toContain("Ann");
  expect(await json("audit")).toEqual({ tables: 2, findings: [] });
  expect((await dvIn(stack.directory, "lineage")).stdout).toMatch(/SAT_PROFILE\.NAME +CRM\.NAME/);
  expect((await json("docs")).pages).toBeGreaterThan(3);

  const otherStack = await dvIn(stack.directory, "audit", "--stack", "local-other");
  expect(otherStack.stderr).toContain(
    "the stack local-other has deployed no vault that this role can read. --vault takes SHOP.SHOP",
  );
  expect((await dvIn(stack.directory, "up", "--yes")).stderr).toContain("vault.yaml does not exist");
});
