// A source's `checks` and `freshness`, resolved.
import { seeing } from "../model/derive";
import { Registry, storedName } from "../model/identifiers";
import type { Problems } from "../model/problems";
import type { Draft } from "../model/shape";
import { readDuration } from "../model/time";
import type { Freshness, RowCheck, Source } from "../vault";

export const CHECK_PREFIX = "CHECK:";

export function resolveChecks(
  { label, path, given }: Draft<"sources">,
  { derived, badRows }: Pick<Source, "derived" | "badRows">,
  problems: Problems,
): RowCheck[] {
  const checks = new Registry<RowCheck>(problems, `check of source "${label}"`, [...path, "checks"]);
  for (const [written, { sql, onFail = badRows, description }] of Object.entries(given.checks ?? {})) {
    const [name, at] = [storedName(written), [...path, "checks", written]];
    if (!/^[\p{L}\p{N}_-]{1,100}$/u.test(written)) {
      const cause = `${JSON.stringify(written.slice(0, 40))} cannot be part of a code such as ${CHECK_PREFIX}POSITIVE.`;
      problems.add("invalid-name", at, cause, "Use at most 100 letters, digits, dashes and underscores.");
    } else {
      checks.declare(written, at, {
        name,
        code: `${CHECK_PREFIX}${name}`,
        sql: seeing(derived, sql),
        onFail,
        description,
      });
    }
  }
  return checks.things;
}

export function resolveFreshness({ path, given }: Draft<"sources">, problems: Problems): Freshness | undefined {
  if (!given.freshness) return undefined;
  const at = [...path, "freshness"];
  const [warn, fail] = (["warn", "fail"] as const).map((key) => {
    const written = given.freshness?.[key];
    if (written === undefined) return undefined;
    const seconds = readDuration(written, "1 minute", "1000 days", [...at, key], problems) / 1000;
    if (seconds > 60 && seconds % 60 !== 0) {
      problems.add("invalid-value", [...at, key], `"${written}" is not a whole number of minutes.`, "Round it.");
    }
    return seconds;
  });
  if (warn === undefined && fail === undefined && !problems.isUnreadable(at)) {
    problems.add(
      "missing-key",
      at,
      "`freshness` sets no limit.",
      "Give it `warn`, `fail` or both, as in {warn: 6 hours}.",
    );
  }
  if (warn && fail && warn > fail) {
    problems.add(
      "invalid-value",
      [...at, "warn"],
      "The warning would come after the failure.",
      "Make it the shorter one.",
    );
  }
  return { warn, fail };
}
