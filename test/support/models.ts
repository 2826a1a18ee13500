import {
  type CheckedModel,
  FileError,
  type ModelOptions,
  checkModel,
  readModel,
  requireVault,
} from "../../compiler/model";
import { isMapping } from "../../compiler/model/places";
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

/** Maps are merged key by key. Any other value of the change replaces the base's. */
export function merged(base: unknown, change: unknown): unknown {
  if (!isMapping(base) || !isMapping(change)) return change;
  const changed = Object.entries(change).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(changed) };
}
