import { FileError, checkModel, readModel, requireVault } from "../../compiler/model";
import type { CheckedModel, ModelOptions } from "../../compiler/model";
import type { Vault } from "../../compiler/vault";

export function vaultOf(model: unknown): Vault {
  return requireVault(checkModel(model));
}

/** Checks a model that is written as YAML, in the file `vault.yaml`. */
export function checkYaml(text: string, options: ModelOptions = {}): CheckedModel {
  const match = (): never => {
    throw new FileError("There is no other file.", "");
  };
  return readModel("vault.yaml", { ...options, files: { read: () => text, match } });
}
