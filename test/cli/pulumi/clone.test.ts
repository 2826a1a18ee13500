import { scratchFolders } from "../../support/dv";
import { changesOf, CUSTOMERS, landing, SHOP } from "./shop";

const project = scratchFolders()({ "vault.yaml": SHOP });
const inClone = ["--stack", "local-trial", "--var", "TENANT=TRIAL"];

test("a rehearsal: clone, deploy the branch, load, and compare with the original", async () => {
  await project.deploy();
  await project.load(landing("C1"));
  await project.json("sql", landing("C2"));
  project.write("vault.yaml", `${SHOP}  seen: {hub: customer, source: crm, attributes: [at]}\n`);

  const changes = await changesOf(project, ["clone", "--from", "local", ...inClone]);
  expect(changes).toEqual(expect.arrayContaining(["create VAULT.SAT_SEEN", "create UTILITIES.TASK_DV_LOAD_ROOT"]));
  expect(
    await project.rows(
      'SHOW TASKS LIKE \'TASK_DV_LOAD_ROOT\' IN ACCOUNT ->> SELECT "database_name", "state" FROM $1 ORDER BY 1',
    ),
  ).toEqual([
    ["SHOP_DEV", "started"],
    ["SHOP_TRIAL", "suspended"],
  ]);
  await project.json("run", ...inClone);
  expect(await project.json("sql", CUSTOMERS, ...inClone)).toEqual([{ ID: "C1" }, { ID: "C2" }]);
  expect(await project.rows(CUSTOMERS)).toEqual([["C1"]]);

  project.write("vault.yaml", SHOP);
  await project.json("run");
  expect((await project.json("compare", "--with", "SHOP_TRIAL.VAULT")).tables).toMatchObject([
    { table: "HUB_CUSTOMER", onlyHere: 0, onlyThere: 0 },
    { table: "SAT_PROFILE", onlyHere: 0, onlyThere: 0 },
  ]);
});

test("a stack that has deployed nothing is not taken for the one whose database its model names", async () => {
  project.write("vault.yaml", SHOP.replace(":-DEV", ":-TRIAL"));
  const stderr = await project.failure(
    "clone",
    "--from",
    "local-typo",
    "--stack",
    "local-third",
    "--var",
    "TENANT=THIRD",
  );
  expect(stderr).toContain("The stack local-typo has not deployed the vault in SHOP_TRIAL");
});
