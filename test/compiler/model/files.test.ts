import { basename } from "node:path";
import { LARGEST_FILE_BYTES, readModelFile } from "../../../components/model-file";
import { requireVault } from "../../../compiler/model";
import { type Files, scratchFolders } from "../../support/dv";
import { checkYaml } from "../../support/models";

const folder = scratchFolders();

function read(files: Files) {
  const checked = readModelFile(folder(files).path("vault.yaml"));
  return { ...checked, places: checked.problems.map(({ file, line, rule }) => `${basename(file!)}:${line} ${rule}`) };
}

const VAULT = "vault: {name: shop, database: SHOP}\n";
const hub = (name: string) => `hubs:\n  ${name}: {keys: [k], load: false}\n`;

test("includes are merged, each file once, and patterns start from the file that holds them", () => {
  const checked = read({
    "vault.yaml": `include: ["*.yaml", sales/*.yaml]\n${VAULT}`,
    "sales/a.yaml": `include: [../more/b.json, ../vault.yaml]\nvault: {hash: {algorithm: md5}}\n${hub("a")}`,
    "sales/empty.yaml": "# nothing yet\n",
    "more/b.json": '{\n\t"vault": {"hash": {"tenant": true}},\n\t"hubs": {"b": {"keys": ["k"], "load": false}}\n}',
  });
  expect(checked.problems).toEqual([]);
  expect(checked.vault!.hubs.map(({ name }) => name)).toEqual(["B", "A"]);
  expect(checked.vault!.settings.hash).toMatchObject({ algorithm: "md5", tenant: true });
});

test("a name or a setting that is given twice is an error that names both places", () => {
  const { problems, places } = read({
    "vault.yaml": `include: [a.yaml]\n${VAULT}${hub("a")}`,
    "a.yaml": `${hub("a")}vault: {name: other}`,
  });
  expect(places).toEqual(["vault.yaml:2 duplicate", "vault.yaml:4 duplicate"]);
  expect(problems[1]!.message).toContain("a.yaml:2");
});

test.each([
  [`${VAULT}include:\n  - gone.yaml`, "vault.yaml:3 file"],
  [`${VAULT}include: [gone/*.yaml]`, "vault.yaml:2 file"],
  [`${VAULT}include: [.]`, "vault.yaml:2 file"],
  [`${VAULT}${hub("a")}  a: {keys: [k]}`, "vault.yaml:4 duplicate"],
  [`${VAULT}hubs:\n\ta: {}`, "vault.yaml:3 syntax"],
  [`${VAULT}---\n${hub("a")}`, "vault.yaml:2 syntax"],
  [`${VAULT}hubs: &self {a: *self}`, "vault.yaml:2 syntax"],
  ["- a list", "vault.yaml:1 invalid-value"],
  ["", "vault.yaml:1 missing-key"],
])("%j is refused at %s", (text, place) => {
  expect(read({ "vault.yaml": text }).places[0]).toBe(place);
});

const CLEAN = "vault:\n  name: shop\n  database: SHOP\n  description: |\n    Grüße, 5 €\n";
const utf16 = (text: string) => Buffer.from(text, "utf16le");

test.each([
  ["a byte order mark", `\uFEFF${CLEAN}`],
  ["Windows line ends", CLEAN.replaceAll("\n", "\r\n")],
  ["old Mac line ends", CLEAN.replaceAll("\n", "\r")],
  ["UTF-16", utf16(`\uFEFF${CLEAN}`)],
  ["UTF-16 without a mark", utf16(CLEAN)],
  ["big-endian UTF-16", utf16(`\uFEFF${CLEAN}`).swap16()],
  ["Windows-1252", Buffer.from(CLEAN.replace("€", "\x80"), "latin1")],
])("a file with %s reads like a clean one", (_, content) => {
  expect(requireVault(read({ "vault.yaml": content })).settings.description).toBe("Grüße, 5 €\n");
});

test.each([
  ["too large", `${VAULT}#${"x".repeat(LARGEST_FILE_BYTES)}`, "8 MB"],
  [
    "an alias bomb",
    `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join("")}`,
    "aliases",
  ],
  ["nested without end", `a: ${"[".repeat(5000)}${"]".repeat(5000)}`, "levels"],
  ["a list without end", `a: [${"x,".repeat(600_000)}]`, "500000 values"],
  ["copied with a no-break space", "vault:\n  name:\u00A0shop\n  database: SHOP", "Line 2 has a no-break space"],
  ["binary", Buffer.from([0x50, 0x4b, 3, 4, 0, 0, 0xff]), "not a text file"],
])("a file that is %s is refused", (_, content, words) => {
  expect(read({ "vault.yaml": content }).problems).toMatchObject([{ message: expect.stringContaining(words) }]);
});

test("anchors, merge keys and names of digits keep their text and order", () => {
  const { sources } = requireVault(
    checkYaml(`${VAULT}
sources:
  a: {recordSource: 007, columns: &shared {no: int, 2026: int, 2025: int, null: int}}
  b: {columns: {extra: date, <<: *shared}}`),
  );
  expect(sources[0]!.recordSource).toBe("007");
  expect(sources[0]!.columns.map(({ name }) => name)).toEqual(["NO", "2026", "2025", "NULL"]);
  expect(sources[1]!.columns.map(({ name }) => name)).toEqual(["EXTRA", "NO", "2026", "2025", "NULL"]);
});

describe("variables", () => {
  const model =
    "# ${IGNORED}\nvault: {name: shop, database: SHOP_${T:-DEV}, paused: ${P:-false}, tenant: ${TENANT}, user: $${X}}";
  const settingsWith = (variables: Record<string, string>) => requireVault(checkYaml(model, { variables })).settings;

  test("fall back to their default when unset or empty", () => {
    expect(settingsWith({ TENANT: "a", T: "", P: "true" })).toMatchObject({
      database: "SHOP_DEV",
      paused: true,
      user: "${X}",
    });
  });

  test.each(["x, mode: kappa}", "a\nhubs: {}", '" #', "${T}", "$&", "null", "007"])("stay text: %j", (tenant) => {
    expect(settingsWith({ TENANT: tenant })).toMatchObject({ tenant, mode: "standard" });
  });

  test("that leave a value empty leave it out", () => {
    expect(settingsWith({ TENANT: "" }).tenant).toBe("default");
  });

  test("are reported once when missing", () => {
    const { problems } = checkYaml("vault:\n  name: a\n  database: A\n  mode: ${constructor}");
    expect(problems).toMatchObject([
      { rule: "variable", line: 4, message: expect.stringContaining("--var constructor=") },
    ]);
  });
});
