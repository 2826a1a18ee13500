/** Markup. Only the `html` tag makes it, and that escapes every text put into it. */
class Html {
  constructor(readonly markup: string) {}
}

export type { Html };
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === null || content === undefined) return "";
  if (typeof content === "object") return content.map(render).join("");
  return String(content).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

export const isEmpty = (content: Content): boolean => render(content) === "";

const unindented = new WeakMap<TemplateStringsArray, string[]>();

export function html(parts: TemplateStringsArray, ...contents: readonly Content[]): Html {
  const own = unindented.get(parts) ?? parts.map((part) => part.replace(/\n\s*/g, "\n"));
  unindented.set(parts, own);
  return new Html(own.map((part, index) => part + render(contents[index])).join(""));
}

export interface Row {
  readonly id?: string;
  readonly cells: readonly Content[];
}

/** A column with nothing in it is left out. Each cell carries its heading, for screens too narrow for columns. */
export function table(headings: readonly string[], rows: readonly Row[]): Html {
  const isUsed = headings.map((_, index) => rows.some(({ cells }) => !isEmpty(cells[index])));
  const used = headings.flatMap((heading, index) => (isUsed[index] ? { heading, index } : []));
  const row = ({ id, cells }: Row): Html =>
    html`<tr ${id && html`id="${id}"`}>
      ${used.map(({ heading, index }) => html`<td data-heading="${heading}">${cells[index]}</td>`)}
    </tr>`;
  return html`<div class="scroll">
    <table>
      <thead>
        <tr>
          ${used.map(({ heading }) => html`<th>${heading}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(row)}
      </tbody>
    </table>
  </div>`;
}

export function separated(contents: readonly Content[], separator: Content = ", "): Content[] {
  return contents.map((content, index) => [index > 0 && separator, content]);
}

/** A longer list is folded away. */
const MOST_SHOWN = 5;

export function folded(items: readonly Content[]): Content[] {
  const lines = items.map((item) => html`<div>${item}</div>`);
  if (lines.length <= MOST_SHOWN + 1) return lines;
  return [
    lines.slice(0, MOST_SHOWN),
    html`<details class="more">
      <summary>${lines.length - MOST_SHOWN} more</summary>
      ${lines.slice(MOST_SHOWN)}
    </details>`,
  ];
}
