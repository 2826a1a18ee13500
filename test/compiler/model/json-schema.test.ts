import Ajv from "ajv";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { modelJsonSchema } from "../../../compiler/model/json-schema";

const shipped = JSON.parse(readFileSync(join(__dirname, "../../../model.schema.json"), "utf8"));
const validate = new Ajv({ allowUnionTypes: true }).compile(shipped);

test("the shipped schema is the zod schema; `npm run api` writes it anew", () => {
  expect(shipped).toEqual(modelJsonSchema());
});

test("every key has a description", () => {
  const keys: [string, unknown][] = [];
  JSON.stringify(shipped, (key, value) => {
    if (key === "properties")
      keys.push(
        ...Object.entries<{ description?: string }>(value).map(([name, { description }]): [string, unknown] => [
          name,
          description,
        ]),
      );
    return value;
  });
  expect(keys.length).toBeGreaterThan(100);
  expect(keys.filter(([, description]) => !description)).toEqual([]);
});

test.each([
  [
    true,
    {
      vault: {
        name: "shop",
        database: "SHOP",
        mode: "${MODE:-kappa}",
        paused: "${PAUSED}",
        tenant: 42,
        readOnly: true,
      },
    },
  ],
  [true, { hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } } } }],
  [false, { vault: { mode: "batch" } }],
  [false, { vault: { paused: "maybe" } }],
  [false, { hubs: { customer: { key: ["no"] } } }],
])("an editor takes it as %s that %j is valid", (valid, model) => {
  expect(validate(model)).toBe(valid);
});
