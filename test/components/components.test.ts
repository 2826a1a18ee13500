import * as pulumi from "@pulumi/pulumi";
import { stringify } from "yaml";
import { DataVault, KappaStream, LoadDag, ModelError, VaultBridge, VaultHub, VaultLink } from "../../components";
import { VaultDimension, VaultFact } from "../../components";
import { VaultPit, VaultReference, VaultSatellite, VaultSource, type SettingsArgs } from "../../components";
import { kappa, shop, type Edit } from "../support/deployer";
import { scratchFolders } from "../support/dv";
import { ofType, register, type Registered } from "./mocks";
import { PROVIDER_2_INPUTS } from "./provider-inputs";

const snapshots = { from: "2026-01-01", every: ["day" as const] };
const everything: Edit = (model) => {
  model.references = { tier: { source: "crm", keys: ["tier"], after: ["hubs.account"] } };
  model.pits = { customer: { hub: "customer", satellites: ["profile"], snapshots, targetLag: "1 hour" } };
  model.bridges = { holdings: { hub: "customer", links: ["holds"], snapshots } };
  model.dimensions = { holder: { hub: "customer", type: 2, attributes: { profile: ["name"] } } };
  model.facts = { balances: { satellite: "holding", measures: ["balance"], dimensions: { customer: "holder" } } };
};

const folder = scratchFolders();

function byHand(own: Partial<SettingsArgs> = {}, settings?: Partial<SettingsArgs>) {
  const { sources } = shop();
  const vault = new DataVault("shop", { vault: { database: "SHOP", ...own }, settings });
  const crm = new VaultSource("crm", { vault, appliedAt: "seen", columns: sources!.crm!.columns });
  const core = new VaultSource("core", { vault, appliedAt: "seen", columns: sources!.core!.columns });
  const customer = new VaultHub("customer", { keys: ["no"], sources: [{ source: crm, keys: ["no"] }] });
  const account = new VaultHub("account", { vault, keys: ["acct"] });
  const holds = new VaultLink("holds", {
    hubs: [customer, account],
    sources: [{ source: core, keys: { customer: ["no"], account: ["acct"] } }],
  });
  const profile = new VaultSatellite("profile", { hub: customer, source: crm, attributes: ["name"] });
  const holding = new VaultSatellite("holding", { link: holds, source: core, attributes: ["balance"] });
  new VaultReference("tier", { source: crm, keys: ["tier"], after: [account] });
  new VaultPit("customer", { hub: customer, satellites: [profile], snapshots, targetLag: "1 hour" });
  new VaultBridge("holdings", { hub: customer, links: [holds], snapshots });
  const holder = new VaultDimension("holder", { hub: customer, type: 2, attributes: { [profile.name]: ["name"] } });
  new VaultFact("balances", { satellite: holding, measures: ["balance"], dimensions: { customer: holder } });
  return { vault, crm, customer, profile };
}

const snowflake = (resources: readonly Registered[]) =>
  resources
    .filter(({ type }) => type.startsWith("snowflake:"))
    .map(({ type, name, inputs, dependsOn }) => ({ type, name, inputs, dependsOn: [...dependsOn].sort() }))
    .sort((a, b) => a.name.localeCompare(b.name));

let whole: Registered[];
beforeAll(async () => {
  whole = await register(() => new DataVault("shop", shop(kappa, everything)));
});

it("gives the same resources by hand, from data and from YAML", async () => {
  const file = folder().write("vault.yaml", stringify(shop(everything, (model) => (model.vault.database = "${DB}"))));
  const fromFile = await register(
    () => new DataVault("shop", { model: file, variables: { DB: "SHOP" }, settings: { mode: "kappa" } }),
  );
  const written = await register(() => {
    const { vault, crm } = byHand();
    new KappaStream("crm", { source: crm });
    new LoadDag("shop", { vault });
  });
  expect(ofType(whole, "Task").length).toBeGreaterThan(6);
  // Each stores the model as it was written.
  const apartFromModel = (resources: Registered[]) =>
    snowflake(resources).filter(({ inputs }) => !inputs.execute?.includes("'model/1'"));
  expect(apartFromModel(fromFile)).toEqual(apartFromModel(whole));
  expect(apartFromModel(written)).toEqual(apartFromModel(whole));
});

