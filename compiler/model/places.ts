// A model is plain data. Where each value was written is kept beside it, by the map or list that holds the value.
import type { Path, Place } from "./problems";

export type Mapping = Record<string, unknown>;

const places = new WeakMap<object, Map<string, Place>>();
const quoted = new WeakMap<object, Set<string>>();

export function isMapping(value: unknown): value is Mapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList<Item>(value: readonly Item[] | object): value is readonly Item[] {
  return Array.isArray(value);
}

export function placeIn(holder: object, key: string | number): Place | undefined {
  return places.get(holder)?.get(String(key));
}

export function setAt(holder: object, key: string | number, value: unknown, place: Place | undefined): void {
  // Plain assignment would take the key `__proto__` for the prototype.
  Object.defineProperty(holder, key, { value, enumerable: true, writable: true, configurable: true });
  if (place) places.set(holder, (places.get(holder) ?? new Map<string, Place>()).set(String(key), place));
}

/** Every scalar is read as text, so only this tells `"1"` from `1`. */
export function isQuotedIn(holder: object, key: string | number): boolean {
  return quoted.get(holder)?.has(String(key)) ?? false;
}

export function markQuoted(holder: object, key: string | number): void {
  quoted.set(holder, (quoted.get(holder) ?? new Set<string>()).add(String(key)));
}

/** The entries in the order in which they were written, which an object forgets for keys of digits. */
export function entriesInOrder(holder: object): [string, unknown][] {
  const keys = new Set([...(places.get(holder)?.keys() ?? []), ...Object.keys(holder)]);
  return [...keys].filter((key) => Object.hasOwn(holder, key)).map((key) => [key, childOf(holder, key)]);
}

export function childOf(holder: unknown, key: PropertyKey): unknown {
  return typeof holder === "object" && holder !== null && Object.hasOwn(holder, key)
    ? Reflect.get(holder, key)
    : undefined;
}

/** Where the value at `path` was written, or else the nearest value above it. Keys may be in any letter case. */
export function locate(data: unknown, path: Path, start: Place = {}): Place {
  let [holder, place] = [data, start];
  for (const step of path) {
    if (typeof holder !== "object" || holder === null) break;
    const wanted = String(step).toUpperCase();
    const key = Object.hasOwn(holder, step) ? step : Object.keys(holder).find((key) => key.toUpperCase() === wanted);
    if (key === undefined) break;
    place = placeIn(holder, key) ?? place;
    holder = childOf(holder, key);
  }
  return place;
}
