// A diff for a terminal, and for a pull request.
import { chunks } from "../../compiler/deployment/blocks";
import { byReason } from "../../compiler/deployment/findings";
import { count, indent, listNames, oneLine } from "../format";
import { escapeControls } from "../format/text";
import type { DiffChange } from "./change";
import type { ModelDiff } from "./compare";
import type { Touched } from "./touched";

const TOUCHED: Readonly<Record<keyof Touched, string>> = {
  tables: "Tables",
  views: "Views and functions",
  marts: "Marts",
  personalColumns: "Personal columns",
};
const MOST_NAMES = 40;
/** GitHub takes 65,536 characters in a comment. */
const LONGEST_MARKDOWN = 60_000;

const partOf = ({ changes }: ModelDiff, part: DiffChange["part"]): DiffChange[] =>
  changes.filter((change) => change.part === part);

const reasonOf = ({ reason, warning }: DiffChange): string => (warning ? `Warning: ${reason}` : reason);

function verdict(diff: ModelDiff): string {
  if (diff.refusals.length > 0) return "dv up would refuse this change.";
  if (diff.changes.length === 0) return "No changes.";
  const warnings = diff.changes.filter(({ warning }) => warning).length;
  const parts = [
    `${count(partOf(diff, "model").length, "change")} in the model`,
    `new SQL for ${count(partOf(diff, "sql").length, "object")}`,
    ...(warnings > 0 ? [count(warnings, "warning")] : []),
  ];
  return `${parts.join(", ")}. Nothing is refused.`;
}

function touchedLines({ touched }: ModelDiff): [heading: string, names: string][] {
  return (Object.keys(TOUCHED) as (keyof Touched)[])
    .filter((sort) => touched[sort].length > 0)
    .map((sort) => [TOUCHED[sort], listNames(touched[sort], MOST_NAMES)]);
}

/** A terminal cannot fold, so without `withSql` the SQL is only listed. */
export function formatDiff(diff: ModelDiff, withSql: boolean): string {
  const rows = (changes: readonly DiffChange[]): string[] => {
    const width = changes.reduce((widest, { object }) => Math.max(widest, object.length), 0);
    return changes.map((change) => {
      const row = oneLine(
        `${change.action.padEnd("replace".length)}  ${change.object.padEnd(width)}  ${reasonOf(change)}`,
      );
      return withSql && change.part === "sql" ? `${row}\n${indent(change.diff)}` : row;
    });
  };
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [`${heading}\n${indent(lines.join("\n"))}`] : [];
  return [
    ...section("Model", rows(partOf(diff, "model"))),
    ...section("Refused", byReason(diff.refusals).map(oneLine)),
    ...section("Effects", rows(partOf(diff, "effect"))),
    ...section(
      "Touched",
      touchedLines(diff).map((line) => oneLine(line.join(": "))),
    ),
    ...section(withSql ? "SQL" : "SQL (--sql shows it)", rows(partOf(diff, "sql"))),
    verdict(diff),
  ].join("\n\n");
}

/** Only code is safe from a page's own additions, such as mentions, links and emoji. So users' text always stands in it. */
const fenceFor = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length + 1), least));

function fenced(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${escapeControls(text)}\n${fence}`;
}

const folded = (summary: string, body: string): string =>
  `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

const inHtml = (text: string): string => oneLine(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** What does not fit into a comment is left out from the end, and the text says so. */
export function formatDiffAsMarkdown(diff: ModelDiff): string {
  const entries = (changes: readonly DiffChange[]): string[] =>
    changes.map((change) => oneLine(`${change.object}: ${reasonOf(change)}`));
  const listed = (heading: string, lines: readonly string[]): string[] =>
    chunks(lines.map(wrapped), LINES_PER_BLOCK).map(
      (some, index) => `${index === 0 ? `### ${heading}\n\n` : ""}${fenced(some.join("\n"), "text")}`,
    );
  const unfoldable = (heading: string, changes: readonly DiffChange[]): string[] =>
    changes.map(({ action, object, diff: text }, index) => {
      const details = folded(`${action} <code>${inHtml(object)}</code>`, fenced(text, "diff"));
      return index === 0 ? `### ${heading}\n\n${details}` : details;
    });
  const model = partOf(diff, "model");
  const blocks = [
    `## Changes to the vault\n\n**${verdict(diff)}**`,
    ...listed("Refused", byReason(diff.refusals).map(oneLine)),
    ...listed("Model", entries(model)),
    ...listed("Effects", entries(partOf(diff, "effect"))),
    ...listed(
      "Touched",
      touchedLines(diff).map((line) => oneLine(line.join(": "))),
    ),
    // The list above has all of a value that is short.
    ...unfoldable(
      "Long values",
      model.filter(({ reason }) => reason.includes("…")),
    ),
    ...unfoldable("SQL", partOf(diff, "sql")),
  ];
  let length = 0;
  const shown = blocks.filter((block) => (length += block.length + 2) <= LONGEST_MARKDOWN);
  const rest = `The rest does not fit into a comment. \`dv diff --sql\` shows it all.`;
  return `${[...shown, ...(shown.length < blocks.length ? [rest] : [])].join("\n\n")}\n`;
}

const LINES_PER_BLOCK = 50;

/** A block of code does not wrap by itself. */
const wrapped = (line: string): string => line.replace(/(?=.{101})(.{1,100}) /gy, "$1\n  ");