it.each(["file", "data", "hand"])("lays settings over a model from %s in the same way", async (origin) => {
  const own = {
    database: "SHOP",
    schedule: "5 minutes",
    schemas: { vault: "RAW" },
    warehouses: { all: { size: "large" } },
  };
  const settings = {
    schedule: null as never,
    tenant: 42 as never,
    schemas: { landing: "INBOX" },
    warehouses: { all: { name: "ETL" } },
  };
  const model = shop((edited) => Object.assign(edited.vault, own));
  const resources = await register(() => {
    if (origin === "hand") return new LoadDag("shop", { vault: byHand(own, settings).vault });
    const given = origin === "data" ? model : { model: folder().write("vault.yaml", stringify(model)) };
    return new DataVault("shop", { ...given, settings });
  });
  expect(resources.error).toBeUndefined();
  expect(ofType(resources, "Warehouse")).toEqual([]);
  expect(ofType(resources, "Task")[0]?.inputs).toMatchObject({
    warehouse: "ETL",
    schedule: { usingCron: expect.any(String) },
  });
  const view = (name: string) => ofType(resources, "View").find(({ inputs }) => inputs.name === name)?.inputs;
  expect(view("VC_SAT_PROFILE")?.schema).toBe("RAW");
  expect(view("STG_CRM")?.statement).toContain('"INBOX"."CRM"');
});

it("makes each component the parent of its resources", () => {
  const childrenOf = (kind: string, name: string) => {
    expect(ofType(whole, kind).map((component) => component.name)).toContain(name);
    return snowflake(whole.filter(({ parent }) => parent === name)).map((child) => child.name.replace("shop-", ""));
  };
  expect(childrenOf("VaultSatellite", "shop-profile")).toEqual([
    "table-SAT_PROFILE",
    "table-TRK_SAT_PROFILE",
    "view-VC_SAT_PROFILE",
    "view-VH_SAT_PROFILE",
  ]);
  expect(childrenOf("VaultLink", "shop-holds")).toEqual(["table-LNK_HOLDS"]);
  expect(childrenOf("KappaStream", "shop-core")).toEqual(
    expect.arrayContaining(["stream-STR_CORE_TO_HUB_ACCOUNT", "view-STG_CORE"]),
  );
  expect(childrenOf("LoadDag", "shop")).toEqual(
    expect.arrayContaining(["task-TASK_DV_LOAD_ROOT", "warehouse-SHOP_HUBS_WH"]),
  );
});

it("makes every AFTER a dependency, and every object depend on the gate directly", () => {
  for (const { inputs, dependsOn } of ofType(whole, "Task")) {
    const afters = (inputs.afters ?? []).map((name: string) => `shop-task-${name.split('"').at(-2)}`);
    expect(dependsOn).toEqual(expect.arrayContaining(afters));
    if (afters.length > 0) expect(dependsOn.toSorted()).toEqual([...afters, "shop-gate", "shop-second-gate"].sort());
  }
  const objects = snowflake(whole).filter(({ name }) => /-(task|view|stream|table|landing|warehouse)-/.test(name));
  expect(objects.filter(({ dependsOn }) => !dependsOn.includes("shop-gate"))).toEqual([]);
});

it("uses only inputs that both provider versions take", async () => {
  const settings = {
    schedule: "15 minutes",
    errorIntegration: "ERRORS",
    concurrency: 4,
    alerts: { webhook: { integration: "HOOK" } },
    roles: { reader: "R", loader: "L" },
  };
  const others = [
    ...(await register(() => new DataVault("shop", { ...shop(), settings }))),
    ...(await register(
      () => new DataVault("shop", { ...shop(), settings: { warehouses: { all: { serverless: true } } } }),
    )),
  ];
  const typeOf = (value: unknown) => (Array.isArray(value) ? `${typeof value[0]}[]` : typeof value);
  const used = new Set<string>();
  for (const { type, inputs } of snowflake([...whole, ...others])) {
    const accepted = PROVIDER_2_INPUTS[type]!;
    const flat = Object.entries(inputs).flatMap(([key, value]): [string, unknown][] => [
      [key, value],
      ...(typeOf(value) === "object"
        ? Object.entries(value).map(([field, item]): [string, unknown] => [`${key}.${field}`, item])
        : []),
    ]);
    for (const [key, value] of flat) {
      expect([key, typeOf(value)]).toEqual([key, accepted[key]?.replace("!", "")]);
      used.add(`${type} ${key}`);
    }
    expect(Object.keys(inputs)).toEqual(
      expect.arrayContaining(Object.keys(accepted).filter((key) => accepted[key]!.endsWith("!"))),
    );
  }
  // The installed 1.x classes drop an input that they do not know, so each of these has come through them.
  const listed = Object.entries(PROVIDER_2_INPUTS).flatMap(([type, inputs]) =>
    Object.keys(inputs).map((key) => `${type} ${key}`),
  );
  expect(
    listed.filter(
      (input) => !used.has(input) && !/Execute query|Table (showInitialRows|comment)|:View comment/.test(input),
    ),
  ).toEqual([]);
});

