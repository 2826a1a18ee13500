// Names that Snowflake takes, and that its provider cannot handle.
import type { Plan } from "../plan";
import type { ObjectName } from "../vault";
import { refusal, type Finding } from "./findings";
import type { Inquiry } from "./probes";

const partsOf = ({ database, schema, name }: ObjectName): string[] => [database, schema, name];

/** The provider takes a space for the end of a name in an object's DDL, and so reads the rest as part of its query. */
export function isMisread(name: ObjectName, warehouse = ""): boolean {
  return [...partsOf(name), warehouse].some((part) => /[\s\u0085]/u.test(part));
}

/** It rejects a double quote, and splits the id of a warehouse or dynamic table at each bar. A local stack takes both. */
export function* guardProviderNames({ views, streams, dynamicTables, graphs, warehouses }: Plan): Inquiry<Finding[]> {
  const tasks = graphs.flatMap((graph) => graph.tasks);
  const splitAtBars = [...dynamicTables.flatMap(({ name }) => partsOf(name)), ...warehouses.map(({ name }) => name)];
  const all = [
    ...splitAtBars,
    ...[...views, ...streams, ...streams.map(({ on }) => on), ...tasks].flatMap(({ name }) => partsOf(name)),
    ...tasks.flatMap(({ compute }) => (compute.kind === "serverless" ? [] : compute.name)),
  ];
  const faults = [
    ...new Set(all.filter((name) => name.includes('"'))).values(),
    ...new Set(splitAtBars.filter((name) => name.includes("|") && !name.includes('"'))).values(),
  ];
  if (faults.length === 0) return [];
  const [[place] = []] = yield [{ name: "region", query: 'SELECT CURRENT_REGION() AS "region"' }];
  if (place?.region === "LOCAL") return [];
  return faults.map((name) => {
    const reason =
      `Snowflake's provider cannot manage an object with ${name.includes('"') ? "a double quote" : "a | character"} ` +
      "in this name. Rename it in the model, or deploy with dv script.";
    return refusal(name, reason, "create");
  });
}
