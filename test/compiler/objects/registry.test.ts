// What holds for every type of object. A new type has to appear in this model.
import { readFileSync } from "node:fs";
import { assess } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import { objectKey } from "../../../compiler/deployment/manifest";
import { providerResources } from "../../../compiler/deployment/provider";
import { dropObject, listObjects, OBJECT_TYPES, typeOf } from "../../../compiler/objects";
import { freshDeployer, kappa, planOf, shop, withPit } from "../../support/deployer";

const vault = freshDeployer();
const model = shop(
  kappa,
  withPit(),
  (edit) => (edit.sources.crm.columns.name = { type: "varchar", personal: "customer" }),
);

it("reads an object of each type back as it was created, and misses it once it is dropped", async () => {
  await vault().up(model);
  const { records, findings } = await vault().prepare(model);
  expect(findings).toEqual([]);

  const dropped = OBJECT_TYPES.toReversed().map(({ kind }) => records.findLast((record) => record.kind === kind)!);
  await vault().sql("ALTER TASK SHOP.UTILITIES.TASK_DV_LOAD_ROOT SUSPEND");
  await vault().sql("ALTER TABLE SHOP.UTILITIES.DV_QUARANTINE MODIFY COLUMN ROW_DATA UNSET MASKING POLICY");
  for (const record of dropped) await vault().sql(String(dropObject("SHOP", record)));
  await vault().sql("CREATE WAREHOUSE SPARE");
  const after = await vault().prepare(model);
  const drifted = after.findings
    .filter(({ action }) => action === "drift")
    .map(({ object }) => object.split(".").at(-1));
  expect(drifted).toEqual(expect.arrayContaining(dropped.map(({ name }) => name)));
  expect(dropped.map(objectKey).filter((key) => after.live.objects.has(key) || after.live.tables.has(key))).toEqual([]);
});

// The provider's SDK drops an input that it does not know, without a word.
it("gives the provider only the inputs that it declares, and all that it requires", () => {
  const deployment = assess(planOf(model), NOTHING_DEPLOYED);
  const managed = listObjects(deployment.objects).filter(({ record }) => typeOf(record).provider);
  for (const { type, inputs, mayHoldOutputs } of managed.map(providerResources(deployment))) {
    const file = require.resolve(`@pulumi/snowflake/${type.replace(/^./, (first) => first.toLowerCase())}`);
    const args = readFileSync(file.replace(/js$/, "d.ts"), "utf8").split(`export interface ${type}Args`)[1]!;
    const given = Object.keys(inputs).filter((name) => inputs[name] !== undefined);
    expect(args.match(/(?<=^ {4})\w+(?=\??:)/gm)).toEqual(expect.arrayContaining([...given, ...mayHoldOutputs]));
    expect(given).toEqual(expect.arrayContaining(args.match(/(?<=^ {4})\w+(?=:)/gm) ?? []));
  }
});
