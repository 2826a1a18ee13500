// What the site says of dimensions and facts alike.
import type { Fact } from "../kinds/kind";
import type { ShownColumn } from "./types";

export function shownAs(columns: readonly ShownColumn[]): Fact {
  return { code: columns.map(({ name, from }) => (name === from ? name : `${from} as ${name}`)) };
}

export function storageFacts(targetLag: string | undefined): Record<string, Fact> {
  return { "Built as": targetLag === undefined ? "a view" : "a dynamic table", "Target lag": targetLag };
}
