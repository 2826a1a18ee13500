// Boxes and lines as SVG. It knows nothing of vaults.
import { type Content, type Html, html } from "./html";
import { type Anchored, place, type Point, type Route, type Size } from "./layout";

export interface Shape {
  readonly label: string;
  /** A second, smaller line. */
  readonly note?: string;
  /** CSS classes. */
  readonly style: string;
  readonly href: string;
  /** An address that ends in `#show=` and this key brings the shape into view. */
  readonly key?: string;
  readonly tooltip: string;
}

/** A shape, with those that hang under it. They need no line of their own, which keeps a large diagram readable. */
export interface Stack extends Shape {
  readonly members: readonly Shape[];
}

export interface Line {
  readonly from: Stack;
  readonly to: Stack;
  readonly label?: string;
  readonly style?: string;
  readonly tooltip?: string;
}

export interface Picture {
  readonly title: string;
  readonly stacks: readonly Stack[];
  readonly lines: readonly Line[];
  /** Whether each line runs from left to right. */
  readonly directed?: boolean;
  /** By default, directed lines are arrows. */
  readonly arrows?: boolean;
  readonly legend?: Content;
}

const MARGIN = 24;
const INDENT = 16;
const SPACING = 4;
/** Widths go up in steps, so that more boxes are alike. */
const GRID = 16;
const LONGEST_LABEL = 44;
/** Of the monospaced fonts that site.css sets, in pixels. */
const LETTER = { head: 7.9, member: 7.3, note: 6.7 };

interface Box extends Anchored {
  readonly stack: Stack;
  readonly headHeight: number;
  readonly memberHeight: number;
  readonly columnWidth: number;
  readonly rows: number;
}

export function diagram({ title, stacks, lines, directed = false, arrows = directed, legend }: Picture): Html {
  const boxes = new Map(stacks.map((stack) => [stack, measure(stack)]));
  const numbers = new Map(stacks.map((stack, index) => [stack, index]));
  const joined = lines.flatMap((line) => {
    const [from, to] = [boxes.get(line.from), boxes.get(line.to)];
    const room = line.label ? { width: shortened(line.label).length * LETTER.note + 12, height: 14 } : undefined;
    return from && to ? { line, from, to, room } : [];
  });
  const { corners, routes, ...inner } = place([...boxes.values()], joined, directed);
  const [width, height] = [inner.width + 2 * MARGIN, inner.height + 2 * MARGIN];
  const paths = [...routes].map(
    ([{ line }, route]) =>
      html`<g class="line ${line.style}" data-ends="${numbers.get(line.from)} ${numbers.get(line.to)}"
        >${drawLine(line, route, arrows)}</g
      >`,
  );
  const groups = [...corners].map(
    ([box, { x, y }]) =>
      html`<g class="stack" data-stack="${numbers.get(box.stack)}" transform="translate(${x} ${y})"
        >${drawStack(box)}</g
      >`,
  );
  return html`<figure class="diagram">
    <figcaption><span class="legend">${legend}</span></figcaption>
    <div class="canvas" tabindex="0" role="group" aria-label="${title}">
      <svg width="${width}" height="${height}">
        <g class="view"><g transform="translate(${MARGIN} ${MARGIN})">${paths}${groups}</g></g>
      </svg>
    </div>
  </figure>`;
}

function drawLine({ label, tooltip }: Line, { points, label: at }: Route, isArrow: boolean): Content {
  const end = points.at(-1);
  return [
    tooltip && html`<title>${tooltip}</title>`,
    html`<path d="${curve(points)}" />`,
    isArrow && end && html`<path class="arrow" d="M${end.x} ${end.y}l-8 -4v8z" />`,
    label && at && html`<text x="${at.x}" y="${at.y - 5}">${shortened(label)}</text>`,
  ];
}

const shortened = (label: string): string =>
  label.length > LONGEST_LABEL ? `${label.slice(0, 20)}…${label.slice(21 - LONGEST_LABEL)}` : label;

function widthOf({ label, note = "" }: Shape, letter: number): number {
  const text = Math.max(shortened(label).length * letter, shortened(note).length * LETTER.note);
  return Math.ceil((text + 22) / GRID) * GRID;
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
    anchor: headHeight / 2,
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
  { label, note, style, href, key, tooltip }: Shape,
  role: string,
  { x, y, width, height }: Point & Size,
): Html {
  const middle = y + height / 2;
  return html`<a class="shape ${role} ${style}" href="${href}" data-key="${key}">
    <title>${tooltip}</title>
    <rect x="${x}" y="${y}" width="${width}" height="${height}" rx="6" />
    <text x="${x + 11}" y="${note ? middle - 7 : middle}">${shortened(label)}</text>
    ${note && html`<text class="note" x="${x + 11}" y="${middle + 9}">${shortened(note)}</text>`}
  </a>`;
}

/** Level stretches, joined by curves. */
function curve(points: readonly Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const previous = points[index - 1];
    if (!previous) return `M${x} ${y}`;
    const middle = (previous.x + x) / 2;
    return previous.y === y ? `H${x}` : `C${middle} ${previous.y} ${middle} ${y} ${x} ${y}`;
  });
  return steps.join("");
}