it("takes the names of databases, warehouses and integrations from outputs", async () => {
  const named = (name: (value: string) => pulumi.Input<string>) =>
    register(() => {
      const warehouses = { satellites: { name: name("ETL") } };
      const settings = { database: name("SHOP"), warehouses, errorIntegration: name("ERRORS") };
      new LoadDag("shop", { vault: byHand(settings).vault });
    });
  expect(snowflake(await named((value) => pulumi.output(value)))).toEqual(snowflake(await named((value) => value)));

  const secret = ofType(await named((value) => pulumi.secret(value)), "View");
  expect(secret.map(({ inputs }) => pulumi.runtime.isRpcSecret(inputs.statement))).not.toContain(false);
});

it("registers every resource in a preview that does not know the database's name", async () => {
  const unknown = await register(() => {
    const { id } = new (class extends pulumi.CustomResource {})("test:index:Database", "database");
    const database = id.apply(() => (pulumi as unknown as { unknown: string }).unknown);
    new DataVault("shop", { ...shop(kappa, everything), settings: { database } });
  }, true);
  expect(snowflake(unknown).map(({ name }) => name)).toEqual(snowflake(whole).map(({ name }) => name));
  expect(ofType(unknown, "Task")[0]?.inputs.sqlStatement).toBe(pulumi.runtime.unknownValue);
  expect(unknown.find(({ name }) => name === "shop-foundation")?.dependsOn).toEqual(["database"]);
});

it("lets another resource depend on a component's resources", async () => {
  const resources = await register(() => {
    const { vault, profile } = byHand();
    new LoadDag("shop", { vault });
    new (class extends pulumi.CustomResource {})("test:index:Report", "report", {}, { dependsOn: [profile] });
  });
  expect(ofType(resources, "Report")[0]?.dependsOn).toContain("shop-view-VC_SAT_PROFILE");
});

it("loads only the tables that a LoadDag lists, and deploys the others", async () => {
  let order: readonly string[] = [];
  const subset = await register(() => {
    const { customer, profile } = byHand();
    ({ order } = new LoadDag("shop", { tables: [profile, customer] }));
  });
  expect(order).toEqual([
    "TASK_DV_LOAD_ROOT",
    "TASK_LOAD_HUB_CUSTOMER",
    "TASK_LOAD_SAT_PROFILE",
    "TASK_DV_LOAD_FINALIZER",
  ]);
  expect(ofType(subset, "Task")).toHaveLength(4);
  expect(subset.map(({ name }) => name)).toContain("shop-table-SAT_HOLDING");
});

