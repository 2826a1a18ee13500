// The page of one table or source.
import type { Statement } from "../compiler/deployment/by-owner";
import { readsOf, sourcesOf, tablesByName } from "../compiler/graph/dependencies";
import type { Fact } from "../compiler/kinds/kind";
import { dependants, origins, trace, type Dataset, type Input, type LineageColumn } from "../compiler/lineage";
import { tableLabel } from "../compiler/model/identifiers";
import { inLargestUnit } from "../compiler/model/time";
import type { Plan } from "../compiler/plan";
import { locationOf } from "../compiler/sources/copy-task";
import { objectId } from "../compiler/sql";
import type { Source, Vault, VaultTable } from "../compiler/vault";
import { shortType } from "../operations/format/data-type";
import {
  columnAnchor,
  columnLink,
  describeKind,
  kindOf,
  lineageAnchor,
  partLink,
  partsOf,
  showIn,
  titleOf,
  type Part,
} from "./addresses";
import { highlighted, sqlSection } from "./deployed-sql";
import type { Page } from "./frame";
import { folded, html, isEmpty, separated, table, type Content, type Row } from "./html";
import type { Activity } from "./activity";
import { hasLineage, lineagePictures } from "./lineage-diagram";
import { neighbourhood } from "./model-diagram";
import { checksSection, freshnessFact } from "./quality";
import { factsJoining, star } from "./stars";
import { taskTable } from "./task-table";

const ROOT = "../";

export interface PartFacts {
  readonly part: Part;
  /** The table or source first, and then its other cadences and its views. */
  readonly datasets: readonly Dataset[];
  /** Of the whole vault. */
  readonly lineage: readonly Dataset[];
  readonly statements: readonly Statement[] | undefined;
}

type Facts = Readonly<Record<string, Content>>;

export function partPage(
  { part, datasets, lineage, statements }: PartFacts,
  plan: Plan,
  activity: Activity | undefined,
): Page {
  const { vault, graphs } = plan;
  const tasks = graphs
    .flatMap((graph) => graph.tasks)
    .filter(({ step }) => step?.target === part || step?.source === part);
  const columns = datasets[0]?.columns ?? [];
  const facts: Facts = {
    Objects: separated(
      datasets.map(({ object }) => html`<code>${tableLabel(object)}</code>`),
      html`<br />`,
    ),
    ...("type" in part ? tableFacts(part) : sourceFacts(part, vault, dependants(columns, lineage))),
    Freshness: "origin" in part && freshnessFact(part, activity),
    "Joined by": "type" in part && links(factsJoining(vault, part)),
    "Rows depend on": folded((datasets[0]?.influences ?? []).map(inputLink)),
  };
  const fact = vault.facts.find((each) => each === part);
  const shown = Object.entries(facts).filter(([, value]) => !isEmpty(value));
  const content = html`<div class="title">
      <h1>${titleOf(part)}</h1>
      <span class="count ${kindOf(part)}">${describeKind(part)}</span>
      ${"type" in part && html`<a class="action" href="${showIn(`${ROOT}index.html`, part.table)}">Show in the model</a>`}
    </div>
    ${part.description && html`<p class="description">${part.description}</p>`}
    <div class="summary">
      <dl>
        ${shown.map(
          ([name, value]) =>
            html`<dt>${name}</dt>
              <dd>${value}</dd>`,
        )}
      </dl>
      ${"type" in part && neighbourhood(vault, part)}
    </div>
    ${"origin" in part && part.origin.kind === "query" && [html`<h2>Rule</h2>`, highlighted(part.origin.query)]}
    ${"origin" in part && checksSection(part, activity)} ${fact && [html`<h2>Star</h2>`, star(fact, ROOT)]}
    <h2 id="columns">Columns</h2>
    ${table(["Column", "Type", "Description", "Comes from", "Feeds", "Lineage"], columns.map(columnRow))}
    ${lineagePictures(columns)} ${tasks.length > 0 && [html`<h2>Loaders</h2>`, taskTable(tasks, activity, ROOT)]}
    ${sqlSection(statements)}`;
  return { title: titleOf(part), root: ROOT, content };
}

