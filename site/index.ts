import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Deployment } from "../compiler/deployment";
import { type Dataset, lineageOf } from "../compiler/lineage";
import { columnAnchor, kindOf, pageOf, type Part, partsOf, titleOf } from "./addresses";
import { sqlSection, statementsByOwner } from "./deployed-sql";
import { framed, SIGNATURE } from "./frame";
import type { LastRun } from "./last-run";
import { overviewPage } from "./overview-page";
import { partPage } from "./part-page";
import { tasksPage } from "./tasks-page";

/** The files of a vault's site, by their paths. */
export function buildSite(deployment: Deployment, run: LastRun | undefined): Map<string, string> {
  const { plan } = deployment;
  const { vault } = plan;
  const datasets = new Map<Part, Dataset[]>(partsOf(vault).map((part) => [part, []]));
  for (const dataset of lineageOf(plan)) datasets.get(dataset.owner)?.push(dataset);
  const statements = statementsByOwner(deployment);
  const tasks = tasksPage(plan, run);
  const signed = (source: string): string => `/* ${SIGNATURE} */\n${source}`;

  const files = new Map([
    ["index.html", framed(vault.settings, overviewPage(vault))],
    ["tasks.html", framed(vault.settings, { ...tasks, content: [tasks.content, sqlSection(statements.get("vault"))] })],
    // A script, since a page that is opened from a file cannot fetch JSON.
    ["search-index.js", signed(`window.searchIndex = ${JSON.stringify([...datasets].map(searchEntry))};\n`)],
  ]);
  for (const asset of ["site.css", "site.js"])
    files.set(asset, signed(readFileSync(join(__dirname, "assets", asset), "utf8")));
  for (const [part, own] of datasets) {
    files.set(
      pageOf(part),
      framed(vault.settings, partPage({ part, datasets: own, statements: statements.get(part) }, plan, run)),
    );
  }
  return files;
}

function searchEntry([part, datasets]: [Part, readonly Dataset[]]): object {
  return {
    name: titleOf(part),
    kind: kindOf(part),
    page: pageOf(part),
    description: part.description,
    aliases: datasets.map(({ object }) => object.name).join(" "),
    columns: (datasets[0]?.columns ?? []).map(({ name, description }) => [name, columnAnchor(name), description ?? ""]),
  };
}
