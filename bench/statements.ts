// Counts what each kind of loader sends. On Snowflake every statement costs time, however little it reads.
import { inMemory } from "../operations/scenarios/in-memory";
import { TimedVault } from "../operations/verify/benchmarks/timed-vault";
import { EVERY_KIND, INSERTED_PER_HUNDRED, extract } from "../operations/verify/benchmarks/growth";

const KEYS = 100;

type Counts = Map<string, { statements: number; scans: number }>;

export async function benchStatements(): Promise<void> {
  const { changed, idle } = await countLoads("standard");
  const kappa = await countLoads("kappa");
  console.log(
    "Loader: statements and scans of its own table for a load with changes; statements when idle; in Kappa mode",
  );
  for (const table of Object.keys(INSERTED_PER_HUNDRED)) {
    const [load, ...idles] = [changed, idle, kappa.idle].map((counts) => counts.get(`TASK_LOAD_${table}`));
    console.log(
      `${table}: ${load?.statements} and ${load?.scans}; ${idles.map((counts) => counts?.statements).join("; ")}`,
    );
  }
}

async function countLoads(mode: string): Promise<Record<"changed" | "idle", Counts>> {
  const openAccount = await inMemory();
  let counts: Counts = new Map();
  openAccount.account.observe({
    beforeStatement: ({ sql, session }) => {
      const task = session.task?.name;
      if (task === undefined || /^\s*(EXECUTE IMMEDIATE|--)/.test(sql)) return;
      const reads = sql.match(
        new RegExp(`(FROM|JOIN|MERGE INTO) "BENCH"."VAULT"."${task.replace("TASK_LOAD_", "")}(_DAILY)?"`, "g"),
      );
      const { statements = 0, scans = 0 } = counts.get(task) ?? {};
      counts.set(task, { statements: statements + 1, scans: scans + (reads?.length ?? 0) });
    },
  });
  const model = { ...EVERY_KIND, vault: { name: "bench", database: "BENCH", mode } };
  return TimedVault.use({ openAccount: async () => openAccount }, model, async (timed) => {
    const count = async (...landing: string[]): Promise<Counts> => {
      await timed.run(...landing);
      counts = new Map();
      await timed.load();
      return counts;
    };
    const [empty, wake] = [
      "TRUNCATE TABLE LANDING.CRM",
      "INSERT INTO UTILITIES.DV_WAKE_CALLS SELECT 'bench', SYSDATE()",
    ];
    await count(extract(KEYS, 1));
    return { changed: await count(empty, extract(KEYS, 2)), idle: await count(mode === "kappa" ? wake : empty) };
  });
}
