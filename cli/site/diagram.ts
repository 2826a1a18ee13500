import { type Content, type Html, html } from "./html";
import { type Connection, place, type Point, type Size } from "./layout";

export interface Shape {
  readonly label: string;
  /** A second, smaller line. */
  readonly note?: string;
  /** CSS classes. */
  readonly style: string;
  readonly href: string;
  readonly tooltip: string;
}

/** A shape, with those that hang under it. They need no line of their own, which keeps a large diagram readable. */
export interface Stack extends Shape {
  readonly members: readonly Shape[];
}

export interface Line extends Connection<Stack> {
  readonly style?: string;
  readonly tooltip?: string;
}

const MARGIN = 24;
const INDENT = 16;
const SPACING = 4;
const LONGEST_LABEL = 44;
/** Of the monospaced fonts that site.css sets, in pixels. */
const LETTER = { head: 7.9, member: 7.3, note: 6.7 };

interface Box extends Size {
  readonly stack: Stack;
  readonly headHeight: number;
  readonly memberHeight: number;
  readonly columnWidth: number;
  readonly rows: number;
}

export function diagram(
  title: string,
  stacks: readonly Stack[],
  lines: readonly Line[],
  directed: boolean,
  legend?: Content,
): Html {
  const boxes = new Map(stacks.map((stack) => [stack, measure(stack)]));
  const numbers = new Map(stacks.map((stack, index) => [stack, index]));
  const joined = lines.flatMap((line) => {
    const [from, to] = [boxes.get(line.from), boxes.get(line.to)];
    return from && to ? { line, from, to } : [];
  });
  const { corners, routes, ...inner } = place([...boxes.values()], joined, directed);
  const [width, height] = [inner.width + 2 * MARGIN, inner.height + 2 * MARGIN];
  const paths = [...routes].map(([{ line, from, to }, points]) => {
    const ends = [from, to].map((box) => ({ box, corner: corners.get(box) ?? { x: 0, y: 0 } }));
    return html`<path
      class="line ${line.style}"
      data-ends="${numbers.get(line.from)} ${numbers.get(line.to)}"
      d="${curve(attached(points, ends))}"
      ><title>${line.tooltip}</title></path
    >`;
  });
  const groups = [...corners].map(
    ([box, { x, y }]) =>
      html`<g class="stack" data-stack="${numbers.get(box.stack)}" transform="translate(${x} ${y})"
        >${drawStack(box)}</g
      >`,
  );
  return html`<figure class="diagram ${directed && "directed"}">
    <figcaption>
      <span class="legend">${legend}</span>
      <span class="zoom"
        ><button data-zoom="out" aria-label="Zoom out">−</button><button data-zoom="in" aria-label="Zoom in">+</button
        ><button data-zoom="fit">Fit</button></span
      >
    </figcaption>
    <div class="canvas" tabindex="0">
      <svg aria-label="${title}" width="${width}" height="${height}" viewBox="${-MARGIN} ${-MARGIN} ${width} ${height}">
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX="8"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
        ${paths}${groups}
      </svg>
    </div>
  </figure>`;
}

const shortened = (label: string): string =>
  label.length > LONGEST_LABEL ? `${label.slice(0, 20)}…${label.slice(21 - LONGEST_LABEL)}` : label;

function widthOf({ label, note = "" }: Shape, letter: number): number {
  return Math.ceil(Math.max(shortened(label).length * letter, shortened(note).length * LETTER.note)) + 22;
}

function measure(stack: Stack): Box {
  const { members } = stack;
  const headHeight = stack.note ? 46 : 34;
  const memberHeight = members.some(({ note }) => note) ? 38 : 24;
  const columns = Math.ceil(Math.sqrt(members.length / 14)) || 1;
  const rows = Math.ceil(members.length / columns);
  const widest = members.reduce((most, member) => Math.max(most, widthOf(member, LETTER.member) + INDENT), 0);
  const columnWidth = Math.max(widest, widthOf(stack, LETTER.head) / columns);
  return {
    stack,
    headHeight,
    memberHeight,
    columnWidth,
    rows,
    width: columnWidth * columns,
    height: headHeight + rows * (memberHeight + SPACING),
  };
}

function drawStack({ stack, width, headHeight, memberHeight, columnWidth, rows }: Box): Content {
  const members = stack.members.map((member, index) => {
    const x = Math.floor(index / rows) * columnWidth;
    const y = headHeight + SPACING + (index % rows) * (memberHeight + SPACING);
    const stem = html`<path class="stem" d="M${x + INDENT / 2} ${headHeight}V${y + memberHeight / 2}h${INDENT / 2}" />`;
    return [stem, drawShape(member, "member", { x: x + INDENT, y, width: columnWidth - INDENT, height: memberHeight })];
  });
  return [drawShape(stack, "head", { x: 0, y: 0, width, height: headHeight }), members];
}

function drawShape(
  { label, note, style, href, tooltip }: Shape,
  role: string,
  { x, y, width, height }: Point & Size,
): Html {
  const middle = y + height / 2;
  return html`<a class="shape ${role} ${style}" href="${href}">
    <title>${tooltip}</title>
    <rect x="${x}" y="${y}" width="${width}" height="${height}" rx="6" />
    <text x="${x + 11}" y="${note ? middle - 7 : middle}">${shortened(label)}</text>
    ${note && html`<text class="note" x="${x + 11}" y="${middle + 9}">${shortened(note)}</text>`}
  </a>`;
}

/** Dagre ends a line anywhere on a stack's outline. Where it comes from the side, it is led to the stack's head. */
function attached(points: readonly Point[], ends: readonly { box: Box; corner: Point }[]): Point[] {
  const attach = (end: Point, next: Point): Point[] => {
    const isOn = ({ box, corner }: (typeof ends)[number]): boolean =>
      Math.abs(end.x - corner.x - box.width / 2) <= box.width / 2 + 2 &&
      Math.abs(end.y - corner.y - box.height / 2) <= box.height / 2 + 2;
    const { box, corner } = ends.find(isOn) ?? {};
    if (!box || !corner) return [end];
    const side = next.x < corner.x ? -1 : next.x > corner.x + box.width ? 1 : 0;
    const isLevel = next.y >= corner.y - 40 && next.y <= corner.y + box.height + 40;
    if (side === 0 || !isLevel) return [end];
    const at = { x: side < 0 ? corner.x : corner.x + box.width, y: corner.y + box.headHeight / 2 };
    return [at, { ...at, x: at.x + side * 20 }];
  };
  const [first, second] = points;
  const [last, beforeLast] = points.toReversed();
  if (!first || !second || !last || !beforeLast) return [...points];
  return [...attach(first, second), ...points.slice(1, -1), ...attach(last, beforeLast).reverse()];
}

function curve(points: readonly Point[]): string {
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${point.x} ${point.y}`;
      return `Q${point.x} ${point.y} ${(point.x + next.x) / 2} ${(point.y + next.y) / 2}`;
    })
    .join("");
}
