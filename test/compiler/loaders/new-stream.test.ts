// A new satellite changes its source's view, so each of the source's streams starts again from the first row.
import { freshDeployer } from "../../support/deployer";

const deployer = freshDeployer();
const columns = { id: "varchar", value: "varchar", op: "varchar", at: "date" };

function model(more: object = {}): object {
  const sources = { changes: { deletedWhen: "op = 'D'" }, whole: { extract: "full" } };
  const eachSource = <T>(make: (source: string) => Record<string, T>): Record<string, T> =>
    Object.assign({}, ...Object.keys(sources).map(make));
  return {
    vault: { name: "shop", database: "SHOP", mode: "kappa" },
    sources: Object.fromEntries(
      Object.entries(sources).map(([name, rest]) => [name, { appliedAt: "at", columns, ...rest }]),
    ),
    hubs: { item: { keys: ["id"] }, partner: { keys: ["value"] } },
    links: {
      pair: {
        hubs: ["item", "partner"],
        sources: eachSource((source) => ({ [source]: { item: ["id"], partner: ["value"] } })),
      },
    },
    satellites: {
      value: { hub: "item", source: "changes", attributes: ["value"] },
      values: { kind: "multiActive", hub: "item", source: "changes", attributes: ["value"] },
      ...eachSource((source) => ({
        [`${source}_status`]: { kind: "status", hub: "item", source },
        [`${source}_pair`]: { kind: "effectivity", link: "pair", source, drivingKey: ["item"] },
        ...Object.fromEntries(Object.entries(more).map(([name, rest]) => [`${source}_${name}`, { ...rest, source }])),
      })),
    },
  };
}

test("corrections stay when everything is read again, also where no sighting was kept of what they corrected", async () => {
  const { sql } = deployer();
  const deliver = async (day: number, changes: string[], whole: string[]): Promise<void> => {
    for (const [table, rows] of Object.entries({ changes, whole })) {
      const values = rows.map((row) => `('${row.replaceAll(" ", "', '")}', '2026-01-0${day}')`);
      await sql(`INSERT INTO SHOP.LANDING.${table} VALUES ${values.join()}`);
    }
    await deployer().run();
  };
  const first = ["MOVES 111 I", "GOES 111 I"];
  await deployer().up(model());
  await deliver(1, [...first, "TIED 111 I", "TIED 111 D"], first);
  await deliver(2, first, first);
  await deliver(2, ["MOVES 222 I", "GOES 111 D"], ["MOVES 222 I"]);

  const tables = ["VALUE", "VALUES", "CHANGES_STATUS", "CHANGES_PAIR", "WHOLE_STATUS", "WHOLE_PAIR"];
  const contents = async (): Promise<unknown[]> => {
    const found = [];
    for (const table of tables)
      found.push(await sql(`SELECT * FROM SHOP.VAULT.SAT_${table} ORDER BY 1, 2, DV_LOAD_TIMESTAMP`));
    return found;
  };
  const before = await contents();
  expect(await sql("SELECT DV_STATUS FROM SHOP.VAULT.VC_SAT_WHOLE_STATUS ORDER BY 1")).toEqual([["D"], ["I"]]);

  await deployer().up(model({ op: { hub: "item", attributes: ["op"], kind: "nonHistorized" } }));
  for (const table of tables) await sql(`DELETE FROM SHOP.UTILITIES.TRK_SAT_${table}`);
  await deployer().run();
  expect(await sql("SELECT MAX(STAGED) FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE TARGET = 'SAT_VALUES'")).toEqual([["8"]]);
  expect(await contents()).toEqual(before);

  await deployer().up(model());
  await deployer().run();
  expect(await contents()).toEqual(before);
  expect(await sql("SELECT ERROR FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE STATUS = 'failed'")).toEqual([]);
});

test("a satellite that is dropped and added again knows nothing of what the old one read", async () => {
  const { sql } = deployer();
  const withSatellite = (satellite: object): object => ({
    vault: { name: "shop", database: "SHOP", mode: "kappa" },
    sources: { feed: { appliedAt: "at", deletedWhen: "op = 'D'", columns } },
    hubs: { item: { keys: ["id"] } },
    satellites: { item: { hub: "item", source: "feed", ...satellite } },
  });
  await deployer().up(withSatellite({ attributes: ["value"] }));
  await sql("INSERT INTO SHOP.LANDING.FEED VALUES ('A', 'x', 'I', '2026-01-01'), ('A', 'y', 'I', '2026-01-02')");
  await deployer().run();
  await sql("DROP TABLE SHOP.VAULT.SAT_ITEM");
  await deployer().up(withSatellite({ kind: "status" }));
  await deployer().run();
  expect(await sql("SELECT DAY(DV_APPLIED_TIMESTAMP), DV_STATUS FROM SHOP.VAULT.VH_SAT_ITEM")).toEqual([["1", "I"]]);
});
