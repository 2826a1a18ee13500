import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { builtFile } from "../pulumi/environment";
import type { Finding } from ".";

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
  const { version } = JSON.parse(readFileSync(builtFile("../package.json"), "utf8")) as { version: string };
  const failed = findings.filter(({ status }) => status === "failed").length;
  const redact = (message: string): string =>
    [...hidden].reduce(
      (text, [secret, standIn]) => text.replace(wholeWord(secret), standIn),
      message.replaceAll(homedir(), "~"),
    );
  return {
    target,
    versions: { dv: version, node: process.versions.node, platform: process.platform, server },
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

/** Markdown, with the failures first. */
export function formatReport({ target, versions, passed, failed, checks }: Report): string {
  const failures = checks.filter(({ status }) => status === "failed");
  return [
    "# dv verify",
    `Target: ${target}. ${Object.entries(versions)
      .map((pair) => pair.join(" "))
      .join(", ")}.`,
    `${passed} passed, ${failed} failed.`,
    ...failures.map((check) =>
      [`## Failed: ${titleOf(check)}`, "", "```", check.message, "```", check.source ?? ""].join("\n").trim(),
    ),
    ...(passed > 0 ? ["## Passed"] : []),
    checks
      .flatMap((check) => (check.status === "passed" ? [`- ${titleOf(check)}`, ...figuresOf(check)] : []))
      .join("\n"),
  ].join("\n\n");
}
