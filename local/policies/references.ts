/** The table functions that list what is attached to a table or view. */
import { parseName } from "../../syntax/parse";
import { nameOf } from "../account/catalog";
import { compilationError, doesNotExist, notSupported } from "../account/errors";
import type { Session, TableFunction } from "../account/extension";
import { DYNAMIC_TABLE, METRIC_FUNCTION, TABLE, VIEW, type Attachment } from "../account/objects";
import type { Layout } from "../account/results";
import { tableFunction, type Arguments } from "../tasks/table-function";
import { attachmentsOf, policyOf, type Bearer } from "./objects";

interface Reference extends Attachment {
  readonly on: Bearer;
}

const POLICY: Layout<[Reference]> = {
  POLICY_DB: ({ path }) => path[0],
  POLICY_SCHEMA: ({ path }) => path[1],
  POLICY_NAME: nameOf,
  POLICY_KIND: ({ kind }) => kind.replaceAll(" ", "_"),
  REF_DATABASE_NAME: ({ on }) => on.path[0],
  REF_SCHEMA_NAME: ({ on }) => on.path[1],
  REF_ENTITY_NAME: ({ on }) => nameOf(on),
  REF_ENTITY_DOMAIN: ({ on }) => on.kind.replace(" ", "_"),
  REF_COLUMN_NAME: ({ column }) => column,
  REF_ARG_COLUMN_NAMES: ({ args }) =>
    args.length > 0 ? `[ ${args.map((arg) => JSON.stringify(arg)).join(", ")} ]` : null,
  TAG_DATABASE: () => null,
  TAG_SCHEMA: () => null,
  TAG_NAME: () => null,
  POLICY_STATUS: () => "ACTIVE",
};

const METRIC: Layout<[Reference]> = {
  METRIC_DATABASE_NAME: ({ path }) => path[0],
  METRIC_SCHEMA_NAME: ({ path }) => path[1],
  METRIC_NAME: nameOf,
  METRIC_SIGNATURE: ({ on, args }) =>
    `TABLE(${args.map((arg) => on.columns.find(({ name }) => name === arg)?.type.kind).join(", ")})`,
  METRIC_DATA_TYPE: () => "NUMBER(38,0)",
  REF_ENTITY_DATABASE_NAME: ({ on }) => on.path[0],
  REF_ENTITY_SCHEMA_NAME: ({ on }) => on.path[1],
  REF_ENTITY_NAME: ({ on }) => nameOf(on),
  REF_ENTITY_DOMAIN: ({ on }) => (on.kind === VIEW.name ? "View" : "Table"),
  REF_ARGUMENTS: ({ args }) => JSON.stringify(args.map((name) => ({ domain: "COLUMN", id: name, name }))),
  REF_ID: ({ on, path, args }) => [on.id, ...path, ...args].join("-"),
  SCHEDULE: ({ on }) => on.settings.DATA_METRIC_SCHEDULE?.replace(/^USING CRON /i, "") ?? "",
  SCHEDULE_STATUS: () => "STARTED",
};

function references(session: Session, args: Arguments): Reference[] {
  const [name, domain] = [args.text("REF_ENTITY_NAME"), args.text("REF_ENTITY_DOMAIN")?.toUpperCase()];
  if (name === undefined || domain === undefined) {
    throw compilationError("REF_ENTITY_NAME and REF_ENTITY_DOMAIN must be given together.");
  }
  if (domain !== VIEW.name && domain !== TABLE.name) throw notSupported(`references in the domain ${domain}`);
  const path = parseName(name);
  const on =
    domain === VIEW.name ? session.find(VIEW, path) : (session.find(TABLE, path) ?? session.find(DYNAMIC_TABLE, path));
  if (!on) throw doesNotExist(domain, path);
  const { catalog } = session.account;
  // A policy that the role may not apply is left out.
  const isShown = (attachment: Attachment): boolean => {
    const policy = policyOf(catalog, attachment);
    return !policy || session.find({ name: policy.kind, depth: 3 }, policy.path) !== undefined;
  };
  return attachmentsOf(catalog, on).flatMap((attachment) => (isShown(attachment) ? { ...attachment, on } : []));
}

function listing(name: string, first: string, layout: Layout<[Reference]>, metrics: boolean): TableFunction {
  return tableFunction(name, [first, "REF_ENTITY_NAME", "REF_ENTITY_DOMAIN"], layout, (session, args) => {
    if (args.text(first) !== undefined) throw notSupported(`${name} by ${first}`);
    return references(session, args).filter(({ kind }) => (kind === METRIC_FUNCTION) === metrics);
  });
}

export const REFERENCE_FUNCTIONS = [
  listing("POLICY_REFERENCES", "POLICY_NAME", POLICY, false),
  listing("DATA_METRIC_FUNCTION_REFERENCES", "METRIC_NAME", METRIC, true),
];
