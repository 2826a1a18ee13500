// A vault's definition as entries of the manifest.
import type { Vault } from "../vault";
import type { Entry, ManifestRow } from "./manifest";
import { digest } from "../objects/seal";

export const MODEL = "model/";

/** Keeps a statement under Snowflake's 1 MB, even if every character has to be escaped. */
const CHARACTERS_PER_ENTRY = 100_000;

interface ModelFacts {
  /** Of the whole definition. */
  readonly digest: string;
  readonly parts: number;
  readonly text: string;
}

export function modelEntries({ definition = "" }: Vault, revision: number): Entry<ModelFacts>[] {
  const whole = { digest: digest(definition), parts: Math.ceil(definition.length / CHARACTERS_PER_ENTRY) };
  return Array.from({ length: whole.parts }, (_, index) => ({
    entry: `${MODEL}${index + 1}`,
    revision,
    facts: { ...whole, text: definition.slice(index * CHARACTERS_PER_ENTRY, (index + 1) * CHARACTERS_PER_ENTRY) },
  }));
}

/** Nothing if it is only partly written, or if a version that stores no model has deployed since. */
export function definitionIn(rows: readonly ManifestRow[], deployed: number): string | undefined {
  const part = (index: number): ModelFacts | undefined => {
    const row = rows.find(({ entry, revision }) => entry === `${MODEL}${index + 1}` && revision >= deployed);
    return row && (JSON.parse(row.facts) as ModelFacts);
  };
  const first = part(0);
  const definition = Array.from({ length: first?.parts ?? 0 }, (_, index) => part(index)?.text ?? "").join("");
  return digest(definition) === first?.digest ? definition : undefined;
}