describe("a mistake", () => {
  // Without an engine, Pulumi's log goes to the console.
  let logged: jest.SpyInstance;
  beforeEach(() => void (logged = jest.spyOn(console, "error").mockImplementation()));
  afterEach(() => logged.mockRestore());

  it("of leaving out the LoadDag is an error", async () => {
    expect(snowflake(await register(() => byHand())).map(({ name }) => name)).toEqual(["shop-is-refused"]);
    expect(logged).toHaveBeenCalledWith(expect.stringContaining('The vault "shop" has no LoadDag'));
  });

  it("in a model registers nothing", async () => {
    const result = await register(
      () =>
        new DataVault(
          "shop",
          shop((model) => (model.satellites.profile.hub = "custmer")),
        ),
    );
    expect(result.error).toBeInstanceOf(ModelError);
    expect(result.error?.message).toMatch(/satellites.profile.hub.*Did you mean "customer"/);
    expect([...result]).toEqual([]);
  });

  type Parts = ReturnType<typeof byHand>;
  it.each<[string, (parts: Parts) => unknown, RegExp]>([
    [
      "an unknown column",
      ({ customer, crm }) => new VaultSatellite("x", { hub: customer, source: crm, attributes: ["nme"] }),
      /satellites.x.attributes/,
    ],
    ["an unknown key", ({ vault }) => new VaultHub("x", { vault, keys: ["k"], key: 1 } as never), /hubs.x.key\b/],
    [
      "a name given twice",
      ({ vault }) => new VaultHub("x", { vault, name: "customer", keys: ["k"] }),
      /declared twice/,
    ],
    [
      "an output in the structure",
      ({ vault }) => new VaultHub("x", { vault, keys: [pulumi.output("k") as never] }),
      /hubs.x.keys\[0\] must be a plain value/,
    ],
    [
      "a stream in standard mode",
      ({ crm }) => new KappaStream("crm", { source: crm }),
      /"crm" cannot have a KappaStream/,
    ],
  ])("by hand, %s, deploys nothing", async (_what, mistake, message) => {
    const result = await register(() => {
      const parts = byHand({ mode: "standard" });
      mistake(parts);
      new LoadDag("shop", { vault: parts.vault });
    });
    expect(result.error?.message).toMatch(message);
    expect(snowflake(result)).toEqual([]);
  });

  it("of a part after the LoadDag is refused", async () => {
    const result = await register(() => {
      const { vault } = byHand();
      new LoadDag("shop", { vault });
      new LoadDag("second", { vault });
    });
    expect(result.error?.message).toMatch(/LoadDag "second" comes too late/);
    expect(snowflake(result)).toEqual([]);
  });

  it("of a part without a vault is refused", () => {
    expect(() => new VaultHub("x", { keys: ["k"] })).toThrow("does not say which vault");
  });
});

it("takes checks, freshness, lists of mappings, many partners and `except` as arguments", async () => {
  const source = {
    appliedAt: "at",
    recordSource: { column: "path" },
    columns: { van: "varchar", driver: "varchar", mate: "varchar", path: "varchar", at: "date" },
    checks: { manned: { sql: "driver IS NOT NULL", onFail: "warn" as const } },
    freshness: { warn: "6 hours" },
  };
  const [people, seats] = [
    [["driver"], ["mate"]],
    ["driver", "mate"].map((seat) => ({ van: ["van"], person: [seat] })),
  ];
  const crew = { kind: "effectivity" as const, drivingKey: ["van"], partners: "many" as const, keys: seats[0] };
  const attributes = { except: ["mate"] };
  const fromData = await register(
    () =>
      new DataVault("depot", {
        vault: { database: "DEPOT" },
        sources: { shifts: source },
        hubs: { van: { keys: ["van"] }, person: { keys: ["name"], sources: { shifts: people } } },
        links: { crew: { hubs: ["van", "person"], sources: { shifts: seats } } },
        satellites: {
          crew: { ...crew, link: "crew", source: "shifts" },
          van: { hub: "van", source: "shifts", attributes },
        },
      }),
  );
  const written = await register(() => {
    const vault = new DataVault("depot", { vault: { database: "DEPOT" } });
    const shifts = new VaultSource("shifts", { vault, ...source });
    const van = new VaultHub("van", { vault, keys: ["van"] });
    const person = new VaultHub("person", { keys: ["name"], sources: [{ source: shifts, keys: people }] });
    const link = new VaultLink("crew", { hubs: [van, person], sources: [{ source: shifts, keys: seats }] });
    new VaultSatellite("crew", { ...crew, link, source: shifts });
    new VaultSatellite("van", { hub: van, source: shifts, attributes });
    new LoadDag("depot", { vault });
  });
  const tasks = (resources: Registered[]) => snowflake(ofType(resources, "Task")).map(({ inputs }) => inputs);
  expect([fromData.error, written.error]).toEqual([undefined, undefined]);
  expect(JSON.stringify(tasks(written))).toContain("CHECK:MANNED");
  expect(tasks(written)).toEqual(tasks(fromData));
});
