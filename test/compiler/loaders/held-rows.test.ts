// Rows that wait, in the quarantine or behind a new stream, keep their place among the deliveries.
import { stagedFromQuarantine } from "../../../compiler/replay";
import { freshDeployer, planOf } from "../../support/deployer";

const deployer = freshDeployer();
const columns = { id: "varchar", phone: "varchar", op: "varchar", at: "date" };
const on = (more: object): object => ({ hub: "person", source: "feed", ...more });
const PHONES = on({ kind: "multiActive", attributes: ["phone"] });

function model(feed: object, satellites: object, vault: object = {}): object {
  return {
    vault: { name: "shop", database: "SHOP", mode: "kappa", ...vault },
    sources: { feed: { appliedAt: "at", columns, ...feed }, people: { appliedAt: "at", columns } },
    hubs: { person: { keys: ["id"], sources: { people: ["id"] } } },
    satellites,
  };
}

const land = (table: string, ...rows: string[]): Promise<unknown> =>
  deployer().sql(`INSERT INTO SHOP.LANDING.${table} VALUES ${rows.map((row) => `('${row.replaceAll(" ", "', '")}')`)}`);
const current = async (table: string, value: string): Promise<string> => {
  const joined = `SHOP.VAULT.VC_SAT_${table} JOIN SHOP.VAULT.HUB_PERSON USING (DV_HASHKEY_HUB_PERSON)`;
  return (await deployer().sql(`SELECT ID || ' ' || ${value} FROM ${joined} ORDER BY 1`)).join(", ");
};

test("a replayed row does not undo the delete that overtook it, and sets that merge in the quarantine are told", async () => {
  const held = model(
    { deletedWhen: "op = 'D'" },
    { alive: on({ kind: "status" }), phones: PHONES },
    { orphans: "quarantine" },
  );
  await deployer().up(held);
  await land("FEED", "A 111 I 2026-01-02", "B 111 I 2026-01-02");
  await deployer().run();
  await land("PEOPLE", "A - I 2026-01-01");
  await land("FEED", "A 111 D 2026-01-02", "B 222 I 2026-01-02");
  await deployer().run();
  await land("PEOPLE", "B - I 2026-01-01");
  await deployer().run();

  const { vault } = planOf(held);
  const rows = stagedFromQuarantine(vault, vault.sources[0]!, "TARGET = 'SAT_ALIVE'");
  await deployer().runOver(rows, { source: "FEED", tables: '["SAT_ALIVE","SAT_PHONES"]' });
  expect(await current("ALIVE", "DV_STATUS")).toBe("A D, B I");
  expect(
    await deployer().sql("SELECT LEFT(WARNINGS, 20) FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE WARNINGS <> ''"),
  ).toEqual([["MERGED_SET: 1 set(s)"]]);
});

test("a row with a mistyped year does not delete its key from a full extract", async () => {
  await deployer().up(
    model({ extract: "full", maxFuture: "1 day", badRows: "quarantine" }, { alive: on({ kind: "status" }) }),
  );
  await land("FEED", "A - I 2026-01-01", "B - I 2026-01-01", "C - I 2026-01-01");
  await deployer().run();
  await land("FEED", "A - I 2026-01-02", "B - I 2926-01-02");
  await deployer().run();
  expect(await current("ALIVE", "DV_STATUS")).toBe("A I, B I, C D");
});

test("a correction that lands between a deployment and its first run replaces its set and its extract", async () => {
  const satellites = { alive: on({ kind: "status" }), phones: PHONES };
  await deployer().up(model({ extract: "full" }, satellites));
  await land("FEED", "A 111 I 2026-01-02", "A 333 I 2026-01-02", "B 111 I 2026-01-02");
  await deployer().run();
  await deployer().up(
    model({ extract: "full" }, { ...satellites, op: on({ kind: "nonHistorized", attributes: ["op"] }) }),
  );
  await land("FEED", "A 222 I 2026-01-02", "A 333 I 2026-01-02");
  await deployer().run();
  expect(await current("PHONES", "PHONE")).toBe("A 222, A 333, B 111");
  expect(await current("ALIVE", "DV_STATUS")).toBe("A I, B D");
});
