const js = require("@eslint/js");
const typescript = require("typescript-eslint");

/** Data flows one way: each folder lists what it must not import. */
const forbiddenImports = {
  syntax: ["**/compiler/**", "**/components/**", "**/cli/**", "**/local/**", "@pulumi/*", "@duckdb/*", "node:fs*"],
  compiler: ["**/components/**", "**/cli/**", "**/local/**", "**/stacks/**", "@pulumi/*", "@duckdb/*", "node:fs*"],
  components: ["**/cli/**", "**/local/**", "@duckdb/*", "snowflake-sdk"],
  plugin: ["**/cli/**", "**/local/**", "@duckdb/*", "snowflake-sdk"],
  local: ["**/compiler/**", "**/components/**", "**/cli/**", "**/stacks/**"],
};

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
    files: ["test/**"],
    rules: { "@typescript-eslint/no-non-null-assertion": "off" },
  },
  {
    files: ["**/*.js"],
    languageOptions: { globals: Object.fromEntries(nodeGlobals.map((name) => [name, "readonly"])) },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  Object.entries(forbiddenImports).map(([folder, patterns]) => ({
    files: [`${folder}/**`],
    rules: { "no-restricted-imports": ["error", { patterns }] },
  })),
);