const links = (parts: readonly Part[]): Content[] =>
  separated(
    [...new Set(parts)].map((part) => partLink(part, ROOT)),
    " ",
  );
const code = (text: string | undefined): Content => text && html`<code>${text}</code>`;

function tableFacts(part: VaultTable): Facts {
  return Object.fromEntries(
    Object.entries(part.kind.facts(part)).map(([heading, fact]) => [heading, factContent(fact)]),
  );
}

function factContent(fact: Fact): Content {
  if (typeof fact !== "object") return fact;
  if ("code" in fact) return code(fact.code.join(", "));
  if ("parts" in fact) return links(fact.parts);
  if ("lines" in fact) return fact.lines.map((line) => html`<div>${separated(line.map(factContent), " ")}</div>`);
  const roles = fact.roles.map(({ name, hub }) => [name.toLowerCase(), ": ", partLink(hub, ROOT)]);
  return separated(roles, html`<br />`);
}

function sourceFacts(source: Source, vault: Vault, downstream: readonly Dataset[]): Facts {
  const byName = tablesByName(vault);
  const direct = partsOf(vault).filter((part) => "type" in part && sourcesOf(part).includes(source));
  return {
    Reads: links(readsOf(source).flatMap((name) => byName.get(name) ?? [])),
    "Feeds directly": links(direct),
    "Feeds through those": links(
      downstream.map(({ owner }) => owner).filter((part) => part !== source && !direct.includes(part)),
    ),
    "Renamed from": code(source.renamedFrom),
    "Record source": source.recordSourceColumn
      ? ["each row's ", code(source.recordSourceColumn.name)]
      : code(source.recordSource),
    "Applied at": code(source.appliedAt?.name) ?? "the load time",
    "Extracted at": code(source.extractedAt?.name),
    "Applied at most":
      source.maxFuture === undefined ? undefined : `${inLargestUnit(`${source.maxFuture} seconds`)} ahead`,
    Extract: source.extract,
    Where: code(source.where),
    "Deleted when": code(source.deletedWhen),
    Deletes: source.keepDeleted ? "also feed the satellites with attributes" : undefined,
    Capture: source.updatedInPlace ? "changes: the table is updated in place" : undefined,
    "One row for each element of": code(source.flatten?.array),
    "Copied from": code(source.stage && locationOf(source.stage)),
    "File format": code(source.stage && String(objectId(source.stage.format))),
    "File pattern": code(source.stage?.pattern),
    "File name in": code(source.stage?.fileColumn?.name),
    Group: source.group,
    Files: separated(
      Object.entries(source.file ?? {})
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => code(`${key}: ${[value].flat().join(", ")}`)),
      html`<br />`,
    ),
  };
}

function columnRow(column: LineageColumn): Row {
  const { name, type, description, expression, inputs, personal } = column;
  const direct = new Set(inputs.map((input) => input.column));
  const further = origins([column]).filter((origin) => !direct.has(origin));
  const fed = new Set(trace([column], "outputs").map(({ to }) => to));
  const stored = [...fed].filter(({ dataset }) => dataset.kind !== "view" && dataset.kind !== "function");
  return {
    id: columnAnchor(name),
    cells: [
      [code(name), column.renamedFrom && html` <span class="muted">was ${column.renamedFrom}</span>`],
      type && html`<code class="muted">${shortType(type)}</code>`,
      [
        personal && html`<strong>Personal data of ${personal.hubs.map(({ label }) => label).join(", ")}.</strong> `,
        description,
      ],
      [code(expression), folded([...inputs.map(inputLink), ...further.map((origin) => noted(origin, "origin"))])],
      folded(stored.map((each) => columnLink(each, ROOT))),
      hasLineage(column) && html`<a class="action" href="#${lineageAnchor(name)}">Draw</a>`,
    ],
  };
}

const inputLink = ({ column, via }: Input<string>): Content => noted(column, via === "copy" ? undefined : via);
const noted = (column: LineageColumn, note: string | undefined): Content => [
  columnLink(column, ROOT),
  note && html` <small>${note}</small>`,
];
