// A source's `derive`. Each rule sees the source's columns, and the rules before it.
import { quoteName } from "../../syntax/quoting";
import { SqlSyntaxError } from "../../syntax/tokens";
import { columnsIn, replaceColumns } from "../editions/user-sql";
import type { Column, DerivedColumn } from "../vault";
import { checkLength, storedName, type Registry } from "./identifiers";
import type { Path, Problems } from "./problems";
import type { Draft } from "./shape";
import { attempt } from "./user-sql";

/** Editions and erasures need a rule with all the rules under it written out, which doubles where one is used twice. */
const LONGEST_RULE = 200_000;

type Declare = (written: string, at: Path, type: string, description?: string) => Column;

export function resolveDerived(
  { path, given }: Draft<"sources">,
  registry: Registry<Column>,
  declare: Declare,
  problems: Problems,
  first: readonly DerivedColumn[] = [],
): DerivedColumn[] {
  const derived = [...first];
  const lengths = new Map<string, number>();
  for (const [written, { type, sql, description }] of Object.entries(given.derive ?? {})) {
    const at = [...path, "derive", written];
    const namesake = registry.get(written);
    const column = { ...declare(written, at, type, description), sql: seeing(derived, sql) };
    if (namesake && !("sql" in namesake)) {
      const name = `${column.name}__DERIVED`;
      checkLength(name, at, problems);
      if (registry.get(quoteName(name)) ?? Object.keys(given.derive ?? {}).some((each) => storedName(each) === name)) {
        problems.add("name-collision", at, `"${written}" is staged as ${name}, which is taken.`, "Rename that column.");
      }
      const replacing = { ...column, name, replaces: column.name, description: description ?? namesake.description };
      registry.replace(written, replacing);
      derived.push(replacing);
    } else {
      registry.declare(written, at, column);
      derived.push(column);
    }

    const used = attempt(() => columnsIn(column.sql));
    const inner = used instanceof SqlSyntaxError ? [] : used.map((name) => lengths.get(name) ?? 0);
    const length = inner.reduce((sum, each) => sum + each, sql.length + 20);
    lengths.set(derived.at(-1)?.name ?? "", length > LONGEST_RULE ? 0 : length);
    if (length > LONGEST_RULE && inner.some(Boolean)) {
      const cause = `With the rules under it written out, "${written}" has more than ${LONGEST_RULE} characters.`;
      problems.add("limit", at, cause, "Let each rule name the one before it only once.");
    }
  }
  return derived;
}

/** An expression in which a replaced column is named as the rule that replaces it is staged. */
export function seeing<Text extends string | undefined>(derived: readonly DerivedColumn[], text: Text): Text | string {
  if (text === undefined || derived.every(({ replaces }) => replaces === undefined)) return text;
  const staged = (used: string): string | undefined => {
    const rule = derived.find(({ replaces }) => replaces === used);
    return rule && quoteName(rule.name);
  };
  const replaced = attempt(() => replaceColumns(text, staged));
  return replaced instanceof SqlSyntaxError ? text : replaced;
}

/** What the model calls a column of a source. */
export const modelName = (column: Column & Pick<DerivedColumn, "replaces">): string => column.replaces ?? column.name;

/** The rules in groups, of which each needs only the groups before it. */
export function inLayers(derived: readonly DerivedColumn[]): DerivedColumn[][] {
  const layers: DerivedColumn[][] = [];
  for (const rule of derived) {
    const used = columnsIn(rule.sql);
    const depth = layers.findLastIndex((layer) => layer.some(({ name }) => used.includes(name))) + 1;
    (layers[depth] ??= []).push(rule);
  }
  return layers;
}
