export type Severity = "error" | "warning";
export type RuleLevel = Severity | "off";

/** Faults that leave nothing sound to deploy. They are always errors. */
const FIXED_RULES = [
  "file",
  "syntax",
  "limit",
  "variable",
  "unknown-key",
  "missing-key",
  "invalid-value",
  "duplicate",
  "unknown-name",
  "invalid-name",
  "name-collision",
  "invalid-type",
  "schedule",
  "misplaced-key",
  "link-hubs",
  "key-mismatch",
  "key-type",
  "expression",
  "stream",
  "query",
  "wait-for-any",
  "cycle",
  "snapshot",
  "mart",
  "fan-out",
  "needs-ghosts",
  "needs-sentinels",
  "read-only",
  "harvest",
  "personal",
] as const;

/** Rules whose level `vault.rules` may set, with the level that they have otherwise. */
export const ADJUSTABLE_RULES = {
  "unused-source": "warning",
  "unfed-table": "warning",
  "wide-satellite": "warning",
  "wide-link": "warning",
  "recipe-ambiguity": "warning",
  "unparsed-sql": "warning",
  "volatile-expression": "warning",
  "never-deleted": "warning",
  "collision-code": "warning",
  "daily-loads": "warning",
  "unhashed-attribute": "warning",
  "first-row-only": "warning",
  "lossy-type": "warning",
  "unknown-column": "warning",
  "new-column": "warning",
  "except-attribute": "warning",
  unerasable: "warning",
  "masked-input": "error",
  "outside-table": "error",
  "sql-syntax": "error",
  "missing-table": "error",
  "missing-column": "error",
  "narrow-column": "error",
  "column-type": "error",
} as const satisfies Record<string, Severity>;

export type AdjustableRule = keyof typeof ADJUSTABLE_RULES;
export type Rule = AdjustableRule | (typeof FIXED_RULES)[number];
export type RuleLevels = Readonly<Partial<Record<string, RuleLevel>>>;

export const RULES: readonly Rule[] = [...FIXED_RULES, ...(Object.keys(ADJUSTABLE_RULES) as AdjustableRule[])];

export function isAdjustable(rule: string): rule is AdjustableRule {
  return Object.hasOwn(ADJUSTABLE_RULES, rule);
}

/** How seriously a vault takes a rule, given its `vault.rules`. */
export function ruleLevel(rule: Rule, levels: RuleLevels): RuleLevel {
  return isAdjustable(rule) ? (levels[rule] ?? ADJUSTABLE_RULES[rule]) : "error";
}
