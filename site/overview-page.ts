import { sourcesOf } from "../compiler/graph/dependencies";
import type { Vault } from "../compiler/vault";
import { describeKind, type Kind, kindOf, KINDS, partLink, partsOf, showIn } from "./addresses";
import type { Page } from "./frame";
import { html, separated, table } from "./html";
import { modelDiagram } from "./model-diagram";

export function overviewPage(vault: Vault): Page {
  const parts = partsOf(vault);
  const counts = Object.entries(KINDS).flatMap(([kind, { title, plural }]) => {
    const { length } = parts.filter((part) => kindOf(part) === (kind as Kind));
    return (
      length > 0 &&
      html`<a class="count ${kind}" href="#all-${kind}"><b>${length}</b> ${length === 1 ? title : plural}</a>`
    );
  });
  const rows = parts.map((part, index) => {
    const previous = parts[index - 1];
    const id = previous && kindOf(previous) === kindOf(part) ? `row-${index}` : `all-${kindOf(part)}`;
    const sources =
      "type" in part &&
      separated(
        sourcesOf(part).map((source) => partLink(source, "")),
        " ",
      );
    const show = "type" in part && html`<a class="action" href="${showIn("", part.table)}">Show</a>`;
    return { id, cells: [partLink(part, ""), describeKind(part), sources, part.description, show] };
  });
  const content = html`<div class="title">
      <h1>Model</h1>
      <div class="counts">${counts}</div>
    </div>
    ${modelDiagram(vault)}
    <h2 id="tables">Tables and sources</h2>
    ${table(["Name", "Kind", "Loaded from", "Description", "Diagram"], rows)}`;
  return { title: "Model", root: "", content };
}
