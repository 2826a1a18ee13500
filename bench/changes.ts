// A connector updates, adds and deletes 1,000 rows of a large table. Each loader should stage about as many.
import { deepStrictEqual } from "node:assert";
import { table } from "./figures";
import { withVault } from "./local-vault";

const FULL_SIZE = 5_000_000;
const [UPDATES, INSERTS, DELETES] = [800, 100, 100];
const TABLE = "RAW.CRM.CUSTOMERS";

const MODEL = {
  sources: {
    crm: {
      table: TABLE,
      capture: "changes",
      appliedAt: "at",
      columns: { id: "number", tier: "number", at: "timestamp_ntz" },
    },
  },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } } },
  satellites: {
    profile: { hub: "customer", source: "crm", attributes: ["tier"] },
    alive: { kind: "status", hub: "customer", source: "crm" },
  },
};

export function benchChanges(size = FULL_SIZE): Promise<string> {
  if (size < UPDATES + DELETES) throw new Error(`The table needs at least ${UPDATES + DELETES} rows.`);
  return withVault(MODEL, { mode: "kappa" }, async ({ connection, run }) => {
    const add = (count: number, first: number, day: string): string =>
      `INSERT INTO ${TABLE} SELECT ${first} + SEQ4(), 0, '${day}' FROM TABLE(GENERATOR(ROWCOUNT => ${count}))`;
    const rows: (string | number)[][] = [];
    const load = async (name: string, statements: readonly string[], stored: readonly number[]): Promise<void> => {
      for (const statement of statements) await connection.execute(statement);
      const started = performance.now();
      const { tasks } = await run();
      const seconds = (performance.now() - started) / 1000;
      const loaders = ["HUB_CUSTOMER", "SAT_PROFILE", "SAT_ALIVE"].map((each) =>
        tasks.find((task) => task.table === each),
      );
      deepStrictEqual(
        loaders.map((task) => task?.inserted),
        stored,
      );
      rows.push([name, ...loaders.map((task) => task?.staged ?? NaN), `${seconds.toFixed(1)} s`]);
    };

    await load("The whole table", [add(size, 0, "2026-01-01")], [size, size, size]);
    // The changes are spread over the whole table.
    const step = Math.floor(size / (UPDATES + DELETES));
    const among = (from: number, to: number): string =>
      `MOD(id, ${step}) = 0 AND id >= ${from * step} AND id < ${to * step}`;
    await load(
      `${UPDATES} updates, ${INSERTS} inserts and ${DELETES} deletes`,
      [
        `UPDATE ${TABLE} SET tier = 1, at = '2026-01-02' WHERE ${among(0, UPDATES)}`,
        `DELETE FROM ${TABLE} WHERE ${among(UPDATES, UPDATES + DELETES)}`,
        add(INSERTS, size, "2026-01-02"),
      ],
      [INSERTS, UPDATES + INSERTS, INSERTS + DELETES],
    );
    return table(["Run", "Staged for the hub", "For its attributes", "For its status", "Time"], rows);
  });
}
