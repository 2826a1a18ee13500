// Reading rows again changes nothing. This needs no reference, so the histories may be as wild as a source can be.
import fc from "fast-check";
import { sampled } from "../../support/depth";
import { TestVault } from "../../support/vault";
import { backload, EVERY_KIND, feed, loadAfterFailure, model, type Row } from "./every-kind";
import { batches, byKey, expectAgreement, OF_HUB, OF_PAIR, sample } from "./random";

const LOADS = 3;
const row: fc.Arbitrary<Row> = fc.record({
  day: fc.integer({ min: 1, max: 4 }),
  value: fc.constantFrom("A", "B", "C", null),
  op: fc.constantFrom("I", "I", "I", "D"),
  sequence: fc.nat(2),
  taken: fc.integer({ min: 5, max: 7 }),
  members: fc.subarray(["m", "n", "o"], { minLength: 1, maxLength: 2 }),
});

/** Every row of every table, by key. The views read nothing else. */
async function contents(vault: TestVault): Promise<(key: number) => string[]> {
  const queries = Object.keys(EVERY_KIND.satellites).map((name) => {
    return `SELECT h.ID, '${name}', s.DV_APPLIED_TIMESTAMP, s.DV_LOAD_TIMESTAMP FROM SAT_${name} ${name.endsWith("pair") ? OF_PAIR : OF_HUB}`;
  });
  const codes = Object.keys(EVERY_KIND.references).map(
    (name) => `SELECT ID::VARCHAR, '${name}', DV_APPLIED_TIMESTAMP, DV_LOAD_TIMESTAMP FROM REF_${name}`,
  );
  return byKey(vault, [...queries, ...codes].join(" UNION ALL "));
}

test.each(
  sampled<[string, object]>(
    [
      ["standard", {}],
      ["standard", { extract: "full", extractedAt: "taken" }],
      ["kappa", { orderBy: "seq" }],
      ["kappa", { extract: "full" }],
    ],
    { step: 3, first: 0 },
  ),
)("in %s mode with %j, no table changes when earlier deliveries are read again", async (mode, source) => {
  const histories = sample(batches(row, LOADS, 3));
  const deliveries = (...loads: number[]) => feed(histories.map((history) => loads.flatMap((load) => history[load]!)));
  await TestVault.use(model({ ...source, badRows: "quarantine" }, EVERY_KIND), { mode }, async (vault) => {
    await vault.load(deliveries(0));
    await loadAfterFailure(vault, deliveries(1));
    await backload(vault, deliveries(2));
    const before = await contents(vault);
    const filled = new Set(histories.flatMap((_, key) => before(key).map((line) => line.split(" ")[0])));
    expect(filled.size).toBe(11);

    for (const readAgain of [() => backload(vault, deliveries(0)), () => vault.load(deliveries(0, 1, 2))]) {
      await readAgain();
      const after = await contents(vault);
      expectAgreement(
        histories,
        (key) => after(key).filter((line) => !before(key).includes(line)),
        () => [],
      );
    }
  });
});
