import fc from "fast-check";
import { loadSteps } from "../../../compiler/graph/order";
import { checkModel } from "../../../compiler/model";
import { vaultOf } from "../../support/models";
import { ancestors } from "../../support/reachability";

const SOURCES = ["A", "B", "C"];
const HUBS = ["H0", "H1", "H2", "H3"];

const source = fc.constantFrom(...SOURCES);
const sources = fc.shuffledSubarray(SOURCES);
const load = fc.integer({ min: 0, max: 7 }).map((value) => value > 0);
const infer = fc.boolean();

/** A model in outline. A number picks one of the tables declared before, so that there is no cycle. */
const outlines = fc.record({
  hubs: fc.array(fc.record({ sources, load }), { minLength: HUBS.length, maxLength: HUBS.length }),
  links: fc.array(
    fc.record({ hubs: fc.array(fc.constantFrom(...HUBS), { minLength: 2, maxLength: 3 }), sources, infer, load }),
    { maxLength: 3 },
  ),
  satellites: fc.array(
    fc.record({ parent: fc.nat(), source, infer, load, after: fc.array(fc.nat(), { maxLength: 1 }) }),
    { maxLength: 5 },
  ),
  rules: fc.array(fc.record({ reads: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), any: fc.boolean() }), {
    maxLength: 2,
  }),
});

type Outline = typeof outlines extends fc.Arbitrary<infer Value> ? Value : never;

interface Table {
  readonly name: string;
  readonly load: boolean;
  /** Task name suffixes in chain order, each with the tables that only that loader waits for. */
  readonly loaders: Map<string, string[]>;
  readonly waitsFor: string[];
  readonly chained?: boolean;
}

/** Writes the model, and beside it the order as the rules state it: every loader after all loaders of what it needs. */
function build(outline: Outline): { model: unknown; order: Map<string, string[]> } {
  const model = {
    vault: { name: "v", database: "D" },
    sources: Object.fromEntries<unknown>(SOURCES.map((name) => [name, { columns: { k: "varchar", x: "varchar" } }])),
    hubs: {} as Record<string, unknown>,
    links: {} as Record<string, unknown>,
    satellites: {} as Record<string, unknown>,
    pits: {} as Record<string, unknown>,
  };
  const tables: Table[] = [];
  const named = (name: string) => tables.find((table) => table.name === name)!;
  const pick = (number: number) => tables[number % tables.length]!.name;
  const declared = (names: readonly string[]) => new Map(names.map((name) => [name, [] as string[]]));
  const inferring = new Set<string>();
  const feed = (name: string, from: string): void => {
    named(name).loaders.set(from, []);
    if (inferring.has(name)) named(name).waitsFor.forEach((hub) => feed(hub, from));
  };

  outline.hubs.forEach(({ sources, load }, index) => {
    model.hubs[`H${index}`] = { keys: ["k"], load, sources: Object.fromEntries(sources.map((name) => [name, ["k"]])) };
    tables.push({ name: `HUB_H${index}`, load, loaders: declared(sources), waitsFor: [] });
  });
  const mappings = outline.links.map(({ hubs }) =>
    Object.fromEntries(hubs.map((_, role) => [`r${role}`, [role ? "x" : "k"]])),
  );
  outline.links.forEach(({ hubs, sources, infer, load }, index) => {
    const name = `LNK_L${index}`;
    model.links[`L${index}`] = {
      hubs: Object.fromEntries(hubs.map((hub, role) => [`r${role}`, hub])),
      sources: Object.fromEntries(sources.map((name) => [name, mappings[index]])),
      orphans: infer ? "infer" : "pass",
      load,
    };
    tables.push({ name, load, loaders: new Map(), waitsFor: hubs.map((hub) => `HUB_${hub}`) });
    if (infer && load) inferring.add(name);
    sources.forEach((from) => feed(name, from));
  });
  const parents = tables.map(({ name }) => name);
  outline.satellites.forEach(({ parent: number, source, infer, load, after }, index) => {
    const parent = parents[number % parents.length]!;
    const own = parent.startsWith("HUB")
      ? { hub: parent.slice(4) }
      : { link: parent.slice(4), keys: mappings[Number(parent.slice(5))] };
    const awaited = after.map(pick);
    model.satellites[`S${index}`] = {
      ...own,
      source,
      attributes: ["x"],
      orphans: infer ? "infer" : "fail",
      load,
      after: awaited,
    };
    tables.push({ name: `SAT_S${index}`, load, loaders: declared([source]), waitsFor: [parent, ...awaited] });
    if (infer && load) feed(parent, source);
  });
  outline.rules.forEach(({ reads, any }, index) => {
    const read = [...new Set(reads.map(pick))];
    const from = read.map((name) => (name.startsWith("SAT") ? `vc_${name}` : name)).join(", ");
    const query = `SELECT 'FROM HUB_H3' AS k, 1 AS x /* JOIN HUB_H2 */ FROM ${from}`;
    model.sources[`R${index}`] = { query, waitFor: any ? "any" : "all", columns: { k: "varchar", x: "number" } };
    model.satellites[`R${index}`] = { kind: "nonHistorized", hub: "H0", source: `R${index}`, attributes: ["x"] };
    const loaders = new Map(any ? read.map((name) => [`AFTER_${name}`, [name]]) : [[`R${index}`, read]]);
    tables.push({ name: `SAT_R${index}`, load: true, loaders, waitsFor: ["HUB_H0"], chained: any });
  });
  const described = tables
    .filter(({ name, waitsFor }) => name.startsWith("SAT_S") && waitsFor[0] === "HUB_H1")
    .map(({ name }) => name);
  if (described.length > 0) {
    model.pits.P = {
      hub: "H1",
      satellites: described.map((name) => name.slice(4)),
      snapshots: { from: "2026-01-01", every: ["day"] },
    };
    tables.push({ name: "PIT_P", load: true, loaders: declared([""]), waitsFor: ["HUB_H1", ...described] });
  }

  const tasksOf = ({ name, load, loaders, chained }: Table) =>
    load
      ? [...loaders.keys()].map((suffix) => `TASK_LOAD_${name}${chained || loaders.size > 1 ? `__${suffix}` : ""}`)
      : [];
  const order = new Map<string, string[]>();
  for (const table of tables) {
    tasksOf(table).forEach((task, place, chain) => {
      const needed = [...table.waitsFor, ...[...table.loaders.values()][place]!];
      order.set(task, [...chain.slice(0, place), ...needed.map(named).flatMap(tasksOf)]);
    });
  }
  return { model, order };
}

