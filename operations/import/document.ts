// The imported parts as one model, and that as YAML.
import { Document, isMap, isScalar, isSeq, visit } from "yaml";
import type { VaultSettings } from "../../compiler/model";
import { oneLine } from "../format/text";
import type { Draft, Guess, Part } from "./draft";
import { type Data, mapOf } from "./values";
import { commonest } from "./vault-models";

const SECTIONS = ["hubs", "links", "satellites", "references", "pits", "bridges"] as const;
const LONGEST_INLINE = 110;
const SHARED_NAMES = ["loadedAt", "appliedAt", "recordSource"];

/** What most tables have in common goes into `vault.naming`. */
export function modelOf(draft: Draft, vault: VaultSettings): Data {
  const loaded = draft.parts.filter(({ given }) => given.omit).map(({ given }) => given);
  const usual = (value: (given: Data) => unknown): unknown =>
    commonest(loaded.map(value).filter((each) => each !== undefined));
  const columns = Object.fromEntries(SHARED_NAMES.map((key) => [key, usual((given) => mapOf(given.columnNames)[key])]));
  const naming = { columns, omit: usual(({ omit }) => omit), timeTypes: usual(({ timeTypes }) => timeTypes) };
  const differing = (own: Data, shared: Data): Data =>
    Object.fromEntries(
      Object.entries(own).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(shared[key])),
    );
  const entry = ({ label, given }: Part): [string, Data] => {
    const names = Object.entries(differing(mapOf(given.columnNames), columns)).filter(
      ([, name]) => JSON.stringify(name) !== "{}",
    );
    return [
      label,
      { ...differing(given, naming), columnNames: names.length > 0 ? Object.fromEntries(names) : undefined },
    ];
  };
  const sections = SECTIONS.map(
    (section) => [section, draft.parts.filter((part) => part.section === section)] as const,
  );
  const model = {
    vault: {
      ...vault,
      naming: { ...naming, timeTypes: JSON.stringify(naming.timeTypes) === "{}" ? undefined : naming.timeTypes },
    },
    sources: Object.fromEntries([...draft.sources.values()].map((source) => [source.label, source.toModel()])),
    ...Object.fromEntries(
      sections
        .filter(([, parts]) => parts.length > 0)
        .map(([name, parts]) => [name, Object.fromEntries(parts.map(entry))]),
    ),
  };
  return JSON.parse(JSON.stringify(model)) as Data;
}

export function formatModel(model: Data, heading: string, guesses: readonly Guess[]): string {
  const document = new Document(model, { aliasDuplicateObjects: false });
  document.commentBefore = ` ${oneLine(heading)}`;
  visit(document, {
    Scalar(_, node) {
      // A model would read it as a variable.
      if (typeof node.value === "string") node.value = node.value.replaceAll("${", () => "$${");
    },
    Collection(_, node, path) {
      const depth = path.filter((step) => isMap(step)).length;
      const isColumnList =
        depth === 3 &&
        path.some(
          (step) => "key" in step && isScalar(step.key) && step.key.value === "sources" && path.indexOf(step) === 2,
        );
      node.flow = isSeq(node) || (depth >= 3 && !isColumnList && JSON.stringify(node).length <= LONGEST_INLINE);
    },
  });
  for (const { path, reason } of guesses) {
    const node = document.getIn(path, true);
    if (isScalar(node) || isMap(node))
      node.comment = `${node.comment ? `${node.comment};` : " GUESS:"} ${oneLine(reason)}`;
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
