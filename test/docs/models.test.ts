import { Problems, checkModel, formatProblem, isError } from "../../compiler/model";
import { isMapping, type Mapping } from "../../compiler/model/places";
import { ADJUSTABLE_RULES } from "../../compiler/model/rules";
import { SECTIONS } from "../../compiler/model/schema";
import { parseYaml } from "../../compiler/model/yaml";
import { merged } from "../support/models";
import { PAGES, read, samplesOn } from "./pages";

/** A sample that names its vault is a whole model. Any other adds to the sample before it on its page. */
const samples = PAGES.flatMap((page) => {
  let model: unknown = { vault: { name: "sample", database: "SAMPLE" } };
  let isWhole = false;
  return samplesOn(page, "yaml").flatMap((text, index) => {
    const data = parseYaml(text, page, new Problems());
    if (data !== undefined && !(isMapping(data) && ["vault", ...Object.keys(SECTIONS)].some((key) => key in data)))
      return [];
    const startsAnew = (data as { vault?: Mapping } | undefined)?.vault?.name !== undefined;
    model = startsAnew ? data : merged(model, data);
    isWhole ||= startsAnew;
    return { title: `${page}, block ${index + 1}`, model, isWhole };
  });
});

test.each(samples)("the model in $title is valid", ({ model, isWhole }) => {
  const harvest = () => ({ customer_no: "varchar" });
  const errors = checkModel(model, { variables: {}, harvest }).problems.filter(isError);
  // A fragment on a page without a whole model may refer to what it does not show.
  const shown = errors.filter(
    ({ rule }) => isWhole || !["unknown-name", "missing-key", "outside-table"].includes(rule),
  );
  expect(shown.map(formatProblem)).toEqual([]);
});

test("the manual names every rule whose level can be set", () => {
  const manual = read("docs/model.md");
  expect(Object.keys(ADJUSTABLE_RULES).filter((rule) => !manual.includes(`\`${rule}\``))).toEqual([]);
});
