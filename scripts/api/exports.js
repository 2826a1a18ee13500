// What the library exports, with its types and doc comments, as the TypeScript compiler sees it.
const { join } = require("node:path");
const ts = require("typescript");

const { NoTruncation, UseAliasDefinedOutsideCurrentScope, InTypeAlias } = ts.TypeFormatFlags;
const byName = (a, b) => a.name.localeCompare(b.name, "en");

function readExports(root) {
  const { config } = ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const entry = join(root, "index.ts");
  const program = ts.createProgram([entry], { ...options, incremental: false, noEmit: true });
  const checker = program.getTypeChecker();

  const print = (type, flags = 0) =>
    checker.typeToString(type, undefined, NoTruncation | UseAliasDefinedOutsideCurrentScope | flags);
  const docOf = (symbol) => ts.displayPartsToString(symbol.getDocumentationComment(checker)).replace(/\s+/g, " ");
  const isPulumis = ({ declarations = [] }) =>
    declarations.some((node) => node.getSourceFile().fileName.includes("node_modules/"));
  const isHidden = ({ name, valueDeclaration }) =>
    name.startsWith("#") ||
    (valueDeclaration &&
      (ts.getCombinedModifierFlags(valueDeclaration) & ts.ModifierFlags.NonPublicAccessibilityModifier ||
        ts.getJSDocTags(valueDeclaration).some(({ tagName }) => tagName.text === "internal")));

  const ancestorsOf = (type) =>
    (type.getBaseTypes() ?? []).flatMap((base) => [base.symbol?.name, ...ancestorsOf(base)]);

  const member = (symbol) => ({
    name: symbol.name,
    optional: Boolean(symbol.flags & ts.SymbolFlags.Optional),
    type: print(checker.getTypeOfSymbol(symbol)).replaceAll(" | undefined", ""),
    doc: docOf(symbol),
    tags: Object.fromEntries(
      symbol.getJsDocTags(checker).map(({ name, text }) => [name, ts.displayPartsToString(text)]),
    ),
  });

  function describe(exported) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const { name } = exported;
    const entry = { name, doc: docOf(symbol), isClass: Boolean(symbol.flags & ts.SymbolFlags.Class), members: [] };
    const value = checker.getTypeOfSymbol(symbol);
    if (symbol.flags & ts.SymbolFlags.Function)
      return { ...entry, isFunction: true, heading: `function ${name}: ${print(value)}` };

    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (type.isUnion()) return { ...entry, heading: `type ${name} = ${print(type, InTypeAlias)}` };
    const properties = checker.getPropertiesOfType(type);
    entry.ancestors = ancestorsOf(type);
    if (!entry.isClass) return { ...entry, heading: `interface ${name}`, members: properties.map(member).sort(byName) };

    const parameters = value.getConstructSignatures()[0].parameters.map(member);
    const heading = `class ${name}(${parameters.map((parameter) => `${parameter.name}: ${parameter.type}`).join(", ")})`;
    const own = properties.filter((property) => !isPulumis(property) && !isHidden(property));
    return { ...entry, heading, members: own.map(member).sort(byName) };
  }

  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
    .map(describe)
    .sort(byName);
}

module.exports = { readExports };
