import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A generated vault, and how many rows each of its tables must hold after `ROWS` has landed in each source. */
export interface Generated {
  readonly model: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  readonly expectedRows: Readonly<Record<string, number>>;
}

type Section = Record<string, unknown>;

/** Of a vault that is no tenant. A tenant's is `BENCH_<tenant>`. */
export const DATABASE = "BENCH_ONE";

const COLUMNS = { id: "varchar(20)", other_id: "varchar(20)", a: "varchar", b: "number", at: "timestamp_ntz" };

/** Two keys. One changes, and one comes again unchanged: two hub rows, two link rows and three versions. */
export const ROWS = `('1', '1', 'x', 1, '2026-01-01'), ('1', '1', 'y', 1, '2026-01-02'),
  ('2', '2', 'x', 1, '2026-01-01'), ('2', '2', 'x', 1, '2026-01-02')`;

/** Each subject is a source with a hub, its satellites, and a link to the first subject's hub. */
export function generate(subjects: number, satellitesPerHub: number): Generated {
  const [sources, hubs, links, satellites]: [Section, Section, Section, Section] = [{}, {}, {}, {}];
  const expectedRows: Record<string, number> = {};
  for (let index = 0; index < subjects; index++) {
    const name = `S${index}`;
    sources[name] = { appliedAt: "at", columns: COLUMNS };
    hubs[name] = { keys: ["id"], sources: { [name]: ["id"] } };
    links[name] = {
      hubs: { own: name, first: "S0" },
      sources: { [name]: { own: ["id"], first: ["other_id"] } },
      orphans: "fail",
    };
    Object.assign(expectedRows, { [`HUB_${name}`]: 2, [`LNK_${name}`]: 2 });
    for (let satellite = 0; satellite < satellitesPerHub; satellite++) {
      satellites[`${name}_${satellite}`] = { hub: name, source: name, attributes: ["a", "b"] };
      expectedRows[`SAT_${name}_${satellite}`] = 3;
    }
  }
  const vault = { name: "bench", database: "BENCH_${TENANT:-ONE}" };
  return { model: { vault, sources, hubs, links, satellites }, expectedRows };
}

export const withLoaders = (loaders: number): Generated => generate(Math.ceil(loaders / 10), 8);

/** Runs `work` in a scratch folder that holds the model as `vault.yaml`. */
export function inFolder<T>({ model }: Generated, work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "dv-bench-"));
  try {
    writeFileSync(join(folder, "vault.yaml"), JSON.stringify(model, null, 1));
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
