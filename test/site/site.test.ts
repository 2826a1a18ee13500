// What the files of the site say. How they look and behave is in browser.test.ts.
import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { parse } from "yaml";
import { compile } from "../../compiler/compile";
import { assess } from "../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../compiler/deployment/live";
import { buildSite } from "../../site";
import { readActivity, stateOf } from "../../site/activity";
import { html } from "../../site/html";
import { type Folder, scratchFolders } from "../support/dv";
import { merged, vaultOf } from "../support/models";
import { TestVault } from "../support/vault";
import { SHOP } from "./shop";

const SMALL = {
  vault: SHOP.vault,
  sources: { crm: { columns: { no: "varchar", tier: "varchar" } } },
  hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } } },
  satellites: { profile: { hub: "customer", source: "crm", attributes: ["tier"] } },
};

const folder = scratchFolders();
const withModel = (model: object): Folder => folder({ "vault.yaml": JSON.stringify(model) });
const siteOf = (model: unknown): Map<string, string> =>
  buildSite(assess(compile(vaultOf(model)), NOTHING_DEPLOYED), undefined);
const words = (markup = ""): string =>
  markup
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ")
    .trim();
const listedUnder = (heading: string, page = ""): string =>
  words(new RegExp(`<dt>${heading}</dt>([^]*?)</dd>`).exec(page)?.[1]);
const shop = siteOf(SHOP);
const EXAMPLE = parse(readFileSync(join(__dirname, "../../stacks/example/vault.yaml"), "utf8"));
const spokes = siteOf({
  ...EXAMPLE,
  vault: SHOP.vault,
  dimensions: {
    member: {
      hub: "rider",
      type: 2,
      attributes: { rider_profile: { tariff: "plan_code" } },
      lookups: { price: { reference: "plan", by: ["tariff"], attributes: { fee: "monthly_fee" } } },
      status: "rider_status",
    },
    station: { hub: "station", table: "PLACES", targetLag: "1 hour" },
    date: { from: "2026-01-01", to: "2026-12-31" },
  },
  facts: {
    rides: {
      satellite: "trip_fare",
      measures: { paid: "fare" },
      dimensions: { rider: "member", station: "station" },
    },
  },
});

test.each(Object.entries({ shop, spokes }))(
  "in %s, every link and search result leads to a place that is there",
  (_, files) => {
    const pages = [...files].filter(([file]) => file.endsWith(".html"));
    const links = pages.flatMap(([file, markup]) =>
      [...markup.matchAll(/ (?:href|src)="([^"]*)"/g)].map(([, address]) =>
        address!.startsWith("#") ? file + address : posix.join(posix.dirname(file), address!),
      ),
    );
    const entries: { address: string; columns: string[][] }[] = JSON.parse(
      /= (.*);/.exec(files.get("search-index.js")!)![1]!,
    );
    const found = entries.flatMap(({ address, columns }) => [
      address,
      ...columns.map(([, anchor]) => address + anchor),
    ]);
    const isThere = (link: string): boolean => {
      const [file, anchor] = link.split("#");
      const mark = anchor?.startsWith("show=") ? `data-key="${anchor.slice(5)}"` : anchor ? ` id="${anchor}"` : "";
      return files.get(file!)?.includes(mark) ?? false;
    };
    expect(links.length).toBeGreaterThan(200);
    expect([...links, ...found].filter((link) => !link.endsWith("data:,") && !isThere(link))).toEqual([]);
  },
);

test("a source's page tells what it feeds directly from what it feeds through a rule", () => {
  const page = shop.get("sources/crm.html");
  expect(listedUnder("Feeds directly", page)).toBe("HUB_CUSTOMER HUB_../UP LNK_KNOWS SAT_PROFILE SAT_REFERRAL");
  expect(listedUnder("Feeds through those", page)).toBe("TOTALS REF_TIER_SIZE DIM_CUSTOMER FCT_REFERRALS");
});

test("a source that only filters a rule's rows feeds what the rule feeds", () => {
  const query = "SELECT 'all' AS tier, 1 AS n FROM VC_SAT_PROFILE WHERE tier = 'gold'";
  const site = siteOf(
    merged(SMALL, {
      sources: { gold: { query, columns: { tier: "varchar", n: "number" } } },
      references: { gold: { source: "gold", keys: ["tier"], attributes: ["n"] } },
    }),
  );
  expect(listedUnder("Feeds through those", site.get("sources/crm.html"))).toBe("GOLD REF_GOLD");
});

test("the pages of marts say all that the model does", () => {
  const said = (table: string, ...headings: string[]): string[] =>
    headings.map((heading) => listedUnder(heading, spokes.get(`tables/${table}.html`)));
  expect(said("dim_member", "Hub", "Type", "Attributes", "Lookups", "Status", "Built as", "Joined by")).toEqual([
    "HUB_RIDER",
    "2: a row for each change",
    "PLAN_CODE as TARIFF from SAT_RIDER_PROFILE",
    "MONTHLY_FEE as FEE from REF_PLAN by TARIFF",
    "SAT_RIDER_STATUS",
    "a view",
    "FCT_RIDES",
  ]);
  expect(said("places", "Built as", "Target lag")).toEqual(["a dynamic table", "1 hour"]);
  expect(said("dim_date", "Days", "Joined by")).toEqual(["from 2026-01-01 to 2026-12-31", "FCT_RIDES"]);
  expect(said("fct_rides", "Satellite", "Measures", "Dated by", "Dimensions")).toEqual([
    "SAT_TRIP_FARE",
    "FARE as PAID",
    "the applied time",
    "RIDER_KEY to DIM_MEMBER STATION_KEY to PLACES through LNK_DOCKING SAT_DOCKING_PERIOD DATE_KEY to DIM_DATE",
  ]);
});

