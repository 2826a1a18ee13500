// Names that other resources produce. The model is checked with placeholders for them, so that its resources exist
// even in a preview that does not know the names, and again once they are known.
import * as pulumi from "@pulumi/pulumi";
import { PLACEHOLDER } from "../compiler/model/definition";
import { formatPath, type Path } from "../compiler/model/problems";

const MAY_BE_OUTPUT =
  /^vault\.(database|errorIntegration|warehouses\.\w+\.name|alerts\.\w+\.integration)$|^sources\..+\.table$/;

function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== "object" || value === null || pulumi.Output.isInstance(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A copy with each leaf replaced. What does not change stays the same object, and so keeps its file and line. */
export function mapLeaves(value: unknown, replace: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (!Array.isArray(value) && !isPlainObject(value)) return replace(value, path);
  const isList = Array.isArray(value);
  const before = Object.entries(value as object);
  const after = before.map(([key, item]) => [key, mapLeaves(item, replace, [...path, isList ? Number(key) : key])]);
  if (after.every(([, item], index) => item === before[index]?.[1])) return value;
  return isList ? after.map(([, item]) => item) : Object.fromEntries(after);
}

const isPending = (leaf: unknown): leaf is pulumi.Input<string> =>
  pulumi.Output.isInstance(leaf) || leaf instanceof Promise;

/** The outputs in the layers of a model, in the order in which `withValues` meets them. */
export function outputsIn(layers: readonly unknown[]): pulumi.Input<string>[] {
  const outputs: pulumi.Input<string>[] = [];
  mapLeaves(layers, (leaf, [, ...path]) => {
    if (!isPending(leaf)) return leaf;
    if (!MAY_BE_OUTPUT.test(formatPath(path))) {
      throw new pulumi.RunError(
        `${formatPath(path)} must be a plain value, since the model is checked before anything is created. ` +
          "Only the names of a database, a warehouse, an integration and a source table can be outputs.",
      );
    }
    outputs.push(leaf);
    return leaf;
  });
  return outputs;
}

/** An output without a value becomes a placeholder. */
export function withValues<Layers extends readonly unknown[]>(
  layers: Layers,
  values?: readonly (string | undefined)[],
): Layers {
  let count = 0;
  return mapLeaves(layers, (leaf, [, section]) => {
    if (!isPending(leaf)) return leaf;
    const index = count++;
    return values?.[index] ?? `${section === "sources" ? "PENDING.PENDING." : ""}${PLACEHOLDER}${index}`;
  }) as Layers;
}

/**
 * An input's value, or `undefined` in a preview that does not know it. `apply` would not run there at all, and so
 * would hide the vault's resources from that preview.
 */
export async function valueOf<Value>(input: pulumi.Input<Value>): Promise<Value | undefined> {
  const { serializeProperty, unknownValue, unwrapRpcSecret } = pulumi.runtime;
  const value: unknown = unwrapRpcSecret(await serializeProperty("datavault", input, new Set()));
  return value === unknownValue ? undefined : (value as Value);
}
