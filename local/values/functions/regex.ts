import { ARRAY, BOOLEAN, type DataType, VARCHAR } from "../../../syntax/data-types";
import { dataError } from "../errors";
import { encode } from "../json/stored";
import { matchesWhole, regexOptions, withFlags } from "../regex";
import { routine } from "../routines";
import { text } from "../../../common/duckdb-sql";
import type { Typed } from "../typed";
import { argument, constant, COUNT, define, type Definition, type Definitions } from "./definition";

const POSIX_CLASSES: Readonly<Record<string, string>> = {
  alpha: "A-Za-z",
  digit: "0-9",
  alnum: "A-Za-z0-9",
  upper: "A-Z",
  lower: "a-z",
  space: "\\s",
  blank: " \\t",
  xdigit: "0-9A-Fa-f",
  word: "\\w",
  punct: "!-\\/:-@\\[-`{-~",
  cntrl: "\\x00-\\x1f\\x7f",
  print: " -~",
  graph: "!-~",
};

function compile(pattern: string, parameters: string): RegExp {
  const source = pattern
    .replace(/\[:(\w+):\]/g, (whole, name: string) => POSIX_CLASSES[name] ?? whole)
    .replace(/\\(.)/gs, (escape, character: string) =>
      /[ -/:-@[-`{-~]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escape,
    );
  const flags = `gd${regexOptions(parameters).flags.slice(2, -1)}`;
  try {
    // Unicode mode counts characters as Snowflake does, but it refuses a lone brace or bracket.
    return new RegExp(source, /(?<!\{\d*,?\d*)\}|^[^[]*\]/.test(source) ? flags : `${flags}u`);
  } catch {
    throw dataError(`Invalid regular expression: '${pattern}'`, "100048");
  }
}

interface Search {
  /** The text before the position at which the search starts. */
  readonly skipped: string;
  readonly rest: string;
  readonly matches: RegExpExecArray[];
}

function search(subject: string, pattern: string, position: string, parameters: string): Search {
  if (Number(position) < 1)
    throw dataError(`Invalid parameter value: ${position}. Reason: Position must be positive`, "100050");
  const skipped = [...subject].slice(0, Number(position) - 1).join("");
  const rest = subject.slice(skipped.length);
  return { skipped, rest, matches: [...rest.matchAll(compile(pattern, parameters))] };
}

/** With `e` and no group number, the first group is meant, if the pattern has one. */
function groupOf(match: RegExpExecArray, parameters: string, group: string): number {
  if (group !== "") return Number(group);
  return regexOptions(parameters).extracts && match.length > 1 ? 1 : 0;
}

const count = routine("regexp_count", (subject, pattern, position, parameters) =>
  String(search(subject, pattern, position, parameters).matches.length),
);

const substring = routine("regexp_substr", (subject, pattern, position, occurrence, parameters, group) => {
  const match = search(subject, pattern, position, parameters).matches[Number(occurrence) - 1];
  return match?.[groupOf(match, parameters, group)] ?? null;
});

const substrings = routine("regexp_substr_all", (subject, pattern, position, occurrence, parameters, group) => {
  const matches = search(subject, pattern, position, parameters).matches.slice(Number(occurrence) - 1);
  return encode(matches.map((match) => match[groupOf(match, parameters, group)] ?? ""));
});

const locate = routine("regexp_instr", (subject, pattern, position, occurrence, end, parameters, group) => {
  const { skipped, rest, matches } = search(subject, pattern, position, parameters);
  const match = matches[Number(occurrence) - 1];
  const index = match?.indices?.[groupOf(match, parameters, group)]?.[Number(end)];
  return String(index === undefined ? 0 : [...(skipped + rest.slice(0, index))].length + 1);
});

const replace = routine("regexp_replace", (subject, pattern, replacement, position, occurrence, parameters) => {
  const { skipped, rest, matches } = search(subject, pattern, position, parameters);
  const chosen = matches.filter((_, index) => occurrence === "0" || index + 1 === Number(occurrence));
  const replaced = chosen.reduceRight((result, match) => {
    const by = replacement.replace(/\\(.)/g, (_, next: string) =>
      /\d/.test(next) ? (match[Number(next)] ?? "") : next,
    );
    return result.slice(0, match.index) + by + result.slice(match.index + match[0].length);
  }, rest);
  return skipped + replaced;
});

/** A function of a subject, a pattern and further arguments, which have these defaults. */
function searching(write: (...sql: string[]) => string, defaults: readonly string[], type: DataType): Definition {
  return define(2, 2 + defaults.length, (call, ...args) => {
    const given = args.map((value) => argument(call, value, "text"));
    const sql = write(...given, ...defaults.slice(args.length - 2).map(text));
    return { sql: type.kind === "NUMBER" ? `CAST(${sql} AS BIGINT)` : sql, type };
  });
}

const replaceSome = searching(replace, ["", "1", "0", "c"], VARCHAR);

export const REGEX_FUNCTIONS: Definitions = {
  "REGEXP_LIKE RLIKE": define(2, 3, (call, subject, pattern, parameters?: Typed) => {
    const options = parameters ? constant(call, parameters) : "c";
    return {
      sql: matchesWhole(argument(call, subject, "text"), argument(call, pattern, "text"), options),
      type: BOOLEAN,
    };
  }),
  REGEXP_REPLACE: define(2, 6, (call, subject, pattern, ...rest) => {
    const [replacement, position, occurrence, parameters] = rest;
    const replacesAll = (!position || position.constant === "1") && (!occurrence || occurrence.constant === "0");
    if (!replacesAll) return replaceSome.build(call, ...call.args);
    const regex = withFlags(argument(call, pattern, "text"), parameters ? constant(call, parameters) : "c");
    const by = replacement ? argument(call, replacement, "text") : "''";
    return { sql: `regexp_replace(${argument(call, subject, "text")}, ${regex}, ${by}, 'g')`, type: VARCHAR };
  }),
  REGEXP_COUNT: searching(count, ["1", "c"], COUNT),
  REGEXP_SUBSTR: searching(substring, ["1", "1", "c", ""], VARCHAR),
  "REGEXP_SUBSTR_ALL REGEXP_EXTRACT_ALL": searching(substrings, ["1", "1", "c", ""], ARRAY),
  REGEXP_INSTR: searching(locate, ["1", "1", "0", "c", ""], COUNT),
};
