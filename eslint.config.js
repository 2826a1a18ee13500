const js = require("@eslint/js");
const { createNodeResolver, importX } = require("eslint-plugin-import-x");
const typescript = require("typescript-eslint");

/** Data flows one way: each folder lists those that it may import. None of them lists `bench` or `test`. */
const mayImport = {
  syntax: [],
  common: [],
  compiler: ["syntax"],
  components: ["syntax", "compiler"],
  plugin: ["syntax", "compiler", "components"],
  stacks: ["syntax", "compiler", "components"],
  local: ["syntax", "common"],
  operations: ["syntax", "common", "compiler", "components", "local"],
  site: ["syntax", "compiler", "operations"],
  cli: ["syntax", "compiler", "components", "local", "operations", "site"],
  "index.ts": ["components", "operations"],
};

const walls = [
  ...Object.entries(mayImport).map(([target, allowed]) => ({
    target,
    from: ".",
    except: [target, ...allowed, "node_modules"],
    message: `${target} may import only: ${[target, ...allowed].join(", ")}.`,
  })),
  {
    target: ["operations", "cli", "bench", "test/!(local)/**"],
    from: "local",
    except: ["index.ts"],
    message: "The local target is reached only through its index.",
  },
  { target: "operations/files", from: "local", message: "A file lands on Snowflake without the local target." },
];

const databases = ["@duckdb/*", "snowflake-sdk"];
const forbiddenPackages = {
  "{syntax,compiler}": [...databases, "@pulumi/*", "node:fs*"],
  "{components,plugin}": databases,
};

const tableType = "Literal[value=/^(hub|link|satellite|reference|pit|bridge)$/]";
const satelliteKind = "Literal[value=/^(nonHistorized|multiActive|dependentChild|recordTracking|effectivity)$/]";

/** The ways to ask which kind a table has. */
const kindTests = [
  `:not(Property, ConditionalExpression) > ${satelliteKind}`,
  `BinaryExpression:matches([left.property.name=/^(type|kind)$/], [left.name=/^(type|kind)$/]) > ${tableType}`,
  `SwitchCase > ${tableType}`,
  `[property.name='includes'] > ArrayExpression > ${tableType}`,
  ":matches(BinaryExpression, SwitchStatement) > [property.name='name']:matches([object.property.name='kind'], [object.name='kind'])",
  "ImportDeclaration[source.value=/\\bkinds\\W[a-z-]+$/][importKind='value']",
].map((selector) => ({ selector, message: "Ask the table's kind for a trait instead. See docs/kinds.md." }));

const nodeGlobals = ["require", "module", "process", "console", "__dirname", "__filename", "Buffer"];

module.exports = typescript.config(
  { ignores: ["dist", "coverage", "**/.dv"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/consistent-type-imports": ["error", { disallowTypeAnnotations: false }],
    },
  },
  {
    files: ["{compiler,components,operations,site,cli}/**/*.ts"],
    // The importer tells the macros of other tools apart, before there is any kind to ask.
    ignores: ["compiler/kinds/**", "operations/import/**"],
    rules: { "no-restricted-syntax": ["error", ...kindTests] },
  },
  {
    files: ["test/**"],
    rules: { "@typescript-eslint/no-non-null-assertion": "off" },
  },
  {
    files: ["**/*.js"],
    languageOptions: { globals: Object.fromEntries(nodeGlobals.map((name) => [name, "readonly"])) },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  {
    files: ["**/*.ts"],
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/resolver-next": [createNodeResolver({ extensions: [".ts", ".js"] })],
    },
    rules: { "import-x/no-restricted-paths": ["error", { basePath: __dirname, zones: walls }] },
  },
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    // Imports of types are gone at run time, and do not count.
    rules: { "import-x/no-cycle": ["error", { ignoreExternal: true }] },
  },
  Object.entries(forbiddenPackages).map(([folders, patterns]) => ({
    files: [`${folders}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  })),
);
