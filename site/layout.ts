// Places boxes with dagre: each connected group by itself, and then the groups in rows.
import { graphlib, layout } from "@dagrejs/dagre";

export interface Size {
  readonly width: number;
  readonly height: number;
}

export interface Anchored extends Size {
  /** How far below its top the lines meet it. */
  readonly anchor: number;
}

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Connection<Box> {
  readonly from: Box;
  readonly to: Box;
  /** Room for a label. */
  readonly room?: Size;
}

export interface Route {
  /** From left to right, two points for each level stretch. Between the stretches, nothing is in a line's way. */
  readonly points: readonly Point[];
  /** The middle of its label. */
  readonly label?: Point;
}

export interface Placement<Box, Line> extends Size {
  /** Top left corners. */
  readonly corners: ReadonlyMap<Box, Point>;
  readonly routes: ReadonlyMap<Line, Route>;
}

type Edge = { v: string; w: string; name?: string };

const GAP = 36;
/** Between the ends of lines that join the same two boxes. */
const SPREAD = 14;
const SCREEN = { width: 1400, height: 800 };
/** Beyond this many boxes, a group is laid out once and not in several ways. */
const MOST_TO_COMPARE = 80;

/** Placements by their form, in the order of the boxes and lines. Most of a site's many small pictures share a few forms. */
const known = new Map<string, Size & { corners: (Point | undefined)[]; routes: (Route | undefined)[] }>();

/** Directed lines run from left to right. Other groups grow from their middle or their edge, whichever fits a screen best. */
export function place<Box extends Anchored, Line extends Connection<Box>>(
  boxes: readonly Box[],
  lines: readonly Line[],
  directed: boolean,
): Placement<Box, Line> {
  const numbers = new Map(boxes.map((box, index) => [box, index]));
  const form = JSON.stringify([
    directed,
    boxes.map(({ width, height, anchor }) => [width, height, anchor]),
    lines.map(({ from, to, room }) => [numbers.get(from), numbers.get(to), room]),
  ]);
  let found = known.get(form);
  if (!found) {
    const { corners, routes, ...size } = placeAnew(boxes, lines, directed);
    found = { ...size, corners: boxes.map((box) => corners.get(box)), routes: lines.map((line) => routes.get(line)) };
    known.set(form, found);
  }
  return { ...found, corners: paired(boxes, found.corners), routes: paired(lines, found.routes) };
}

function paired<Key, Value>(keys: readonly Key[], values: readonly (Value | undefined)[]): Map<Key, Value> {
  return new Map(keys.flatMap((key, index) => (values[index] ? [[key, values[index]]] : [])));
}

function placeAnew<Box extends Anchored, Line extends Connection<Box>>(
  boxes: readonly Box[],
  lines: readonly Line[],
  directed: boolean,
): Placement<Box, Line> {
  const touching = new Map(boxes.map((box) => [box, [] as Line[]]));
  for (const line of lines) for (const end of [line.from, line.to]) touching.get(end)?.push(line);
  const degree = (box: Box): number => touching.get(box)?.length ?? 0;
  const distancesFrom = (start: Box): Map<Box, number> => {
    const distances = new Map([[start, 0]]);
    for (const [box, distance] of distances) {
      for (const { from, to } of touching.get(box) ?? []) {
        for (const end of [from, to]) if (!distances.has(end)) distances.set(end, distance + 1);
      }
    }
    return distances;
  };

  const placed = new Set<Box>();
  const groups = boxes
    .toSorted((a, b) => degree(b) - degree(a))
    .flatMap((centre) => {
      if (placed.has(centre)) return [];
      const group = [...distancesFrom(centre).keys()];
      for (const box of group) placed.add(box);
      const own = [...new Set(group.flatMap((box) => touching.get(box) ?? []))];
      if (directed) return placeGroup(group, own);
      const starts = group.length > MOST_TO_COMPARE ? [centre] : [centre, group.at(-1) ?? centre];
      const tries = starts.map((start) => placeGroup(group, own, distancesFrom(start)));
      return tries.reduce((best, next) => (screensOf(next) < screensOf(best) ? next : best));
    });
  return inRows(groups);
}

function screensOf({ width, height }: Size): number {
  return Math.max(width / SCREEN.width, height / SCREEN.height);
}

