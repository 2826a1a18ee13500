import * as pulumi from "@pulumi/pulumi";
import { Problems } from "../compiler/model";
import { isMapping, locate } from "../compiler/model/places";
import { parseYaml } from "../compiler/model/yaml";
import type { DataVaultArgs } from "../components";
import { modelError } from "../components/draft";
import type { VaultArgs } from "./index";

export function dataVaultArgs(name: string, { model, definition, settings, variables }: VaultArgs): DataVaultArgs {
  const refuse = (reason: string): never => {
    throw new pulumi.RunError(`The vault "${name}" ${reason}`);
  };
  const plain = {
    model,
    definition,
    variables,
    ...Object.fromEntries(Object.entries(variables ?? {}).map(([key, value]) => [`variables.${key}`, value])),
  };
  const [pending] = Object.entries(plain).find(([, value]) => pulumi.Output.isInstance(value)) ?? [];
  if (pending) refuse(`needs a plain value for ${pending}, since the model is checked before anything is created.`);
  if ((model === undefined) === (definition === undefined)) refuse("needs either a model or a definition.");
  if (definition === undefined) return { model, settings, variables };

  const problems = new Problems();
  const data = parseYaml(definition, "definition", problems);
  const found = problems.list((path) => locate(data, path, { file: "definition", line: 1 }));
  if (found.length > 0) throw modelError(found);
  if (!isMapping(data)) return refuse("has a definition that is not a map with keys such as vault, sources and hubs.");
  const [misplaced] = ["model", "settings", "variables"].filter((key) => key in data);
  if (misplaced) refuse(`has the key ${misplaced} in its definition. Give it as an argument.`);
  // Like a model file, and unlike a DataVault's own data, a definition needs no `variables` to have its defaults filled in.
  return { ...data, settings, variables: variables ?? {} };
}
