import * as pulumi from "@pulumi/pulumi";
import { formatProblem, ModelError, type CheckedModel, type Model, type Problem } from "../compiler/model";
import type { Vault } from "../compiler/vault";
import { outputsIn, withValues } from "./outputs";

/** A model that has passed its checks, although some names in it may still be placeholders. */
export interface Draft {
  readonly vault: Vault;
  readonly model: Model;
  readonly warnings: readonly string[];
  readonly outputs: readonly pulumi.Input<string>[];
  /** The vault with the outputs' values. */
  resolve(values: readonly string[]): Promise<Vault>;
  database(): pulumi.Input<string>;
}

export function draftOf(
  written: unknown,
  settings: unknown,
  check: (model: unknown, settings: unknown) => CheckedModel,
): Draft {
  const layers = [written, { vault: settings }] as const;
  const outputs = outputsIn(layers);
  const checked = (values?: readonly (string | undefined)[]): Pick<Draft, "vault" | "model" | "warnings"> => {
    const [filled, overrides] = withValues(layers, values);
    const { vault, model, problems } = check(filled, overrides.vault);
    if (vault && model) return { vault, model, warnings: problems.map(formatProblem) };
    throw modelError(problems);
  };
  const withPlaceholders = checked();
  return {
    ...withPlaceholders,
    outputs,
    async resolve(values) {
      const { vault } = checked(values);
      const secret = await Promise.all(outputs.map((output) => pulumi.isSecret(pulumi.output(output))));
      if (!secret.includes(true)) return vault;
      // The definition is stored in the account, so a secret keeps its placeholder there.
      const { definition } = checked(values.map((value, index) => (secret[index] ? undefined : value))).vault;
      return { ...vault, definition };
    },
    database: () =>
      outputs.length === 0
        ? withPlaceholders.vault.settings.database
        : pulumi.all(outputs).apply((values) => checked(values).vault.settings.database),
  };
}

/** Pulumi prints no stack trace for an error that bears the mark of a `RunError`. */
export function modelError(problems: readonly Problem[]): ModelError {
  return Object.assign(new ModelError(problems), { __pulumiRunError: true });
}