/** With `depths`, each line points away from the shallower box, which spreads hubs and links over many ranks. */
function placeGroup<Box extends Anchored, Line extends Connection<Box>>(
  boxes: readonly Box[],
  lines: readonly Line[],
  depths?: ReadonlyMap<Box, number>,
): Placement<Box, Line> {
  const graph = new graphlib.Graph({ multigraph: true });
  graph.setGraph({
    rankdir: "LR",
    nodesep: 20,
    edgesep: 10,
    ranksep: boxes.length > MOST_TO_COMPARE ? 110 : 48,
    ranker: "tight-tree",
  });
  const ids = new Map(boxes.map((box, index) => [box, `box${index}`]));
  const id = (box: Box): string => ids.get(box) ?? "";
  for (const box of boxes) graph.setNode(id(box), { width: box.width, height: box.height });
  const edges = lines.map((line, index) => {
    const reversed = (depths?.get(line.from) ?? 0) > (depths?.get(line.to) ?? 0);
    const edge = { v: id(reversed ? line.to : line.from), w: id(reversed ? line.from : line.to), name: String(index) };
    graph.setEdge(edge, { ...line.room, labelpos: "c" });
    return { line, edge, reversed };
  });
  layout(graph);
  const centre = (box: Box): Point => graph.node(id(box)) as Point;
  const corner = (box: Box): Point => ({ x: centre(box).x - box.width / 2, y: centre(box).y - box.height / 2 });
  const rankWidths = new Map<number, number>();
  for (const box of boxes) rankWidths.set(centre(box).x, Math.max(box.width, rankWidths.get(centre(box).x) ?? 0));
  const drawn = (edge: Edge): Point & { points: Point[] } => graph.edge(edge) as Point & { points: Point[] };
  for (const { line, edge } of edges) {
    if (line.room) rankWidths.set(drawn(edge).x, Math.max(line.room.width, rankWidths.get(drawn(edge).x) ?? 0));
  }
  const shift = (edge: Edge, { anchor }: Box): number => {
    const height = (each: Edge): number => drawn(each).points[1]?.y ?? 0;
    const twins = (graph.outEdges(edge.v, edge.w) ?? []).toSorted((a, b) => height(a) - height(b));
    const fromMiddle = twins.findIndex(({ name }) => name === edge.name) - (twins.length - 1) / 2;
    return fromMiddle * Math.min(SPREAD, (2 * anchor) / twins.length);
  };
  const across = ({ x, y }: Point): [Point, Point] => {
    const half = (rankWidths.get(x) ?? 0) / 2;
    return [
      { x: x - half, y },
      { x: x + half, y },
    ];
  };
  // Dagre's own ends cut across the neighbouring boxes, so only its crossings of whole ranks are kept.
  const route = ({ line, edge, reversed }: (typeof edges)[number]): [Line, Route] => {
    const [left, right] = reversed ? [line.to, line.from] : [line.from, line.to];
    const start = { x: corner(left).x + left.width, y: corner(left).y + left.anchor + shift(edge, left) };
    const end = { x: corner(right).x, y: corner(right).y + right.anchor + shift(edge, right) };
    const crossings = drawn(edge)
      .points.slice(1, -1)
      .filter(({ x }) => rankWidths.has(x));
    const [[, out], [into]] = [across({ ...start, x: centre(left).x }), across({ ...end, x: centre(right).x })];
    return [line, { points: [start, out, ...crossings.flatMap(across), into, end], label: line.room && drawn(edge) }];
  };
  return {
    ...(graph.graph() as Size),
    corners: new Map(boxes.map((box) => [box, corner(box)])),
    routes: new Map(edges.map(route)),
  };
}

function inRows<Box, Line>(groups: readonly Placement<Box, Line>[]): Placement<Box, Line> {
  const area = groups.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const limit = Math.max(
    SCREEN.width,
    Math.sqrt((area * SCREEN.width) / SCREEN.height),
    ...groups.map(({ width }) => width),
  );
  const corners = new Map<Box, Point>();
  const routes = new Map<Line, Route>();
  let [left, top, width, height] = [0, 0, 0, 0];
  for (const group of groups.toSorted((a, b) => b.height - a.height)) {
    if (left > 0 && left + group.width > limit) [left, top] = [0, height + GAP];
    const moved = ({ x, y }: Point): Point => ({ x: Math.round(x + left), y: Math.round(y + top) });
    for (const [box, corner] of group.corners) corners.set(box, moved(corner));
    for (const [line, { points, label }] of group.routes)
      routes.set(line, { points: points.map(moved), label: label && moved(label) });
    width = Math.max(width, left + group.width);
    height = Math.max(height, top + group.height);
    left += group.width + GAP;
  }
  return { width: Math.ceil(width), height: Math.ceil(height), corners, routes };
}
