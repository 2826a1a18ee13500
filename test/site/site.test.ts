import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Browser, Page } from "playwright-core";
import { type Folder, scratchFolders } from "../support/dv";
import { launchChromium } from "./chromium";
import { largeModel } from "./large-model";

const HOSTILE = `</title></script><img src=x onerror="document.body.remove()"> & loyalty`;
const MODEL = {
  vault: { name: "shop", database: "SHOP" },
  sources: {
    crm: { appliedAt: "at", columns: { no: "varchar", tier: "varchar", "<b>net</b>": "number", at: "date" } },
  },
  hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } }, "../up": { keys: ["no"], sources: { crm: ["no"] } } },
  links: {
    knows: { hubs: { one: "customer", other: "customer" }, sources: { crm: { one: ["no"], other: ["tier"] } } },
  },
  satellites: { profile: { hub: "customer", source: "crm", description: HOSTILE, attributes: ["tier", "<b>net</b>"] } },
};

const folder = scratchFolders();
const withModel = (model: object): Folder => folder({ "vault.yaml": JSON.stringify(model) });
let browser: Browser;
let page: Page;
let shop: Folder;
const complaints: string[] = [];
const open = (site: Folder, file: string): Promise<unknown> =>
  page.goto(pathToFileURL(site.path(`vault-docs/${file}`)).href);

beforeAll(async () => {
  browser = await launchChromium();
  page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true });
  page.on("pageerror", ({ message }) => complaints.push(message));
  page.on("requestfailed", (request) => complaints.push(request.url()));
  shop = await withModel(MODEL).deploy();
  await shop.json("sql", "INSERT INTO LANDING.CRM VALUES ('C1', 'C2', 1, '2026-01-01'), (NULL, 'C1', 2, '2026-01-01')");
  await shop.dv("run");
  expect(await shop.spawn(["docs"])).toMatchObject({ status: 0, stderr: "" });
});
afterEach(() => expect(complaints.splice(0)).toEqual([]));
afterAll(() => browser.close());

test("hubs are blue, links green and satellites yellow, and each leads to its page", async () => {
  await open(shop, "index.html");
  const colourOf = async (kind: string): Promise<number[]> => {
    const stroke = await page
      .locator(`.shape.${kind} rect`)
      .first()
      .evaluate((rect) => getComputedStyle(rect).stroke);
    return stroke.match(/\d+/g)!.map((part) => Math.round(Number(part) / 255));
  };
  expect([await colourOf("hub"), await colourOf("link"), await colourOf("satellite")].join(" ")).toBe(
    "0,0,1 0,1,0 1,1,0",
  );
  await page.locator(".shape.satellite").click();
  await page.waitForURL(/sat_profile/);
  expect(await page.locator("#column-tier").innerText()).toContain("CRM.TIER");
});

test("every link leads to a page of the site", async () => {
  const seen = new Set([shop.path("vault-docs/index.html")]);
  for (const file of seen) {
    await page.goto(pathToFileURL(file).href);
    const links = await page
      .locator("a")
      .evaluateAll((all) => all.map((a) => new URL(a.getAttribute("href")!, location.href).href));
    for (const link of links) seen.add(fileURLToPath(link));
  }
  expect([...seen].filter((file) => file.startsWith(shop.path("vault-docs")))).toHaveLength(7);
});

test("search finds a column and a description, by keyboard", async () => {
  await open(shop, "tasks.html");
  await page.keyboard.press("/");
  await page.keyboard.type("profile tier");
  await page.keyboard.press("Enter");
  await page.waitForURL(/sat_profile.html#column-tier/);
  await page.getByRole("searchbox").fill("LOYALTY");
  expect(await page.locator(".results a").first().textContent()).toBe(`SAT_PROFILE${HOSTILE}`);
});

test("HTML in a description or a name stays text", async () => {
  for (const file of ["index.html", "tables/sat_profile.html"]) {
    await open(shop, file);
    expect(await page.locator("main").innerText()).toContain(HOSTILE);
    expect(await page.locator("img, td b").count()).toBe(0);
  }
});

test("the task graph shows the last run", async () => {
  await open(shop, "tasks.html");
  expect(await page.locator(".shape.failed").textContent()).toContain("SAT_PROFILE");
  expect(await page.locator("#task_load_sat_profile").innerText()).toContain("NULL_KEY");
  expect(await page.locator("#task_load_hub_customer").innerText()).toMatch(
    /succeeded\s+\d\d:\d\d:\d\d\s+[\d.]+ m?s\s+2\s/,
  );
});

test("the SQL is the very text that is deployed", async () => {
  await open(shop, "tables/sat_profile.html");
  const statements = await page.locator("details pre").allTextContents();
  const { stdout: script } = await shop.dv("script");
  expect(statements.join()).toMatch(/CREATE TABLE[^]*VC_SAT_PROFILE[^]*TASK_LOAD_SAT_PROFILE/);
  for (const statement of statements) expect(script).toContain(statement);
});

test("with 300 tables, no shapes overlap and every name is legible and fits", async () => {
  const large = withModel(largeModel(60));
  expect(await large.json("docs")).toMatchObject({ pages: 362 });
  for (const file of ["index.html", "tasks.html"]) {
    await open(large, file);
    const shapes = await page
      .locator(".shape")
      .evaluateAll((all) =>
        all.map((shape) =>
          ["rect", "text"].map((part) => shape.querySelector(part)!.getBoundingClientRect().toJSON() as DOMRect),
        ),
      );
    const boxes = shapes.map(([box]) => box!);
    const overlaps = (a: DOMRect, b: DOMRect): boolean =>
      a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    expect(shapes.length).toBeGreaterThanOrEqual(300);
    expect(boxes.filter((a) => boxes.some((b) => overlaps(a, b)))).toEqual([]);
    expect(shapes.filter(([box, text]) => text!.height < 8 || text!.right > box!.right)).toEqual([]);
  }
  await page.getByRole("button", { name: "Fit" }).click();
  expect(await page.locator(".canvas").evaluate((canvas) => canvas.scrollWidth - canvas.clientWidth)).toBe(0);
});

test("writing again removes the pages of tables that are gone, and nothing else", async () => {
  const site = withModel(MODEL);
  await site.json("docs");
  site.write("vault-docs/tables/notes.html", "mine");
  site.write("vault.yaml", JSON.stringify({ ...MODEL, satellites: {} }));
  await site.json("docs");
  const exists = (file: string): boolean => existsSync(site.path(`vault-docs/tables/${file}.html`));
  expect(["sat_profile", "hub_customer", "notes"].map(exists)).toEqual([false, true, true]);
});

test("somebody's own index.html is never replaced", async () => {
  const site = withModel(MODEL);
  const index = site.write("web/index.html", "mine");
  expect(await site.dv("docs", "--out", site.path("web"))).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(index),
  });
  expect(readFileSync(index, "utf8")).toBe("mine");
});
