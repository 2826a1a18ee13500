// Deployed objects as @pulumi/snowflake resources. The tests hold their inputs against the provider's schema.
import type * as pulumi from "@pulumi/pulumi";
import { DynamicTable, StreamOnTable, StreamOnView, Task, View, Warehouse } from "@pulumi/snowflake";
import type { ProviderResource } from "../compiler/objects/object-type";

/** Makes an input of text that may hold an output's value: secret if that is, and unknown while that is. */
export type ToInput = (text: string) => pulumi.Input<string>;

type Type = ProviderResource["type"];
type Class = new (name: string, args: pulumi.Inputs, opts: pulumi.CustomResourceOptions) => pulumi.CustomResource;

const CLASSES: Record<Type, unknown> = { DynamicTable, StreamOnTable, StreamOnView, Task, View, Warehouse };
export const PROVIDER_CLASSES = CLASSES as Record<Type, Class>;

export function providerArgs({ inputs, mayHoldOutputs }: ProviderResource, toInput: ToInput): pulumi.Inputs {
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(convert);
    if (typeof value !== "object" || value === null) return typeof value === "string" ? toInput(value) : value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, convert(each)]));
  };
  return { ...inputs, ...Object.fromEntries(mayHoldOutputs.map((name) => [name, convert(inputs[name])])) };
}
