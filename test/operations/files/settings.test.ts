import { withDefaults } from "../../../operations/files/table";
import { compile } from "../../../compiler/compile";
import { deploymentStatements } from "../../../compiler/deployment";
import { requireVault } from "../../../compiler/model";
import { checkYaml } from "../../support/models";

const check = (source: string, attributes = "[day]") =>
  checkYaml(`
vault: {name: shop, database: SHOP}
sources:
  crm: {columns: {id: varchar, day: date}, ${source}}
hubs:
  customer: {keys: [id], sources: {crm: [id]}}
satellites:
  visit: {hub: customer, source: crm, attributes: ${attributes}}
`);

const FILE = "file: {nulls: [NULL, NA], header: false, delimiter: tab, dates: {day: year-first}}";

test("a source's file settings change nothing that is deployed, but for the stored copy of the model", () => {
  const deployment = (source: string) =>
    deploymentStatements(compile(requireVault(check(source)))).filter(
      (statement) => !statement.includes("('model/1', 1, "),
    );
  expect(deployment(FILE)).toEqual(deployment(""));
});

test("they are defaults for the flags, and NULL needs no quotes", () => {
  const [source] = requireVault(check(FILE)).sources;
  expect(withDefaults({ header: true, dates: ["day-first"] }, source?.file)).toMatchObject({
    null: ["NULL", "null", "NA"],
    header: true,
    delimiter: "tab",
    dates: ["DAY=year-first", "day-first"],
  });
});

test.each([
  ["file: {dates: {dya: day-first}}", "sources.crm.file.dates.dya"],
  ["file: {delimiter: ab}", "sources.crm.file.delimiter"],
  ['table: "@RAW.CRM.INBOX/customers/"', "sources.crm.table"],
])("%s is refused", (source, path) => {
  expect(check(source).problems).toMatchObject([{ severity: "error", path }]);
});

test.each([
  ['"*"', "There is no wildcard"],
  ['"*day"', '["*day"]'],
])("the advice for attributes: %s is valid YAML", (attributes, fix) => {
  expect(check("", attributes).problems[0]?.fix).toContain(fix);
});
