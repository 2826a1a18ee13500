// The site as a reader meets it: opened from files, with no network. All tests share one page, which is far cheaper.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser, Locator, Page } from "playwright-core";
import { compile } from "../../compiler/compile";
import { assess } from "../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../compiler/deployment/live";
import { buildSite } from "../../site";
import type { LastRun } from "../../site/activity";
import { framed } from "../../site/frame";
import { overviewPage } from "../../site/overview-page";
import { saveSite } from "../../site/save";
import { tasksPage } from "../../site/tasks-page";
import { vaultOf } from "../support/models";
import { describeWithChromium, launchChromium } from "./chromium";
import { largeModel } from "./large-model";
import { HOSTILE, LONG_NAME, SHOP } from "./shop";

const DESKTOP = { width: 1440, height: 900 };
const PHONE = { width: 390, height: 800 };

const RAN = { startedAt: 0, milliseconds: 20, error: null };
const LAST_RUN: LastRun = {
  loadTimestamp: "2026-01-01T00:00:00",
  isComplete: true,
  tasks: new Map([
    ["TASK_LOAD_HUB_CUSTOMER", { ...RAN, status: "succeeded", rows: { inserted: 2, updated: 0, quarantined: 0 } }],
    ["TASK_LOAD_SAT_PROFILE", { ...RAN, status: "failed", error: HOSTILE }],
  ]),
};

let directory: string;
const complaints: string[] = [];
let browser: Browser;
let page: Page;

const open = (file: string): Promise<unknown> => page.goto(`${pathToFileURL(directory).href}/${file}`);
const boxOf = (locator: Locator): Promise<DOMRect> => locator.evaluate((each) => each.getBoundingClientRect().toJSON());
const shape = (key: string): Locator => page.locator(`[data-key="${key}"] rect`);
const searchBox = (): Locator => page.getByRole("combobox");

async function found(query: string): Promise<string[]> {
  await searchBox().fill(query);
  return page.locator(".results .name").allTextContents();
}

/** How many of them a reader sees: neither covered, nor cut off, nor off the screen. */
function seen(locator: Locator): Promise<number> {
  return locator.evaluateAll(
    (all) =>
      all.filter((each) => {
        const { x, y, width, height } = each.getClientRects()[0] ?? new DOMRect(-9, -9);
        return [x + 3, x + width - 3].every((at) => each.contains(document.elementFromPoint(at, y + height / 2)));
      }).length,
  );
}

/** The boxes that a diagram's lines join, with each line's label. */
function linesOf(diagram: Locator): Promise<string[]> {
  return diagram.evaluate((figure) => {
    const text = (within: Element | null): string =>
      [...within!.querySelectorAll("text")].map((each) => each.textContent).join(" ");
    return [...figure.querySelectorAll<SVGElement>(".line")]
      .map((line) => {
        const [from, to] = line.dataset
          .ends!.split(" ")
          .map((end) => text(figure.querySelector(`[data-stack="${end}"] .head`)));
        return `${from} -${text(line)}- ${to}`;
      })
      .sort();
  });
}

