import { homedir } from "node:os";
import { version } from "../installation";
import type { Mode } from "../scenarios/file";

export interface Finding {
  readonly kind: "probe" | "scenario" | "benchmark";
  readonly name: string;
  readonly mode: Mode | null;
  /** Snowflake's page on a probe's rule, if it has one. */
  readonly source: string | null;
  readonly status: "passed" | "failed";
  readonly message: string | null;
}

export interface Report {
  readonly target: string;
  readonly versions: Readonly<Record<string, string>>;
  readonly passed: number;
  readonly failed: number;
  readonly checks: readonly Finding[];
}

/** `hidden` maps what must not be in a report, such as the account's name, to what stands in its place. */
export function makeReport(
  target: string,
  server: string,
  findings: readonly Finding[],
  hidden: ReadonlyMap<string, string>,
): Report {
  const failed = findings.filter(({ status }) => status === "failed").length;
  const redact = (message: string): string =>
    [...hidden].reduce(
      (text, [secret, standIn]) => text.replace(wholeWord(secret), standIn),
      message.replaceAll(homedir(), "~"),
    );
  return {
    target,
    versions: { dv: version(), node: process.versions.node, platform: process.platform, server },
    passed: findings.length - failed,
    failed,
    checks: findings.map((finding) => ({ ...finding, message: finding.message && redact(finding.message) })),
  };
}

function wholeWord(text: string): RegExp {
  return new RegExp(`(?<!\\w)${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?!\\w)`, "gi");
}

export function titleOf({ name, mode, kind, source }: Finding): string {
  if (kind === "scenario") return `${name} (${mode})`;
  return source || kind === "benchmark" ? name : `${name} (not documented)`;
}

function figuresOf({ message }: Finding): string[] {
  return message?.split("\n").map((line) => `  - ${line}`) ?? [];
}

function formatFailure(check: Finding): string {
  return [`## Failed: ${titleOf(check)}`, "", "```", check.message, "```", check.source ?? ""].join("\n").trim();
}

/** Markdown, with the failures first. */
export function formatReport({ target, versions, passed, failed, checks }: Report): string {
  const having = (status: Finding["status"]): Finding[] => checks.filter((check) => check.status === status);
  const software = Object.entries(versions).map((pair) => pair.join(" "));
  const passes = having("passed").flatMap((check) => [`- ${titleOf(check)}`, ...figuresOf(check)]);
  return [
    "# dv verify",
    `Target: ${target}. ${software.join(", ")}.`,
    `${passed} passed, ${failed} failed.`,
    ...having("failed").map(formatFailure),
    ...(passed > 0 ? ["## Passed", passes.join("\n")] : []),
  ].join("\n\n");
}
