// The SQL of two deployments, object by object.
import type { Deployment } from "../../compiler/deployment";
import { objectLabel } from "../../compiler/deployment/findings";
import { grantsTo, rolesOf } from "../../compiler/deployment/grants";
import { createObject, CREATION_ORDER, listObjects } from "../../compiler/objects";
import { MANAGED, SEAL } from "../../compiler/objects/seal";
import { tableDdl } from "../../compiler/objects/table/ddl";
import { textDiff, type DiffChange } from "./change";

interface Text {
  readonly noun: string;
  readonly object: string;
  readonly sql: string;
}

/** Digests and revisions only tell the provider that something else differs. */
const STAMPS = new RegExp(`^ *${SEAL}\\w+\\n|(?<=${MANAGED}), (version \\w+|rebuilt in revision \\d+)`, "gm");

export function sqlChanges(
  before: Deployment | undefined,
  after: Deployment,
  conceal: (text: string) => string,
): DiffChange[] {
  const [old, now] = [before ? textsOf(before) : new Map<string, Text>(), textsOf(after)];
  const change = (action: DiffChange["action"], object: string, reason: string, from = "", to = ""): DiffChange[] => {
    const diff = from === to ? "" : textDiff(conceal(from), conceal(to));
    return diff === "" ? [] : [{ part: "sql", action, object, reason, diff }];
  };
  return [
    // A table is never made again from its definition, so what counts is the statements that alter it.
    ...after.tables.flatMap(({ plan, needed }) => {
      const isNew = needed.some(({ kind }) => kind === "create");
      const statements = tableDdl(plan, needed).map((statement) => `${statement};`);
      const reason = `The table is ${isNew ? "created" : "altered"}.`;
      return change(isNew ? "create" : "update", objectLabel(plan.name), reason, "", statements.join("\n"));
    }),
    ...[...now].flatMap(([key, { noun, object, sql }]) => {
      const from = old.get(key)?.sql;
      return from === undefined
        ? change("create", object, `The ${noun} is created.`, "", sql)
        : change("update", object, `The ${noun} changes.`, from, sql);
    }),
    ...[...old].flatMap(([key, { noun, object, sql }]) =>
      now.has(key) ? [] : change("delete", object, `The ${noun} is dropped.`, sql),
    ),
  ];
}

function textsOf({ objects, plan }: Deployment): Map<string, Text> {
  const texts = [
    ...listObjects(objects, CREATION_ORDER).flatMap((each) => {
      const { record } = each;
      if (record.kind === "table") return [];
      return { noun: record.kind, object: objectLabel(record), sql: String(createObject(each)).replace(STAMPS, "") };
    }),
    ...rolesOf(plan).map((role) => ({ noun: "role's access", object: role.name, sql: grantsTo(role).join(";\n") })),
  ];
  return new Map(texts.map((text) => [`${text.noun} ${text.object}`, text]));
}