test("the libraries come with their licences", () => {
  expect(shop.get("site-libraries.js")).toMatch(/d3-zoom [\d.]+\s+Copyright[^]*minisearch [\d.]+\s+Copyright/);
});

describe("what is said of a task", () => {
  test("offline, the built command says nothing of runs", async () => {
    const site = withModel(SMALL);
    expect(await site.spawn(["docs", "--offline"])).toMatchObject({ status: 0, stderr: "" });
    const read = (file: string): string => readFileSync(site.path(`vault-docs/${file}`), "utf8");
    expect(read("tasks.html")).toContain("The account was not read");
    for (const file of ["tasks.html", "tables/sat_profile.html"]) {
      const [aboveTheSql] = read(file).split('id="sql"');
      expect(words(aboveTheSql)).toContain("Task Table Runs after TASK_");
      expect(words(aboveTheSql)).not.toMatch(/never ran|no run|skipped|deployed|last run/i);
    }
  });

  test("with no account, every task is not deployed", async () => {
    const site = withModel(SMALL);
    await site.json("docs");
    expect(words(readFileSync(site.path("vault-docs/tasks.html"), "utf8"))).toContain("4 not deployed");
  });

  test("after a run, the pages have its rows and errors, and the very SQL that is deployed", async () => {
    const site = await withModel(SMALL).deploy();
    await site.json("sql", "INSERT INTO LANDING.CRM VALUES ('C1', 'gold'), (NULL, 'gold')");
    await site.dv("run");
    const later = { satellites: { later: { hub: "customer", source: "crm", attributes: ["tier"] } } };
    site.write("vault.yaml", JSON.stringify(merged(SMALL, later)));
    await site.json("docs");
    const page = readFileSync(site.path("vault-docs/sources/crm.html"), "utf8");
    const row = (table: string): string => words(new RegExp(`id="task_load_${table}">([^]*?)</tr>`).exec(page)?.[1]);
    expect(row("hub_customer")).toMatch(/succeeded \d\d:\d\d:\d\d [\d.]+ m?s 1 /);
    expect(row("sat_profile")).toMatch(/NULL_KEY.* failed /);
    expect(row("sat_later")).toMatch(/not deployed$/);

    const blocks = readFileSync(site.path("vault-docs/tables/sat_profile.html"), "utf8").match(/<pre>[^]*?<\/pre>/g)!;
    const statements = blocks.map((block) => block.replace(/<[^>]*>/g, ""));
    const script = html`${(await site.dv("script")).stdout}`.markup;
    expect(statements.join()).toMatch(/CREATE TABLE[^]*VC_SAT_PROFILE[^]*TASK_LOAD_SAT_PROFILE/);
    for (const statement of statements) expect(script).toContain(statement);
  });

  test("it did not run only while task history shows that", () =>
    TestVault.use(SMALL, {}, async (vault) => {
      const states = async (): Promise<string[]> => {
        const activity = await readActivity(vault.connection, vault.plan);
        return ["HUB_CUSTOMER", "SAT_PROFILE", "SAT_NEW"].map((table) => stateOf(`TASK_LOAD_${table}`, activity));
      };
      expect(await states()).toEqual(["no record", "no record", "not deployed"]);
      await vault.land({ crm: [["C1", "gold"]] });
      await vault.query("DROP TABLE HUB_CUSTOMER");
      await vault.run();
      expect(await states()).toEqual(["failed", "did not run", "not deployed"]);
      vault.account.advanceClock(8 * 24 * 60 * 60 * 1000);
      expect(await states()).toEqual(["failed", "no record", "not deployed"]);
    }));
});

test("writing again removes the pages of tables that are gone, and nothing else", async () => {
  const site = withModel({ ...SMALL, facts: { tiers: { satellite: "profile", measures: ["tier"] } } });
  await site.json("docs");
  expect(existsSync(site.path("vault-docs/stars.html"))).toBe(true);
  site.write("vault-docs/tables/notes.html", "mine");
  site.write("vault.yaml", JSON.stringify({ ...SMALL, satellites: {} }));
  await site.json("docs");
  const exists = (file: string): boolean => existsSync(site.path(`vault-docs/tables/${file}.html`));
  expect(["sat_profile", "hub_customer", "notes", "../stars"].map(exists)).toEqual([false, true, true, false]);
});

test("somebody's own index.html is never replaced", async () => {
  const site = withModel(SMALL);
  const index = site.write("web/index.html", "mine");
  expect(await site.dv("docs", "--out", site.path("web"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(index),
  });
  expect(readFileSync(index, "utf8")).toBe("mine");
});
