// Benchmarks give tables in Markdown, so that docs/performance.md can take them as they are.
import { readFileSync, writeFileSync } from "node:fs";
import { packageFile } from "../operations/installation";
import type { Figure } from "../operations/verify/benchmarks";

const PAGE = packageFile("docs/performance.md");

export function table(headers: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const shown = (cell: string | number): string => (typeof cell === "number" ? cell.toLocaleString("en-US") : cell);
  return [headers, headers.map(() => "---"), ...rows].map((row) => `| ${row.map(shown).join(" | ")} |`).join("\n");
}

export function against(value: number, target: number | undefined): string {
  if (target === undefined) return "";
  return value <= target ? String(target) : `${target}, **missed**`;
}

export function ratioTable(figures: readonly Figure[]): string {
  const rows = figures.map(({ work, seconds, baseline, baselineSeconds, target }, index) => {
    const ratio = Number((seconds / baselineSeconds).toFixed(2));
    const ours = work === figures[index - 1]?.work ? ["", ""] : [work, `${seconds.toFixed(2)} s`];
    return [...ours, baseline, ratio.toFixed(2), against(ratio, target)];
  });
  return table(["Work", "Ours", "Against", "Ratio", "Target"], rows);
}

/** Replaces what the page has between `<!-- name -->` and `<!-- end -->`. */
export function writeToPage(name: string, figures: string): void {
  const page = readFileSync(PAGE, "utf8");
  const place = new RegExp(`(?<=<!-- ${name} -->\n)[^]*?(?=<!-- end -->)`);
  if (!place.test(page)) throw new Error(`${PAGE} has no place for the figures of "${name}".`);
  writeFileSync(
    PAGE,
    page.replace(place, () => `\n${figures}\n\n`),
  );
}
