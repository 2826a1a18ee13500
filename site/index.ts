import { statementsByOwner } from "../compiler/deployment/by-owner";
import type { Deployment } from "../compiler/deployment";
import { type Dataset, lineageOf } from "../compiler/lineage";
import type { Activity } from "./activity";
import { pageOf, type Part, partsOf, STARS } from "./addresses";
import { libraries, ownAssets } from "./browser-files";
import { sqlSection } from "./deployed-sql";
import { framed, SIGNATURE } from "./frame";
import { overviewPage } from "./overview-page";
import { partPage } from "./part-page";
import { searchEntries } from "./search-index";
import { starsPage } from "./stars";
import { tasksPage } from "./tasks-page";

/** The files of a vault's site, by their paths. Without `activity`, they say nothing of what is deployed or has run. */
export function buildSite(deployment: Deployment, activity: Activity | undefined): Map<string, string> {
  const { plan } = deployment;
  const { vault } = plan;
  const lineage = lineageOf(plan);
  const datasets = new Map<Part, Dataset[]>(partsOf(vault).map((part) => [part, []]));
  for (const dataset of lineage) datasets.get(dataset.owner)?.push(dataset);
  const statements = statementsByOwner(deployment);
  const tasks = tasksPage(plan, activity);
  const signed = (source: string): string => `/* ${SIGNATURE} */\n${source}`;

  const files = new Map([
    ["index.html", framed(vault, overviewPage(vault))],
    ["tasks.html", framed(vault, { ...tasks, content: [tasks.content, sqlSection(statements.get("vault"))] })],
    // A script, since a page that is opened from a file cannot fetch JSON.
    ["search-index.js", signed(`window.searchIndex = ${JSON.stringify(searchEntries(datasets, statements))};\n`)],
    ["site.css", signed(ownAssets(".css"))],
    ["site.js", signed(ownAssets(".js"))],
    ["site-libraries.js", signed(libraries())],
  ]);
  if (vault.facts.length > 0) files.set(STARS, framed(vault, starsPage(vault)));
  for (const [part, own] of datasets) {
    const page = partPage({ part, datasets: own, lineage, statements: statements.get(part) }, plan, activity);
    files.set(pageOf(part), framed(vault, page));
  }
  return files;
}