describeWithChromium("The site in a browser", () => {
  beforeAll(async () => {
    browser = await launchChromium();
    page = await browser.newPage({ viewport: DESKTOP, offline: true });
    page.on("pageerror", ({ message }) => complaints.push(message));
    page.on("requestfailed", (request) => complaints.push(request.url()));
    directory = mkdtempSync(join(tmpdir(), "dv site "));
    const plan = compile(vaultOf(SHOP));
    const names = plan.graphs.flatMap(({ tasks }) => tasks.map(({ name }) => name.name));
    const activity = {
      deployedTasks: new Set(names.filter((name) => name !== "TASK_LOAD_SAT_REFERRAL")),
      lastRun: LAST_RUN,
    };
    saveSite(directory, buildSite(assess(plan, NOTHING_DEPLOYED), activity));

    const large = compile(vaultOf(largeModel(60)));
    writeFileSync(join(directory, "large.html"), framed(large.vault, overviewPage(large.vault)));
    writeFileSync(join(directory, "large-tasks.html"), framed(large.vault, tasksPage(large, undefined)));
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(async () => {
    await browser.close();
    rmSync(directory, { recursive: true });
  });

  describe("the model's diagram", () => {
    test("hubs are blue, links green and satellites yellow, and each leads to its page", async () => {
      await open("index.html");
      const colourOf = async (key: string): Promise<number[]> => {
        const stroke = await shape(key).evaluate((rect) => getComputedStyle(rect).stroke);
        return stroke.match(/\d+/g)!.map((part) => Math.round(Number(part) / 255));
      };
      const colours = await Promise.all(["hub_customer", "lnk_knows", "sat_profile"].map(colourOf));
      expect(colours.join(" ")).toBe("0,0,1 0,1,0 1,1,0");
      await page.locator('[data-key="sat_profile"]').click();
      await page.waitForURL(/sat_profile/);
      expect(await page.locator("#column-tier").innerText()).toContain("CRM.TIER");
    });

    test("a table's page shows it in the model", async () => {
      await open("tables/sat_profile.html");
      await page.getByText("Show in the model").click();
      await page.waitForURL(/index.html/);
      expect(await page.locator(".shown text").allTextContents()).toEqual(["SAT_PROFILE"]);
    });

    test("a link from a hub to itself has two named lines, which are apart all the way", async () => {
      await open("index.html");
      expect(await linesOf(page.locator(".diagram"))).toEqual([
        "HUB_CUSTOMER customer_no -one- LNK_KNOWS",
        "HUB_CUSTOMER customer_no -other- LNK_KNOWS",
      ]);
      const [one, other] = await page
        .locator(".line path")
        .evaluateAll((paths: SVGPathElement[]) =>
          paths.map((path) =>
            [0, 0.25, 0.5, 0.75, 1].map((part) => path.getPointAtLength(part * path.getTotalLength()).y),
          ),
        );
      expect(Math.min(...one!.map((y, index) => Math.abs(y - other![index]!)))).toBeGreaterThan(8);
    });

    test("dragging by a box moves it, zoom stays under the pointer, and Back keeps both", async () => {
      await open("index.html");
      const before = await boxOf(shape("hub_customer"));
      const [x, y] = [Math.round(before.x), Math.round(before.y)];
      await page.mouse.move(x + 20, y + 10);
      await page.mouse.down();
      await page.mouse.move(x - 130, y + 30, { steps: 2 });
      await page.mouse.up();
      const dragged = await boxOf(shape("hub_customer"));
      expect([dragged.x - before.x, dragged.y - before.y].map(Math.round)).toEqual([-150, 20]);
      expect(page.url()).toMatch(/index.html$/);

      await page.keyboard.down("Control");
      await page.mouse.wheel(0, -100);
      await page.keyboard.up("Control");
      await page.waitForFunction(
        (width) =>
          document.querySelector('[data-key="hub_customer"] rect')!.getBoundingClientRect().width > width * 1.1,
        before.width,
      );
      const zoomed = await boxOf(shape("hub_customer"));
      const under = (box: DOMRect): number[] => [(x - 130 - box.x) / box.width, (y + 30 - box.y) / box.height];
      expect(under(zoomed)).toEqual(under(dragged).map((part) => expect.closeTo(part, 1.5)));

      await page.locator('[data-key="hub_customer"]').click();
      await page.waitForURL(/hub_customer/);
      await page.goBack();
      expect(await boxOf(shape("hub_customer"))).toEqual(zoomed);
    });
  });

  describe("with 300 tables", () => {
    test.each(["large.html", "large-tasks.html"])("%s opens on legible boxes, of which none overlap", async (file) => {
      await open(file);
      const shapes = await page.locator(".shape").evaluateAll((all) =>
        all
          .map((each) =>
            ["rect", "text"]
              .map((part) => {
                const { left, right, top, bottom } = each.querySelector(part)!.getBoundingClientRect();
                return [left, right, top, bottom].join();
              })
              .join(),
          )
          .join(";"),
      );
      const boxes = shapes.split(";").map((numbers) => {
        const [left = 0, right = 0, top = 0, bottom = 0, , textRight = 0, textTop = 0, textBottom = 0] = numbers
          .split(",")
          .map(Number);
        return { left, right, top, bottom, isLegible: textBottom - textTop >= 8 && textRight <= right };
      });
      const overlapping = boxes.filter((a) =>
        boxes.some((b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom),
      );
      expect(boxes.length).toBeGreaterThanOrEqual(300);
      expect(overlapping).toEqual([]);
      expect(boxes.filter(({ isLegible }) => !isLegible)).toEqual([]);
      expect(await seen(page.locator(".shape"))).toBeGreaterThan(20);
    });

    test("the list shows a table in the diagram, and Fit shows all", async () => {
      await open("large.html");
      const far = page.locator('[data-key="sat_entity_47_c"]');
      expect(await seen(far)).toBe(0);
      await page.locator('a[href="#show=sat_entity_47_c"]').click();
      await page.locator(".shown").waitFor();
      expect(await seen(far)).toBe(1);
      await page.getByText("Fit", { exact: true }).click();
      const [all, canvas] = [await boxOf(page.locator(".view")), await boxOf(page.locator(".canvas"))];
      const margins = [
        all.left - canvas.left,
        all.top - canvas.top,
        canvas.right - all.right,
        canvas.bottom - all.bottom,
      ];
      expect(Math.min(...margins)).toBeGreaterThanOrEqual(0);
    });
  });

  describe("tasks", () => {
    test("the graph and the table show the last run, and what each task runs after", async () => {
      await open("tasks.html");
      const cell = (task: string, heading: string): Promise<string> =>
        page.locator(`#task_load_${task} [data-heading="${heading}"]`).innerText();
      expect(await page.locator(".shape.failed").textContent()).toEqual(expect.stringContaining("SAT_PROFILE"));
      expect(await cell("sat_profile", "Task")).toContain(HOSTILE);
      expect(await cell("sat_profile", "Runs after")).toBe("TASK_LOAD_HUB_CUSTOMER");
      expect(await cell("hub_customer", "Inserted")).toBe("2");
      const states = ["hub_customer", "sat_profile", "ref_tier_size", "sat_referral"].map((task) =>
        cell(task, "State"),
      );
      expect(await Promise.all(states)).toEqual(["succeeded", "failed", "did not run", "not deployed"]);
    });

    test("a task leads to its SQL", async () => {
      await open("tasks.html");
      await page.locator("#task_dv_load_root").getByText("SQL").click();
      expect(await page.locator("details[open] pre").textContent()).toMatch(/^CREATE .*TASK_DV_LOAD_ROOT/);
      await page.locator("#task_load_sat_profile").getByText("SQL", { exact: true }).click();
      await page.waitForURL(/sat_profile/);
      expect(await seen(page.locator("details[open] summary"))).toBe(1);
      expect(await page.locator("details[open] pre").textContent()).toMatch(/^CREATE .*TASK_LOAD_SAT_PROFILE/);
    });
  });

  describe("search", () => {
    beforeAll(() => open("tables/sat_profile.html"));

    test.each([
      ["task_load_sat_profile", "TASK_LOAD_SAT_PROFILE"],
      ["vc_sat_profile", "VC_SAT_PROFILE"],
      ["stg_crm", "STG_CRM"],
      ["profile", "SAT_PROFILE"],
      ["SHOP.VAULT.HUB_CUSTOMER", "HUB_CUSTOMER"],
      ['"SHOP"."LANDING"."CRM"."TIER"', "CRM.TIER"],
      ["vault.vc_sat_profile.tier", "SAT_PROFILE.TIER"],
      ["tier", expect.stringMatching(/\.TIER$/)],
      ["count", expect.stringMatching(/\.HEADCOUNT$/)],
      ["LOYALTY", "SAT_PROFILE"],
      ["profle", "SAT_PROFILE"],
      ["zebra", undefined],
    ])("%s finds %s first", async (query, first) => expect((await found(query))[0]).toEqual(first));

    test("a column is found with its table, but not for its table's name alone", async () => {
      const names = await found("customer");
      expect(names).toEqual(expect.arrayContaining(["HUB_CUSTOMER", "HUB_CUSTOMER.CUSTOMER_NO"]));
      expect(names).not.toContain("HUB_CUSTOMER.DV_RECORDSOURCE");
    });

    test("typing goes on after an arrow key, and no text stays behind", async () => {
      await page.keyboard.press("Escape");
      expect(await searchBox().inputValue()).toBe("");
      await page.keyboard.type("/crm");
      await page.keyboard.press("ArrowDown");
      expect(await page.locator('[aria-selected="true"]').getAttribute("id")).toBe("result-1");
      await page.keyboard.type(" t");
      expect(await searchBox().inputValue()).toBe("crm t");
      await found("profile tier");
      await page.keyboard.press("Enter");
      await page.waitForURL(/sat_profile.html#column-tier/);
      expect([await searchBox().inputValue(), await page.locator(".results").isHidden()]).toEqual(["", true]);
    });
  });

  test("a column's lineage is drawn from its source through a rule, and each box leads on", async () => {
    await open("sources/totals.html");
    expect(await page.locator(".lineage:visible").count()).toBe(0);
    await page.locator("#column-tier").getByText("Draw").click();
    const picture = page.locator(".lineage:visible");
    expect(await linesOf(picture)).toEqual([
      "TIER CRM -- TIER SAT_PROFILE",
      "TIER SAT_PROFILE -- TIER VC_SAT_PROFILE",
      "TIER TOTALS -- TIER REF_TIER_SIZE",
      "TIER VC_SAT_PROFILE -- TIER TOTALS",
    ]);
    await picture.locator(".shape", { hasText: "CRM.TIER" }).click();
    await page.waitForURL(/crm.html#lineage-tier/);
    expect(await linesOf(picture)).toContain("TIER CRM -hash- DV_HASHDIFF SAT_PROFILE");
    expect(await seen(picture.locator(".current"))).toBe(1);
  });

  test("a star has its fact in the middle, and a line for each key", async () => {
    await open("index.html");
    await page.locator("nav").getByText("Stars").click();
    await page.waitForURL(/stars.html/);
    expect(await linesOf(page.locator(".diagram"))).toEqual([
      "DIM_CUSTOMER type 2 -one_key- FCT_REFERRALS",
      "DIM_CUSTOMER type 2 -other_key- FCT_REFERRALS",
      "FCT_REFERRALS -date_key- DIM_DATE",
    ]);
    expect(await seen(page.locator(".head"))).toBe(3);
    expect(await page.locator("main").innerText()).toContain(HOSTILE);
    expect(await page.locator(".member.fact text").allTextContents()).toEqual(["<B>NET</B>"]);
    await page.locator(".member", { hasText: "LEVEL" }).click();
    await page.waitForURL(/dim_customer.html#column-level/);
    expect(await page.locator("#column-level").innerText()).toMatch(/SAT_PROFILE.TIER[^]*CRM.TIER/);
  });

  test("HTML in a description or a name stays text", async () => {
    for (const file of ["index.html", "tables/sat_profile.html"]) {
      await open(file);
      expect(await page.locator("main").innerText()).toContain(HOSTILE);
      expect(await found("<b>net</b>")).toContain("CRM.<B>NET</B>");
      await found("loyalty");
      expect(await page.locator(".results").textContent()).toContain(HOSTILE);
      expect(await page.locator("img, :is(td, svg, h2, .results) b").count()).toBe(0);
    }
  });

  test("a long name leaves the other columns of its table in sight", async () => {
    await open(`sources/crm.html#column-${LONG_NAME}`);
    expect(await seen(page.locator(`#column-${LONG_NAME}`).getByText("Draw"))).toBe(1);
  });

  describe("at 390 pixels", () => {
    beforeAll(() => page.setViewportSize(PHONE));

    test("a column that was found is in sight, with its source", async () => {
      await open("index.html");
      await found("profile tier");
      await page.keyboard.press("Enter");
      await page.waitForURL(/#column-tier/);
      expect(await seen(page.locator("#column-tier td:first-child code"))).toBe(1);
      expect(await seen(page.locator("#column-tier").getByText("CRM.TIER"))).toBe(1);
    });

    test("the task graph opens on the task that failed", async () => {
      await open("tasks.html");
      expect(await seen(page.locator(".shape.failed"))).toBe(1);
    });

    test.each([
      "index.html",
      "tasks.html",
      "tables/fct_referrals.html",
      `tables/sat_profile.html#lineage-${LONG_NAME}`,
    ])("nothing but SQL and diagrams is wider than the screen in %s", async (file) => {
      await open(file);
      await found("postcode");
      const overflows = await page
        .locator("html, .scroll, dl")
        .evaluateAll((all) => all.map((each) => each.scrollWidth - each.clientWidth));
      expect(Math.max(...overflows)).toBe(0);
    });
  });
});
