// A model as one text that needs no file, variable or harvest to be read again.
import type { HarvestedColumns } from "./sources";

export interface Definition {
  readonly model: unknown;
  /** The columns that answered `columns: harvest`, by source. */
  readonly harvests: Record<string, ReturnType<HarvestedColumns>>;
}

/** `concealed` has texts that must be written another way. */
export function formatDefinition(definition: Definition, concealed: ReadonlyMap<unknown, string>): string {
  return JSON.stringify(definition, (_key, value: unknown) => concealed.get(value) ?? value);
}
