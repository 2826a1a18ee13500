import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(__dirname, "../..");

export const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);

export const read = (page: string): string => readFileSync(join(ROOT, page), "utf8");

/** The code blocks of one language on a page. */
export function samplesOn(page: string, language: string): string[] {
  return [...read(page).matchAll(/^```(\w*)\n(.*?)^```/gms)].flatMap(([, kind, code]) =>
    kind === language ? code! : [],
  );
}
