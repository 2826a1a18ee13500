// A model as one text that needs no file, variable or harvest to be read again.
import type { HarvestedColumns } from "./sources";

export interface Definition {
  readonly model: unknown;
  /** The columns that answered `columns: harvest`, by source. */
  readonly harvests: Record<string, ReturnType<HarvestedColumns>>;
}

/** Begins what a definition has in the place of a name that is a secret output of a program. */
export const PLACEHOLDER = "PENDING_";

/** The `vault` section of a definition, as it was written. */
export function settingsIn(definition: string | undefined): Readonly<Record<string, unknown>> {
  const { model } = JSON.parse(definition || "{}") as { model?: { vault?: Record<string, unknown> } };
  return model?.vault ?? {};
}

/** `concealed` has texts that must be written another way. */
export function formatDefinition(definition: Definition, concealed: ReadonlyMap<unknown, string>): string {
  return JSON.stringify(definition, (_key, value: unknown) => concealed.get(value) ?? value);
}
