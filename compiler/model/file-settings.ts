import type { FileSettings, Source } from "../vault";
import { storedName } from "./identifiers";
import type { Problems } from "./problems";
import type { Draft } from "./shape";

/** A source's `file`, spelled as the flags of `dv land` are. */
export function resolveFile(
  { label, path, given }: Draft<"sources">,
  columns: Source["columns"],
  problems: Problems,
): FileSettings | undefined {
  if (!given.file) return undefined;
  const { nulls, dates, decimal, ...rest } = given.file;
  const names = columns.map(({ name }) => name);

  function styles(key: string, setting: string | Record<string, string> | undefined): string[] | undefined {
    if (typeof setting !== "object") return setting === undefined ? undefined : [setting];
    return Object.entries(setting).map(([column, style]) => {
      if (!names.includes(storedName(column)) && !problems.isUnreadable([...path, "columns"], storedName(column))) {
        const fix = problems.suggest(column, names, "Name one of its `columns`.");
        problems.add("unknown-name", [...path, "file", key, column], `"${label}" has no column "${column}".`, fix);
      }
      return `${storedName(column)}=${style}`;
    });
  }

  return {
    ...rest,
    // YAML reads both of these, without quotes, as no text at all.
    null: nulls?.flatMap((word) => word ?? ["NULL", "null"]),
    dates: styles("dates", dates),
    decimal: styles("decimal", decimal),
  };
}
