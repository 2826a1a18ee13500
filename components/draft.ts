import type * as pulumi from "@pulumi/pulumi";
import { formatProblem, ModelError, type CheckedModel, type Model } from "../compiler/model";
import type { Vault } from "../compiler/vault";
import { outputsIn, withValues } from "./outputs";

/** A model that has passed its checks, although some names in it may still be placeholders. */
export interface Draft {
  readonly vault: Vault;
  readonly model: Model;
  readonly warnings: readonly string[];
  readonly outputs: readonly pulumi.Input<string>[];
  /** The vault with the outputs' values. */
  resolve(values: readonly string[]): Vault;
}

export function draftOf<Data>(data: Data, check: (data: Data) => CheckedModel): Draft {
  const outputs = outputsIn(data);
  const checked = (values?: readonly string[]): Omit<Draft, "outputs" | "resolve"> => {
    const { vault, model, problems } = check(withValues(data, values));
    if (vault && model) return { vault, model, warnings: problems.map(formatProblem) };
    // Pulumi prints no stack trace for an error that bears the mark of a `RunError`.
    throw Object.assign(new ModelError(problems), { __pulumiRunError: true });
  };
  return { ...checked(), outputs, resolve: (values) => checked(values).vault };
}
