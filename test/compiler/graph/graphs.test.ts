// The limits are those of https://docs.snowflake.com/en/sql-reference/sql/create-task
import fc from "fast-check";
import { planGraphs } from "../../../compiler/graph/graphs";
import { loadSteps } from "../../../compiler/graph/order";
import { withRelays } from "../../../compiler/graph/relays";
import { stagingView } from "../../../compiler/names";
import { streamOf } from "../../../compiler/streams";
import type { GraphPlan, LoadWork, StreamPlan } from "../../../compiler/plan";
import { vaultOf } from "../../support/models";
import { ancestors } from "../../support/reachability";

const bodies = {
  config: "{}",
  root: () => "",
  subRoot: () => "",
  finalizer: () => "",
  copy: () => "",
  loader: () => "",
};
const range = (length: number) => Array.from({ length }, (_, index) => index);

function plan(hubs: number, satellitesEach: number, vault = {}, source = {}, more = {}) {
  const satellites = range(hubs * satellitesEach).map((n) => [
    `s${n}`,
    { hub: `h${n % hubs}`, source: "raw", attributes: ["x"] },
  ]);
  const links = range(hubs - 1).map((n) => [
    `l${n}`,
    { hubs: { a: "h0", b: `h${n + 1}` }, sources: { raw: { a: ["k"], b: ["k"] } } },
  ]);
  const resolved = vaultOf({
    vault: { name: "v", database: "D", ...vault },
    sources: { raw: { appliedAt: "at", columns: { k: "varchar", x: "varchar", at: "date" }, ...source } },
    hubs: Object.fromEntries(range(hubs).map((n) => [`h${n}`, { keys: ["k"] }])),
    links: Object.fromEntries(links),
    satellites: Object.fromEntries(satellites),
    ...more,
  });
  const steps = loadSteps(resolved);
  const streams = steps.flatMap(({ source, target }): StreamPlan[] => {
    if (!source?.streamed) return [];
    const on = { kind: "view", name: stagingView(resolved.settings, source) } as const;
    return [{ ...streamOf(resolved.settings, { source, target } as LoadWork)!, owner: target, on, source }];
  });
  return { steps, streams, graphs: planGraphs(resolved, steps, streams, bodies) };
}

const edgesOf = (graphs: readonly GraphPlan[]) =>
  new Map(
    graphs.flatMap(({ tasks }) => tasks.map(({ name, after, awaits = [] }) => [name.name, [...after, ...awaits]])),
  );

function expectWithinLimits(edges: ReadonlyMap<string, readonly string[]>): void {
  const children = new Map<string, number>();
  for (const before of [...edges.values()].flat()) children.set(before, (children.get(before) ?? 0) + 1);
  expect(Math.max(...[...edges.values()].map(({ length }) => length), ...children.values())).toBeLessThanOrEqual(100);
}

function expectSameOrder(
  actual: ReadonlyMap<string, readonly string[]>,
  wanted: ReadonlyMap<string, readonly string[]>,
): void {
  const kept = [...ancestors(actual)].filter(([task]) => wanted.has(task));
  expect(new Map(kept.map(([task, above]) => [task, above.filter((before) => wanted.has(before))]))).toEqual(
    ancestors(wanted),
  );
}

test("relays bring any graph within 100 predecessors and children, and keep exactly its order", () => {
  const layers = fc.array(
    fc.record({ size: fc.constantFrom(1, 2, 100, 101, 130), step: fc.integer({ min: 1, max: 3 }) }),
    { minLength: 2, maxLength: 3 },
  );
  fc.assert(
    fc.property(layers, (layers) => {
      const edges = new Map<string, string[]>();
      layers.forEach(({ size, step }, layer) => {
        const above = range(layers[layer - 1]?.size ?? 0);
        for (const n of range(size))
          edges.set(
            `${layer}.${n}`,
            above.filter((m) => (m + n) % step === 0).map((m) => `${layer - 1}.${m}`),
          );
      });
      const relayed = withRelays(edges);
      expectWithinLimits(relayed);
      expectSameOrder(relayed, edges);
    }),
    { seed: 8, numRuns: 12 },
  );
});

test("a hub with 100 satellites needs no relay", () => {
  expect(plan(1, 100).graphs[0]!.tasks.filter(({ role }) => role === "relay")).toEqual([]);
});

test.each([
  [1, 250, 1],
  [1, 1200, 3],
  [300, 8, 5],
])("%i hubs with %i satellites each keep their order within the limits", (hubs, satellites, leastGraphs) => {
  const names = range(hubs * satellites)
    .filter((n) => n % hubs === 0)
    .map((n) => `s${n}`);
  const pits = { p: { hub: "h0", satellites: names, snapshots: { from: "2026-01-01", every: ["day"] } } };
  const { steps, graphs } = plan(hubs, satellites, {}, {}, { pits });
  expect(graphs.length).toBeGreaterThanOrEqual(leastGraphs);
  const earlier = new Set<string>();
  for (const { root, tasks } of graphs) {
    expect(tasks.length).toBeLessThanOrEqual(1000);
    expectWithinLimits(new Map(tasks.map(({ name, after }) => [name.name, after])));
    expect(tasks.filter(({ after, finalize }) => after.length === 0 && !finalize).map(({ name }) => name.name)).toEqual(
      [root],
    );
    const own = new Set<string>();
    for (const { name, after, awaits = [] } of tasks) {
      expect([...after.filter((task) => !own.has(task)), ...awaits.filter((task) => !earlier.has(task))]).toEqual([]);
      own.add(name.name);
    }
    own.forEach((task) => earlier.add(task));
  }
  expect(graphs[0]!.tasks.flatMap(({ starts = [] }) => starts)).toEqual(graphs.slice(1).map(({ root }) => root));
  expectSameOrder(edgesOf(graphs), new Map(steps.map(({ task, after }) => [task, after])));
});

test("the root's condition names each of 900 streams, and only the root has one", () => {
  const { graphs, streams } = plan(1, 900, { mode: "kappa" });
  const conditions = graphs.flatMap(({ tasks }) => tasks.flatMap(({ when }) => when ?? []));
  expect(conditions).toEqual([graphs[0]!.tasks[0]!.when]);
  expect(conditions[0]!.match(/STR_\w+/g)).toEqual(streams.map(({ name }) => name.name));
  expect(conditions[0]!.length).toBeLessThan(1_000_000);
});

test("a Kappa vault that scans a source runs on its schedule alone", () => {
  const [root] = plan(1, 1, { mode: "kappa", schedule: "15 minutes" }, { capture: "scan" }).graphs[0]!.tasks;
  expect(root).toMatchObject({ when: undefined, schedule: { minutes: 15 }, suspendAfterFailures: 10 });
});

test("each graph has one finalizer", () => {
  const { graphs } = plan(1, 1200);
  const finalized = graphs.map(({ tasks }) => tasks.flatMap(({ finalize }) => finalize ?? []));
  expect(finalized).toEqual(graphs.map(({ root }) => [root]));
});
