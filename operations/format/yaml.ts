import { stringify } from "yaml";

/** A value as it is written on one line of a model. */
export function inlineYaml(value: unknown): string {
  return stringify(value, {
    collectionStyle: "flow",
    flowCollectionPadding: false,
    lineWidth: 0,
    aliasDuplicateObjects: false,
  }).trim();
}
