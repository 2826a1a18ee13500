// A column between all that it is made of and all that it feeds.
import { columnId, type LineageColumn, trace } from "../compiler/lineage";
import { columnAnchor, kindOf, lineageAnchor, pageOf, sqlAddress } from "./addresses";
import { diagram, type Line, type Stack } from "./diagram";
import { type Html, html } from "./html";

/** A view over a table, which has no page of its own. */
const isOnlyAView = ({ dataset }: LineageColumn): boolean => dataset.kind === "view" || dataset.kind === "function";

/** Every satellite has views that repeat it. One is drawn only where something is built on it. */
function edgesOf(column: LineageColumn): ReturnType<typeof trace> {
  const ahead = trace([column], "outputs");
  const stored = ahead.map(({ to }) => to).filter((to) => !isOnlyAView(to));
  const onTheWay = new Set([...stored, ...trace(stored, "inputs").map(({ from }) => from)]);
  return [...trace([column], "inputs"), ...ahead.filter(({ to }) => onTheWay.has(to))];
}

export const hasLineage = (column: LineageColumn): boolean => edgesOf(column).length > 0;

/** Each is hidden until the address points at it. */
export function lineagePictures(columns: readonly LineageColumn[]): Html[] {
  return columns.filter(hasLineage).map((column) => {
    const stacks = new Map<LineageColumn, Stack>();
    const stackOf = (each: LineageColumn): Stack => {
      const stack = stacks.get(each) ?? box(each, each === column);
      stacks.set(each, stack);
      return stack;
    };
    const lines = edgesOf(column).map(({ from, to, via }): Line => ({
      from: stackOf(from),
      to: stackOf(to),
      label: via === "copy" ? undefined : via,
    }));
    const title = `Lineage of ${columnId(column)}`;
    const legend = "An arrow without a word is a copy.";
    return html`<section class="lineage" id="${lineageAnchor(column.name)}">
      <div class="title">
        <h2>${title}</h2>
        <a class="action" href="#${columnAnchor(column.name)}">Go to the column</a>
      </div>
      ${diagram({ title, stacks: [...stacks.values()], lines, directed: true, legend })}
    </section>`;
  });
}

function box(column: LineageColumn, isCurrent: boolean): Stack {
  const { dataset, name, expression, description, personal } = column;
  const { owner } = dataset;
  const anchor = isCurrent ? columnAnchor(name) : lineageAnchor(name);
  return {
    label: name,
    note: personal ? `personal, ${dataset.name}` : dataset.name,
    style: isCurrent ? `${kindOf(owner)} current` : kindOf(owner),
    href: `../${isOnlyAView(column) ? sqlAddress({ owner, name: dataset.object }) : `${pageOf(owner)}#${anchor}`}`,
    tooltip: [columnId(column), expression, description].filter(Boolean).join("\n"),
    members: [],
  };
}
