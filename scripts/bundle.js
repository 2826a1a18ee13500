// Node spends longer on finding and compiling several hundred small files than dv spends on a model.
// So the command runs from one file, with the machine code that a first run left.
const { readdirSync, readFileSync, rmSync, writeFileSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");
const { build } = require("esbuild");

const root = join(__dirname, "..");
const { BUNDLE, CODE_CACHE, loadBundle } = require("../dist/cli/bundle-loader");

/** The libraries that the quick commands load. All others stay where npm put them. */
const INCLUDED = /^(zod|yaml|commander|fastest-levenshtein|toposort|croner|p-limit|yocto-queue|@duckdb\/node-api)$/;

const ownLayout = {
  name: "own-layout",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "entry-point" || INCLUDED.test(path) ? undefined : { external: true },
    );
    // zod's messages in other languages are large, and never shown.
    bundler.onLoad({ filter: /zod.v4.locales.index\.cjs$/ }, () => ({ contents: "" }));
    bundler.onLoad({ filter: /\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const folder = JSON.stringify(relative(dirname(BUNDLE), dirname(path)));
      return { contents: source.replace(/\b__dirname\b/g, `require("node:path").join(__dirname, ${folder})`) };
    });
  },
};

function licences(inputs) {
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  return [...packages].flatMap((folder) =>
    readdirSync(join(root, folder))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map(
        (name) => `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(join(root, folder, name), "utf8")}\n`,
      ),
  );
}

module.exports = async function bundle() {
  rmSync(CODE_CACHE, { force: true });
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["./dist/cli/program.js"],
    outfile: BUNDLE,
    bundle: true,
    platform: "node",
    target: "node20",
    minify: true,
    banner: { js: "(function (exports, require, module, __dirname) {" },
    footer: { js: "})" },
    metafile: true,
    plugins: [ownLayout],
    logLevel: "error",
  });
  writeFileSync(`${BUNDLE}.licences.txt`, licences(Object.keys(metafile.inputs)).join("\n"));

  const { dv, script } = loadBundle();
  const silent = { write: () => true };
  await dv(["check", "--model", join(root, "stacks/example/vault.yaml")], { stdout: silent, stderr: silent });
  writeFileSync(CODE_CACHE, script.createCachedData());
};
