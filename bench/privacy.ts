// One load into a satellite, with and without personal columns, and once somebody has been erased.
import { TimedVault, median, numbers, type BenchOptions } from "../operations/verify/benchmarks/timed-vault";

const DAYS = 8;

function model(isPersonal: boolean): object {
  const text = isPersonal ? { type: "varchar", personal: "customer" } : "varchar";
  return {
    sources: {
      crm: {
        appliedAt: "at",
        columns: { id: "varchar", name: text, email: text, score: "number", at: "timestamp_ntz" },
      },
    },
    hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } } },
    satellites: { customer: { hub: "customer", source: "crm", attributes: ["name", "email", "score"] } },
  };
}

/** Each day one key in fifty changes. */
const land = (keys: number, day: number): string => `
  INSERT OVERWRITE INTO LANDING.CRM
  SELECT 'C-' || n, 'Customer ' || n, n || '@example.org', IFF(MOD(n, 50) = 0, ${day}, 0), '2026-01-0${day}'::TIMESTAMP_NTZ
  FROM ${numbers(keys)}`;

const ERASE = `
  INSERT INTO UTILITIES.DV_ERASURES (HUB, HASH_KEY, TICKET)
  SELECT 'HUB_CUSTOMER', dv_hashkey_hub_customer, 'bench' FROM HUB_CUSTOMER WHERE ENDSWITH(id, '999')`;

/** The three vaults take turns, so that a busy machine slows them alike. */
export function benchPrivacy(options: BenchOptions): Promise<void> {
  const { keys, report } = options;
  const using = <T>(isPersonal: boolean, work: (timed: TimedVault) => Promise<T>): Promise<T> =>
    TimedVault.use(options, model(isPersonal), work);
  return using(false, (plain) =>
    using(true, (masked) =>
      using(true, async (erased) => {
        const vaults = [plain, masked, erased].map((timed) => ({ timed, times: [] as number[] }));
        for (let day = 1; day <= DAYS; day++) {
          for (const { timed, times } of vaults) {
            await timed.run(land(keys, day));
            const started = performance.now();
            await timed.load();
            // The first load fills the vault, and the second carries out the erasure.
            if (day > 2) times.push((performance.now() - started) / 1000);
          }
          if (day === 1) await erased.run(ERASE);
        }
        const [baselineSeconds = NaN, withMasks = NaN, withErasures = NaN] = vaults.map(({ times }) => median(times));
        const shared = { baseline: "no personal column", baselineSeconds };
        report({
          ...shared,
          work: `A run over ${keys} keys with two personal columns`,
          seconds: withMasks,
          target: 1.1,
        });
        report({ ...shared, work: "The same with one key in a thousand erased", seconds: withErasures });
      }),
    ),
  );
}
