// Writes model.schema.json from the zod schema. Run it after a build, whenever a key of the model changes.
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { modelJsonSchema } = require("../dist/compiler/model/json-schema");

writeFileSync(join(__dirname, "../model.schema.json"), `${JSON.stringify(modelJsonSchema(), null, 2)}\n`);
