import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMANDS } from "../../cli/command-table";
import { PAGES, ROOT, read } from "./pages";

const prose = (page: string) => read(page).replace(/^```.*?^```/gms, "");

/** As GitHub makes them from the headings. */
function anchorsOn(page: string): string[] {
  const headings = [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading!);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function linksOn(page: string): { file: string; anchor?: string }[] {
  return [...prose(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

test.each(PAGES)("the links on %s lead somewhere", (page) => {
  const broken = linksOn(page).filter(
    ({ file, anchor }) => !existsSync(join(ROOT, file)) || (anchor && !anchorsOn(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("the README leads to every page", () => {
  const linked = linksOn("README.md").map(({ file }) => file);
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});

test("the paths that maintainers are sent to exist", () => {
  const text = read("docs/architecture.md") + read("docs/contributing.md");
  const paths = text.match(
    /(?<=`)(bench|cli|common|compiler|components|local|operations|scripts|site|stacks|syntax|test)\/[^`]*(?=`)/g,
  )!;
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test("the manual lists every command", () => {
  const names = Object.values(COMMANDS).flatMap((specs) => specs.map(({ usage }) => usage.split(" ")[0]));
  expect(names.filter((name) => !new RegExp(`\\[\`${name}[ \`]`).test(read("docs/commands.md")))).toEqual([]);
});
