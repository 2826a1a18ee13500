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

const unindented = new WeakMap<TemplateStringsArray, string[]>();

export function html(parts: TemplateStringsArray, ...contents: readonly Content[]): Html {
  const own = unindented.get(parts) ?? parts.map((part) => part.replace(/\n\s*/g, "\n"));
  unindented.set(parts, own);
  return new Html(own.map((part, index) => part + render(contents[index])).join(""));
}

export function table(headings: readonly string[], rows: readonly Html[]): Html {
  return html`<div class="scroll">
    <table>
      <thead>
        <tr>
          ${headings.map((heading) => html`<th>${heading}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </div>`;
}

export const cells = (...contents: readonly Content[]): Html[] => contents.map((content) => html`<td>${content}</td>`);

export function separated(contents: readonly Content[], separator: Content = ", "): Content[] {
  return contents.map((content, index) => [index > 0 && separator, content]);
}
