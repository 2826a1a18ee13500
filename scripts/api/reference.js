// docs/reference.md: the model's keys from its schema, and the components' arguments from their doc comments.
const { z } = require("zod");
const { modelSchema, SECTIONS } = require("../../dist/compiler/model/schema");

const LONGEST_TYPE = 70;

const cell = (text) => text.replaceAll("|", "\\|");
const code = (text) => `\`${text}\``;
const table = (headers, rows) =>
  [headers, headers.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");

function valueOf(schema) {
  if (Array.isArray(schema.type)) return schema.type.map((type) => valueOf({ type })).join(" or ");
  if (schema.anyOf) return [...new Set(schema.anyOf.map(valueOf))].join(" or ");
  if (schema.enum ?? schema.const) return (schema.enum ?? [schema.const]).map(code).join(", ");
  if (schema.type === "array") return `list of ${valueOf(schema.items)}`;
  if (schema.additionalProperties) return `map of ${valueOf(schema.additionalProperties)}`;
  return { string: "text", boolean: "flag", integer: "number", object: "keys" }[schema.type] ?? schema.type;
}

/** The keys under a value, and under those. Keys that repeat an earlier group's are not listed again. */
function keysOf(schema, prefix, seen) {
  if (schema.anyOf) return schema.anyOf.flatMap((option) => keysOf(option, prefix, seen));
  if (schema.items) return keysOf(schema.items, prefix.replace(/\.$/, "[]."), seen);
  if (schema.additionalProperties) return keysOf(schema.additionalProperties, `${prefix}<name>.`, seen);
  return Object.entries(schema.properties ?? {}).flatMap(([key, value]) => {
    const identity = JSON.stringify([key, value]);
    if (prefix && key !== "description" && seen.has(identity)) return [];
    seen.add(identity);
    const name = code(prefix + key) + (schema.required?.includes(key) ? " (required)" : "");
    return [[name, valueOf(value), value.description ?? ""], ...keysOf(value, `${prefix}${key}.`, seen)];
  });
}

function modelSections() {
  const { properties } = z.toJSONSchema(modelSchema, { io: "output", unrepresentable: "any" });
  const seen = new Set();
  return Object.entries(properties).flatMap(([name, schema]) => {
    const rows = keysOf(schema.additionalProperties || schema, "", seen);
    return [
      `### ${code(name)}`,
      schema.description,
      ...(rows.length > 0 ? [table(["Key", "Value", "Meaning"], rows)] : []),
    ];
  });
}

/** A type too long for a table is named by its shape. The API report has it in full. */
function typeCell(type) {
  if (type.length <= LONGEST_TYPE || type.startsWith('"')) return code(type);
  if (!type.startsWith("readonly ")) return "object";
  return type.endsWith("[]") ? "list" : "list or object";
}

/** An argument without a doc comment is the model's key of that name, unchanged. Those of `base` are not repeated. */
function argumentsOf({ members }, base) {
  const isInherited = ({ name, doc }) => base?.members.some((other) => other.name === name && other.doc === doc);
  const own = members.filter((each) => each.doc && !isInherited(each)).sort((a, b) => a.optional - b.optional);
  const rows = own.map(({ name, optional, type, doc, tags }) => [
    code(name) + (optional ? "" : " (required)"),
    typeCell(type),
    [doc, tags.default && `Default: ${tags.default}.`, tags.example && `Example: ${code(tags.example)}`]
      .filter(Boolean)
      .join(" "),
  ]);
  const shared = members.filter(({ doc }) => !doc).map(({ name }) => code(name));
  const others = [
    base && `Also the arguments of [${code(base.name)}](#${base.name.toLowerCase()}).`,
    shared.length > 0 && `As in the model: ${shared.join(", ")}.`,
  ];
  return [table(["Argument", "Type", "Meaning"], rows), others.filter(Boolean).join(" ")];
}

/** Each documented property once, with the components that have it. */
function propertiesOf(components) {
  const owners = new Map();
  for (const component of components) {
    for (const { name, doc } of component.members.filter((member) => member.doc)) {
      if (!owners.has(name + doc)) owners.set(name + doc, { name, doc, of: [] });
      owners.get(name + doc).of.push(code(component.name));
    }
  }
  const rows = [...owners.values()].map(({ name, doc, of }) => [
    code(name),
    of.length === components.length ? "All" : of.join(", "),
    doc,
  ]);
  return table(["Property", "Of", "Meaning"], rows);
}

function reference(exported) {
  const named = (name) => exported.find((entry) => entry.name === name);
  const argumentsNamed = (name) =>
    argumentsOf(named(name), named(named(name).ancestors.find((each) => each === "TableArgs")));
  const components = exported.filter(({ isClass, name }) => isClass && named(`${name}Args`));
  return `${[
    "# Reference",
    "Every key of a model, and every argument of the components. `npm run api` writes this page from the sources.",
    "## The model",
    `Each of ${Object.keys(SECTIONS).map(code).join(", ")} is a map from a name to the keys below. Keys that several groups share, such as those under \`columnNames\`, are listed where they first appear.`,
    ...modelSections(),
    "## The components",
    "[Components](components.md) shows them in use, and [the API report](api-report.txt) has every type in full.",
    ...components.flatMap(({ name, doc }) => [`### ${code(name)}`, doc, ...argumentsNamed(`${name}Args`)]),
    "### Properties",
    propertiesOf(components),
    ...["TableArgs", "SettingsArgs", "WarehouseArgs"].flatMap((name) => [
      `### ${code(name)}`,
      named(name).doc,
      ...argumentsNamed(name),
    ]),
    "## Functions",
    "[Operations](operations.md) shows those that work on a deployed vault.",
    ...exported.filter(({ isFunction }) => isFunction).flatMap(({ name, doc }) => [`### ${code(`${name}()`)}`, doc]),
  ]
    .filter(Boolean)
    .join("\n\n")}\n`;
}

module.exports = { reference };
