import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { ComponentProvider, getPulumiComponents } from "@pulumi/pulumi/provider/experimental/provider";
import { stringify } from "yaml";
import { version } from "../../operations/installation";
import * as plugin from "../../plugin/index";
import { ofType, Outside, register } from "../components/mocks";
import { shop } from "../support/deployer";

it("has a schema that Pulumi's analyzer can read", async () => {
  const options = {
    name: "datavault",
    dirname: join(__dirname, "../../plugin"),
    components: getPulumiComponents(plugin),
  };
  const schema = JSON.parse(await new ComponentProvider(options).getSchema());
  const text = { type: "string" };
  const names = { type: "object", additionalProperties: text };
  expect(schema.version).toBe(version());
  expect(Object.keys(schema.resources)).toEqual(["datavault:index:Vault"]);
  expect(schema.resources["datavault:index:Vault"]).toMatchObject({
    isComponent: true,
    requiredInputs: [],
    inputProperties: {
      model: text,
      definition: text,
      settings: { type: "object", additionalProperties: { $ref: "pulumi.json#/Any" } },
      variables: names,
    },
    properties: {
      database: text,
      schemas: names,
      tables: names,
      landingTables: names,
      views: names,
      streams: names,
      tasks: names,
    },
  });
});

it("deploys a definition with its settings and variables", async () => {
  const definition = stringify(shop((model) => (model.vault.schemas = { vault: "${SCHEMA}" })));
  const resources = await register(() => {
    const settings = { database: pulumi.output("OTHER") };
    const { tables } = new plugin.Vault("shop", { definition, settings, variables: { SCHEMA: "RAW" } });
    new Outside("grant", { on: tables.HUB_CUSTOMER });
  });
  expect(ofType(resources, "Outside")[0]?.inputs).toEqual({ on: '"OTHER"."RAW"."HUB_CUSTOMER"' });
});

it.each<[plugin.VaultArgs, RegExp]>([
  [{}, /either a model or a definition/],
  [{ model: "vault.yaml", definition: "{}" }, /either a model or a definition/],
  [{ definition: "vault: {\nhubs: [" }, /definition:\d+/],
  [{ definition: "vault.yaml" }, /not a map/],
  [{ definition: "settings: {}" }, /the key settings in its definition/],
  [{ definition: "vault: {database: D}\nhubs: {a: {kees: [k]}}" }, /definition:2.*kees/],
  [{ model: "vault.yaml", variables: { DB: pulumi.secret("D") as never } }, /plain value for variables.DB/],
])("refuses bad arguments %#", async (args, message) => {
  const resources = await register(() => new plugin.Vault("shop", args));
  expect(resources.error?.message).toMatch(message);
  expect(resources.filter(({ type }) => type.startsWith("snowflake:"))).toEqual([]);
});