test("random models load in exactly the stated order, and nothing else waits", () => {
  fc.assert(
    fc.property(outlines, (outline) => {
      const { model, order } = build(outline);
      const steps = loadSteps(vaultOf(model));
      expect(ancestors(new Map(steps.map(({ task, after }) => [task, after])))).toEqual(ancestors(order));
      steps.forEach(({ after }, index) =>
        expect(steps.slice(0, index).map(({ task }) => task)).toEqual(expect.arrayContaining([...after])),
      );
    }),
    { seed: 4, numRuns: 300 },
  );
});

const base = {
  vault: { name: "v", database: "D" },
  sources: {
    raw: { columns: { k: "varchar", x: "varchar" } },
    rule: { query: "SELECT k, x FROM HUB_H, VH_SAT_RAW", columns: { k: "varchar", x: "varchar" } },
  },
  hubs: { h: { keys: ["k"] } },
  satellites: {
    raw: { hub: "h", source: "raw", attributes: ["x"] },
    rule: { hub: "h", source: "rule", attributes: ["x"] },
  },
};

test("a read-only vault has tasks only for what is derived from it", () => {
  const steps = loadSteps(vaultOf({ ...base, vault: { ...base.vault, readOnly: true } }));
  expect(steps.map(({ task, after }) => [task, after])).toEqual([["TASK_LOAD_SAT_RULE", []]]);
});

test("each task of a waitFor: any chain knows its place", () => {
  const sources = { ...base.sources, rule: { ...base.sources.rule, waitFor: "any" } };
  const satellites = { ...base.satellites, rule: { ...base.satellites.rule, kind: "nonHistorized" } };
  const chain = loadSteps(vaultOf({ ...base, sources, satellites })).filter(({ place }) => place);
  expect(chain.map(({ task, place }) => [task, place])).toEqual([
    ["TASK_LOAD_SAT_RULE__AFTER_HUB_H", 1],
    ["TASK_LOAD_SAT_RULE__AFTER_SAT_RAW", 2],
  ]);
});

test("a cycle is refused with its path", () => {
  const { vault, problems } = checkModel({ ...base, hubs: { h: { keys: ["k"], after: ["SAT_RAW"] } } });
  expect(vault).toBeUndefined();
  expect(problems).toMatchObject([{ rule: "cycle", path: "hubs.h.after" }]);
  expect(problems[0]!.message).toContain("HUB_H -> SAT_RAW -> HUB_H");
});

test("a chain of 5,000 tables overflows no stack", () => {
  const hubs = Array.from({ length: 5000 }, (_, index) => [
    `h${index}`,
    { keys: ["k"], sources: { raw: ["k"] }, after: index ? [`h${index - 1}`] : [] },
  ]);
  const steps = loadSteps(
    vaultOf({ vault: base.vault, sources: { raw: base.sources.raw }, hubs: Object.fromEntries(hubs) }),
  );
  expect(steps.at(-1)).toMatchObject({ task: "TASK_LOAD_HUB_H4999", after: ["TASK_LOAD_HUB_H4998"] });
});
