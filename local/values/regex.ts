import { compilationError } from "./errors";

interface RegexOptions {
  /** Inline flags, to put before a pattern. */
  readonly flags: string;
  /** Whether to give a group instead of the whole match. */
  readonly extracts: boolean;
}

/** Reads the parameters of Snowflake's regular expression functions. Of `c` and `i`, the last one counts. */
export function regexOptions(parameters: string): RegexOptions {
  const unknown = /[^cimes]/.exec(parameters)?.[0];
  if (unknown) throw compilationError(`Invalid parameter value: ${parameters}. Reason: unknown flag '${unknown}'`);
  const ignoresCase = parameters.lastIndexOf("i") > parameters.lastIndexOf("c");
  const flags = (ignoresCase ? "i" : "") + [...new Set(parameters.replace(/[^ms]/g, ""))].join("");
  return { flags: flags && `(?${flags})`, extracts: parameters.includes("e") };
}

export function withFlags(pattern: string, parameters: string): string {
  const { flags } = regexOptions(parameters);
  return flags ? `('${flags}' || ${pattern})` : pattern;
}

export function matchesWhole(subject: string, pattern: string, parameters: string): string {
  return `regexp_full_match(${subject}, ${withFlags(pattern, parameters)})`;
}
