// `npm run api`: writes the files that describe the public API from the sources. With --check, compares instead.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { modelJsonSchema } = require("../dist/compiler/model/json-schema");
const { readExports } = require("./api/exports");
const { reference } = require("./api/reference");

const root = join(__dirname, "..");

const lineOf = ({ name, optional, type }) => `  ${name}${optional ? "?" : ""}: ${type}`;

/** What an entry inherits unchanged from another is listed only there. */
function report(exported) {
  const entries = exported.map(({ heading, members, ancestors = [] }) => {
    const [base] = ancestors.flatMap((ancestor) => exported.filter(({ name }) => name === ancestor));
    const inherited = base?.members.map(lineOf) ?? [];
    const own = members.map(lineOf).filter((line) => !inherited.includes(line));
    return [base ? `${heading} extends ${base.name}` : heading, ...own].join("\n");
  });
  return `// The library's public API. A change here is a change to a promise. Written by: npm run api\n\n${entries.join("\n\n")}\n`;
}

const exported = readExports(root);
const generated = {
  "docs/api-report.txt": report(exported),
  "docs/reference.md": reference(exported),
  "model.schema.json": `${JSON.stringify(modelJsonSchema(), null, 2)}\n`,
};

for (const [file, text] of Object.entries(generated)) {
  const path = join(root, file);
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`${file} does not match the sources. If the change is meant, run: npm run api`);
    process.exitCode = 1;
  }
}
